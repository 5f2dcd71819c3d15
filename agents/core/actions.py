"""Effects that need consent, and the policy that rules on them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from pydantic import Field

from agents.core.allow_rules import covers
from agents.core.outcome import CheckResult, FileChange
from agents.core.records import Record, Text

DIFF = "text/x-diff"


class Capability(StrEnum):
    DELEGATE = "agent.delegate"
    READ = "workspace.read"
    WRITE = "workspace.write"
    RUN = "process.run"
    REMEMBER = "memory.write"
    MCP = "mcp.call"
    REMOTE = "agent.remote"
    WEB = "web.fetch"
    READ_OUTSIDE = "outside.read"


class Artifact(Record):
    media_type: str
    content: Text


class RunAction(Record):
    """One effect, exactly as it is shown to the user."""

    capability: str
    title: Text
    artifact: Artifact
    digest: str = ""
    """A hash of whatever else the effect depends on, such as the bytes behind a diff."""
    argv: tuple[str, ...] = ()
    """A command's argument list, where "always allow" may cover it."""
    named: bool = False
    """The user has named this very command as a check, which approves it."""
    changes: tuple[FileChange, ...] = Field(default=(), exclude=True)
    """For a write, each file's whole before and after. Listeners get them, and JSON does not."""
    checks: tuple[CheckResult, ...] = ()
    caution: Text = ""
    """Why only a person may approve this, whatever the approval mode."""
    reason: Text = ""
    """Why a command cannot stay in the sandbox."""
    background: bool = False
    """The command is to go on after its call."""
    place: Text = ""
    """For an action that only reads, what it reads from, as a URI."""
    scope: Text = ""
    """The place, or one above it, that the user allows by approving this."""

    @property
    def fingerprint(self) -> str:
        effect = self.model_dump_json(include={"capability", "title", "artifact", "digest"})
        return hashlib.sha256(effect.encode()).hexdigest()


class HunkComment(Record):
    """The user's words on one hunk of a diff. File and hunk count from 0."""

    file: int
    hunk: int
    text: Text


class ApprovalDecision(Record):
    """An answer that holds for one action only."""

    fingerprint: str
    approved: bool
    reason: Text = ""
    """With a denial, what to do differently."""
    left_out: tuple[tuple[int, int], ...] = ()
    """Rejected parts of a diff as (file, hunk), counted from 0. A file without hunks has hunk 0."""
    remember: bool = False
    """Also allow further edits in this conversation, or this argument list in this project."""
    comments: tuple[HunkComment, ...] = ()
    """With a denial of a diff. They go to the agent that made it."""
    edited: dict[str, bytes] = Field(default_factory=dict, exclude=True)
    """Whole files as the user has rewritten them. The change is checked and shown afresh."""
    prefix: bool = False
    """With `remember`, allow every command that starts as this one does, such as `npm test`."""

    @classmethod
    def approve(
        cls,
        action: RunAction,
        *,
        left_out: tuple[tuple[int, int], ...] = (),
        remember: bool = False,
        prefix: bool = False,
    ) -> Self:
        return cls(
            fingerprint=action.fingerprint,
            approved=True,
            left_out=left_out,
            remember=remember,
            prefix=prefix,
        )

    @classmethod
    def deny(cls, action: RunAction, reason: str = "") -> Self:
        return cls(fingerprint=action.fingerprint, approved=False, reason=reason)

    @classmethod
    def comment(cls, action: RunAction, comments: Iterable[HunkComment], reason: str = "") -> Self:
        return cls.deny(action, reason).model_copy(update={"comments": tuple(comments)})

    @classmethod
    def edit(cls, action: RunAction, files: Mapping[str, bytes]) -> Self:
        return cls.deny(action).model_copy(update={"edited": dict(files)})


class Ruling(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class ApprovalMode(StrEnum):
    ASK = "ask"
    EDITS = "edits"
    ALL = "all"
    NONE = "none"


@dataclass
class CapabilityPolicy:
    mode: ApprovalMode = ApprovalMode.ASK
    allowed_commands: set[tuple[str, ...]] = field(default_factory=set)
    """Whole argument lists."""
    allowed_prefixes: set[tuple[str, ...]] = field(default_factory=set)
    allowed_places: set[str] = field(default_factory=set)
    """Hosts and folders that may be read, as URIs."""

    def rule(self, action: RunAction) -> Ruling:
        if self.mode == ApprovalMode.NONE:
            return Ruling.DENY
        allowed = (
            self.mode == ApprovalMode.ALL
            or action.named
            or (self.mode == ApprovalMode.EDITS and action.capability == Capability.WRITE)
            or (bool(action.argv) and action.argv in self.allowed_commands)
            or any(covers(prefix, action.argv) for prefix in self.allowed_prefixes)
            or any(f"{action.place}/".startswith(f"{place}/") for place in self.allowed_places)
        )
        return Ruling.ALLOW if allowed and not action.caution else Ruling.ASK
