"""The errors that a staged change brings, as a language server sees them."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import PurePosixPath

from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from agents.workspace.files import Workspace
from agents.workspace.language_servers.client import Json
from agents.workspace.language_servers.servers import TY, Server, consult, is_usable, server_for
from agents.workspace.sandbox import Sandbox
from context_loom.listing import list_files
from context_loom.parsing import outline
from context_loom.sources import decode, read_text

MOST_FILES = 200
# Larger files are generated, and a server takes some 300 bytes of memory for each of their bytes.
MOST_FILE_BYTES = 500_000
# Python runs whatever its annotations say, so only what fails at run time counts.
_PYTHON_FAULTS = frozenset(
    {
        "import-not-found",
        "invalid-await",
        "invalid-dataclass-field-order",
        "missing-argument",
        "missing-attribute",
        "missing-module-member",
        "parameter-already-assigned",
        "too-many-positional-arguments",
        "unknown-argument",
        "unresolved-reference",
        "unused-coroutine",
    }
)
_ERROR = 1


@frozen
class Diagnostic:
    path: str
    line: int
    message: str
    code: str = ""
    source: str = ""
    """The line's text."""


async def new_errors(
    workspace: Workspace, sandbox: Sandbox | None = None, change: ChangeSet | None = None
) -> list[Diagnostic]:
    """In the changed files, and in those that use what changed. Without a sandbox, Python only.

    `change` is the staged one unless given. Some or all of it may be on the disk already.
    """
    changes = (workspace.change_set() if change is None else change).changes
    errors = []
    for server in sorted({s for each in changes if (s := server_for(each.path))}):
        if is_usable(server, sandbox):
            errors += await _new_errors(server, workspace, changes, sandbox)
    return errors


async def errors_in(
    workspace: Workspace, paths: Sequence[str], sandbox: Sandbox | None = None
) -> list[Diagnostic] | None:
    """Every error in these files, which share a server, old or new. None without its answer."""
    texts = {path: workspace.read(path) for path in paths}
    server, changes = server_for(paths[0]), workspace.change_set().changes
    answer = server and await consult(server, workspace, changes, sandbox, paths)
    return list(_errors(answer["result"], texts, _is_error)) if answer else None


def _is_error(item: Json) -> bool:
    return bool(item.get("severity", _ERROR) == _ERROR)


def _is_python_fault(item: Json) -> bool:
    return item.get("code") in _PYTHON_FAULTS


async def _new_errors(
    server: Server, workspace: Workspace, changes: Sequence[FileChange], sandbox: Sandbox | None
) -> list[Diagnostic]:
    own = [
        change
        for change in changes
        if server_for(change.path) == server
        and max(len(change.before or b""), len(change.after or b"")) <= MOST_FILE_BYTES
    ]
    listed = await asyncio.to_thread(list_files, workspace.root, workspace.secrets)
    users = await asyncio.to_thread(_users, workspace, own, listed)

    async def errors(
        texts: dict[str, str], staged: Sequence[FileChange]
    ) -> list[Diagnostic] | None:
        files = list(texts)[:MOST_FILES]
        if not files:
            return []
        answer = await consult(server, workspace, staged, sandbox, files)
        counts = _is_python_fault if server == TY else _is_error
        return list(_errors(_parsed(answer["result"]), texts, counts)) if answer else None

    after = await errors({c.path: decode(c.after) for c in own if c.after} | users, changes)
    if server == TY and after:
        known = [*listed, *(change.path for change in own)]
        after = [error for error in after if _is_sure(error, known, own)]
    if not after:
        return []
    undone = [FileChange(path=c.path, before=c.after, after=c.before) for c in changes]
    before = await errors({c.path: decode(c.before) for c in own if c.before} | users, undone)
    if before is None:
        return []
    # An old error may have moved to another file, or have a renamed name in its message.
    after, before = _cancel(after, before, lambda e: (e.code, e.path, e.source))
    return _cancel(after, before, lambda e: (e.code, e.message))[0]


def _parsed(found: dict[str, list[Json]]) -> dict[str, list[Json]]:
    """In a file that ty cannot parse, such as a template, its other errors mean nothing."""
    return {
        path: items
        for path, items in found.items()
        if all(item.get("code") != "invalid-syntax" for item in items)
    }


def _errors(
    found: dict[str, list[Json]], texts: dict[str, str], counts: Callable[[Json], bool]
) -> Iterable[Diagnostic]:
    for path, items in found.items():
        lines = texts.get(path, "").split("\n")
        for item in items:
            code, line = str(item.get("code", "")), item["range"]["start"]["line"]
            if code == "import-not-found" and line and lines[line - 1].strip() == "try:":
                continue
            if counts(item):
                source = "".join(lines[line : line + 1]).strip()
                yield Diagnostic(path, line + 1, item["message"].partition("\n")[0], code, source)


def _is_sure(error: Diagnostic, paths: Sequence[str], changes: Sequence[FileChange]) -> bool:
    """ty cannot know of packages installed elsewhere, or of attributes set at run time."""
    names = re.findall("`([^`]*)`", error.message) or [""]
    if error.code == "import-not-found":
        top = names[0].partition(".")[0]
        roots = (path.removeprefix("src/").partition("/")[0].removesuffix(".py") for path in paths)
        return not top or top in roots
    if error.code == "missing-attribute":
        defined = (
            s.name for c in changes for s in outline(c.path, decode(c.before or b"")).symbols
        )
        on_self = f"self.{names[-1]}(" in error.source
        return on_self or error.message.startswith("Module") or names[-1] in defined
    return True


def _users(
    workspace: Workspace, changes: Sequence[FileChange], listed: list[str]
) -> dict[str, str]:
    """The unchanged files that spell a name which the change removes, or gives another shape."""
    names = set()
    for change in changes:
        before, after = decode(change.before or b""), decode(change.after or b"")
        old, new = (
            {(s.qualified, s.signature) for s in outline(change.path, text).symbols}
            for text in (before, after)
        )
        words = set(re.findall(r"\w+", before))
        names |= words & {name for qualified, _ in old ^ new for name in qualified.split(".")}
        names |= {w for w in words - set(re.findall(r"\w+", after)) if len(w) > 3}
        if change.after is None:
            names.add(PurePosixPath(change.path).stem)
    if not names:
        return {}
    server, changed = server_for(changes[0].path), {change.path for change in changes}
    others = (p for p in listed if server_for(p) == server and p not in changed)
    texts = ((path, read_text(workspace.root / path) or "") for path in others)
    return {
        path: text
        for path, text in texts
        if len(text) <= MOST_FILE_BYTES and not names.isdisjoint(re.findall(r"\w+", text))
    }


def _cancel(
    after: list[Diagnostic], before: list[Diagnostic], key: Callable[[Diagnostic], Hashable]
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """What is left of each list when errors with equal keys are taken out in pairs."""

    def unpaired(errors: list[Diagnostic], others: list[Diagnostic]) -> list[Diagnostic]:
        stock, left = Counter(map(key, others)), []
        for error in errors:
            stock[key(error)] -= 1
            if stock[key(error)] < 0:
                left.append(error)
        return left

    return unpaired(after, before), unpaired(before, after)
