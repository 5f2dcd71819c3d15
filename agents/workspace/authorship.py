"""Whether a command made the changes that came about while it ran.

The user may have saved a file meanwhile, and no system tells an ordinary program who wrote one. So
the command is run on a copy of the project as it was, and is credited with what it does there too.
"""

import shlex

from agents.core.outcome import FileChange
from agents.workspace.command_changes import Author, CommandChanges
from agents.workspace.sandbox import Sandbox, SandboxJob, SandboxResult
from agents.workspace.sandbox.protocol import content_digest

LONGEST_REPLAY_SECONDS = 10.0
BRIEF_SECONDS = 1.0
"""A command that is over sooner, and cannot be replayed, is credited with all that changed."""


async def replay(
    sandbox: Sandbox, command: str, changed: CommandChanges, seconds: float
) -> SandboxResult:
    if changed.folders:
        command = f"rmdir -- {shlex.join(reversed(changed.folders))} 2>/dev/null\n{command}"
    seconds = min(seconds, LONGEST_REPLAY_SECONDS)
    return await sandbox.run(
        SandboxJob(command, changed.undoable.inverse().changes, seconds=seconds)
    )


def is_repeated(change: FileChange, trial: SandboxResult | None) -> bool:
    if trial is None or change.path not in trial.changed:
        return False
    # A new file may hold the time, and a masked one holds placeholders.
    if change.before is None or change.path in trial.masked_files:
        return True
    return trial.written.get(change.path) == content_digest(change.after)


def authors_of(
    changed: CommandChanges, trial: SandboxResult | None, seconds: float
) -> dict[str, Author]:
    """`trial` is the command's run in the sandbox, and `seconds` the length of the real one."""
    changes = changed.undoable.changes
    repeated = {change.path for change in changes if is_repeated(change, trial)}
    rest: Author = "unknown"
    if trial is None or trial.finished.code not in (0, None) or trial.tried_network:
        rest = "run" if seconds < BRIEF_SECONDS else "unknown"
    elif trial.finished.code == 0 and repeated.issuperset(trial.changed):
        rest = "other"
    return {change.path: "run" if change.path in repeated else rest for change in changes}
