"""What a sandbox is asked to do, and what it answers."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Protocol

from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.masking import Masker
from agents.workspace.commands import Finished


@frozen
class SandboxJob:
    """A shell command, to be run on a copy of the project with `changes` applied."""

    command: str
    changes: Sequence[FileChange] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    """Set on top of the sandbox's own variables."""
    seconds: float | None = None
    exchange: Path | None = None
    """A folder that the command can read and write, at the same path. Only plain files stay."""
    folder: str = ""
    """Where the command starts, relative to the project."""


@frozen
class SideEffects:
    """What a command did to other files than the project's own. All of it is thrown away."""

    lasting: tuple[str, ...] = ()
    """What was surely meant to stay: an installation, a secret file, a deletion, a repository."""
    output: tuple[str, ...] = ()
    """The ignored files that it wrote, as a build does. Known caches are left out."""


@frozen
class SandboxResult:
    finished: Finished
    """Its `ending` tells a failed set-up or a hit cap from a command that failed."""
    changed: tuple[str, ...] = ()
    """The project files that the command made, altered or removed in its copy, bar ignored ones."""
    withheld_files: tuple[str, ...] = ()
    """The project's secret files, which the command could not see."""
    withheld_variables: tuple[str, ...] = ()
    side_effects: SideEffects = SideEffects()
    tried_network: bool = False
    """Known only on Linux, and only of a command that has ended by itself."""
    shows: Callable[[Path], bool] = field(default=lambda path: True, compare=False)
    """Whether the command saw this path as it is on the real machine."""
    masked_files: Mapping[str, bytes] = field(default_factory=dict)
    """The project files that it saw with placeholders for their secrets, as it saw them."""
    written: Mapping[str, str | None] = field(default_factory=dict)
    """For each file in `changed`, the `content_digest` of what it left there."""


def content_digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


class SetUpError(Exception):
    """The sandbox could not be made ready for a job."""


class Sandbox(Protocol):
    """Runs code that nobody has approved. Jobs may run side by side."""

    def mask_with(self, masker: Masker) -> None:
        """From now on, files show this masker's placeholders, and none of the secrets it knows."""

    async def unavailable_reason(self) -> str | None:
        """Why nothing can be run on this machine, with the remedy; None if it can."""

    async def run(
        self, job: SandboxJob, on_output: Callable[[str], None] | None = None
    ) -> SandboxResult:
        """Never raises for a failed set-up: the result then ends as `Ending.NOT_STARTED`."""
