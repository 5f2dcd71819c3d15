"""The user's side of a run, and what their "always allow" leaves behind."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agents.core.actions import (
    ApprovalDecision,
    ApprovalMode,
    Capability,
    CapabilityPolicy,
    RunAction,
)
from agents.core.allow_rules import shortest_prefix
from agents.core.protocols import Approver
from agents.frozen import frozen
from protoagent.settings.projects import allow_command


class User(Approver, Protocol):
    """Someone at a terminal."""

    async def answer(self, question: str) -> str: ...

    async def confirm(self, question: str) -> bool: ...


@frozen
class ConsentRequest:
    """A question of yes or no, worded once for every face."""

    title: str
    text: str
    yes: str
    no: str


def can_always_allow(action: RunAction) -> bool:
    """Whether the user may allow this command for good. A caution is to be read each time."""
    return bool(action.argv) and not action.caution


def offered_prefix(action: RunAction) -> str:
    """The start of this command that the user may allow for good, such as `npm test`."""
    return shlex.join(shortest_prefix(action.argv)) if can_always_allow(action) else ""


@dataclass
class AlwaysAllowApprover:
    """Asks the user, and widens the policy where they say so."""

    user: Approver
    policy: CapabilityPolicy
    root: Path
    _allowed_edits: bool = False

    async def decide(self, action: RunAction) -> ApprovalDecision:
        decision = await self.user.decide(action)
        if decision.approved and decision.remember:
            if decision.prefix and offered_prefix(action):
                allow_command(self.root, prefix := shortest_prefix(action.argv), prefix=True)
                self.policy.allowed_prefixes.add(prefix)
            elif can_always_allow(action):
                allow_command(self.root, action.argv)
                self.policy.allowed_commands.add(action.argv)
            elif action.capability == Capability.WRITE and self.policy.mode is ApprovalMode.ASK:
                self.policy.mode, self._allowed_edits = ApprovalMode.EDITS, True
        return decision

    def end_conversation(self) -> None:
        if self._allowed_edits and self.policy.mode is ApprovalMode.EDITS:
            self.policy.mode = ApprovalMode.ASK
        self._allowed_edits = False
