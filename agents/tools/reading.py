"""The tools that look at the project."""

import asyncio
from collections import Counter

from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.tools import Arguments
from agents.workspace import search as searching
from agents.workspace.files import Workspace
from context_loom import Loom, git
from context_loom.ignore import IgnoreRules

MAX_ROWS = 200
MAX_LINES = 2_000
_PACK_TOKENS = 4_000
_COMMITS = 5


class ListFiles(Arguments):
    """List a folder's files."""

    path: str = "."


class ReadFile(Arguments):
    """Read a file, or its lines start to end."""

    path: str
    start: int | None = None
    end: int | None = None


class Search(Arguments):
    """Find lines by regular expression."""

    pattern: str
    path: str = "."


class Glob(Arguments):
    """Find files by name, as in src/**/*.py."""

    pattern: str


class GitStatus(Arguments):
    """Show the branch, uncommitted files and last commits."""


class ContextPack(Arguments):
    """Get the code most relevant to a query."""

    query: str


class Reading:
    def __init__(self, workspace: Workspace, loom: Loom) -> None:
        self._workspace = workspace
        self._loom = loom

    async def list_files(self, arguments: ListFiles, context: ToolContext) -> str:
        files = await asyncio.to_thread(self._workspace.files, arguments.path)
        if len(files) > MAX_ROWS:
            folder = self._workspace.locate(arguments.path)
            files = _top_level(files, "" if folder == "." else f"{folder}/")
        return _rows(files) or "The folder has no files."

    async def read_file(self, arguments: ReadFile, context: ToolContext) -> str:
        path, start, end = arguments.path, arguments.start, arguments.end
        text = await asyncio.to_thread(self._workspace.numbered, path, start, end)
        *shown, rest = text.split("\n", MAX_LINES)
        if len(shown) == MAX_LINES:
            text = "\n".join([*shown, f"[Read on with start={rest.partition(':')[0]}.]"])
        real = self._workspace.locate(path)
        return ("" if path.endswith(real) else f"[{real}]\n") + (text or "The file is empty.")

    async def search(self, arguments: Search, context: ToolContext) -> str:
        found = await searching.search(self._workspace, arguments.pattern, arguments.path)
        rows = ["[Not a regular expression, so taken as plain text.]"] if found.literal else []
        rows += [f"{hit.path}:{hit.line}: {hit.text}" for hit in found.hits]
        if found.timed_out:
            rows.append("The search ran out of time. Simplify the pattern, or name a path.")
            raise ToolError("\n".join(rows))
        if found.more:
            rows.append("[More lines match. Narrow the pattern or the path.]")
        return "\n".join(rows if found.hits else [*rows, "No line matches."])

    async def glob(self, arguments: Glob, context: ToolContext) -> str:
        def matching() -> list[str]:
            rules = IgnoreRules(_alternatives(arguments.pattern.removeprefix("./")))
            return [path for path in self._workspace.files() if rules.covers(path)]

        return _rows(await asyncio.to_thread(matching)) or "No file matches."

    async def git_status(self, arguments: GitStatus, context: ToolContext) -> str:
        return await asyncio.to_thread(self._git_status)

    async def context_pack(self, arguments: ContextPack, context: ToolContext) -> str:
        budget = min(_PACK_TOKENS, context.model.window // 8)
        pack = await asyncio.to_thread(self._loom.pack, arguments.query, budget)
        return pack.text or "Nothing in the project matches."

    def _git_status(self) -> str:
        root, secrets = self._workspace.root, self._workspace.secrets
        if git.repository_root(root) is None:
            return "The project is not a git repository."
        changes = [f"{c.code} {c.path}" for c in git.status(root) if not secrets.matches(c.path)]
        commits = [f"Commit: {subject}" for subject, _ in git.history(root, _COMMITS)]
        branch = f"Branch: {git.branch(root) or 'none'}"
        return "\n".join([branch, _rows(changes) or "No uncommitted files.", *commits])


def _rows(rows: list[str]) -> str:
    more = [f"[And {len(rows) - MAX_ROWS:,} more.]"] if len(rows) > MAX_ROWS else []
    return "\n".join(rows[:MAX_ROWS] + more)


def _top_level(files: list[str], prefix: str) -> list[str]:
    """The folder's own files, and its folders with their sizes."""
    sizes = Counter("".join(path.removeprefix(prefix).partition("/")[:2]) for path in files)
    return [
        f"{prefix}{name} ({size:,} files)" if name.endswith("/") else prefix + name
        for name, size in sizes.items()
    ]


def _alternatives(pattern: str) -> list[str]:
    """Expand the first `{a,b}`, which .gitignore's syntax lacks."""
    head, _, rest = pattern.partition("{")
    options, closed, tail = rest.partition("}")
    return [head + option + tail for option in options.split(",")] if closed else [pattern]
