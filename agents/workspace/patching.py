"""Staging a unified diff that was made elsewhere. Every hunk must match to the letter."""

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from agents.core.errors import ToolError
from agents.workspace.files import Workspace
from agents.workspace.text import plain

_ABSENT = "/dev/null"


def stage_patch(workspace: Workspace, diff: str) -> None:
    """Stage all of it, or raise ToolError and stage nothing."""
    try:
        files = PatchSet(plain(diff).removesuffix("\n") + "\n")
    except UnidiffParseError as error:
        raise ToolError(f"It is not a well-formed diff: {str(error).strip()[:200]}") from None
    if not files:
        raise ToolError("It is not a unified diff.")
    draft = workspace.draft(accept_doubts=True)
    for file in files:
        _stage_file(draft, file)
    workspace.restage(draft.staged)


def _stage_file(workspace: Workspace, file: PatchedFile) -> None:
    old, new = file.source_file.strip('"'), file.target_file.strip('"')
    if old.startswith(("a/", _ABSENT)) and new.startswith(("b/", _ABSENT)):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    elif _ABSENT not in (old, new):
        # As from `diff -u calc.py.orig calc.py`. Only git's form can say that a file moves.
        old = new = new if workspace.exists(new) else old
    if file.is_binary_file:
        raise ToolError(f"It changes a binary file, {file.path}.")
    if old == _ABSENT and workspace.exists(new):
        raise ToolError(f"It creates {new}, which exists already.")
    before = "" if old == _ABSENT else workspace.stored_text(old)
    after = _patched(file.path, before, file)
    if new == _ABSENT:
        if after:
            raise ToolError(f"It deletes {old}, which holds more than it shows.")
        workspace.delete(old)
        return
    if old not in (_ABSENT, new):
        workspace.move(old, new)
    if old == _ABSENT or after != before:
        workspace.write(new, after)


def _patched(path: str, text: str, hunks: list[Hunk]) -> str:
    *ended, last = text.split("\n")
    lines = [f"{line}\n" for line in ended] + [last] * bool(last)
    result, done = [], 0
    for hunk in hunks:
        old, new = _side(hunk, " -"), _side(hunk, " +")
        at = hunk.source_start - bool(old)
        if not (done <= at <= len(lines) and lines[at : at + len(old)] == old):
            starts = (n for n in range(done, len(lines)) if old and lines[n] == old[0])
            places = [n for n in starts if lines[n : n + len(old)] == old]
            if len(places) != 1:
                raise ToolError(f"Its hunk at {path}:{hunk.source_start} does not fit the file.")
            at = places[0]
        result += [*lines[done:at], *new]
        done = at + len(old)
    return "".join(result + lines[done:])


def _side(hunk: Hunk, marks: str) -> list[str]:
    lines: list[str] = []
    kept = False
    for line in hunk:
        if line.line_type == "\\" and kept:
            lines[-1] = lines[-1].removesuffix("\n")
        if kept := bool(line.line_type) and line.line_type in marks:
            lines.append(line.value.removeprefix("\ufeff"))
    return lines
