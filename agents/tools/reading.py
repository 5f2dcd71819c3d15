"""The tools that read a file, git's status and Loom's evidence."""

import asyncio

from pydantic import PositiveInt

from agents.core.arguments import FamiliarArguments, Unlisted
from agents.core.context import ToolContext
from agents.core.tools import Arguments
from agents.tools.finding import limited_rows
from agents.tools.spellings import FILE
from agents.workspace.files import Workspace
from agents.workspace.notebooks import HOW_TO_ADD_A_CELL, describe_outputs
from agents.workspace.repository import repository_state
from context_loom import Loom, git
from context_loom.notebooks import cell_text, is_notebook

MAX_LINES = 2_000
_PACK_TOKENS = 4_000
_COMMITS = 5


class ReadFile(FamiliarArguments):
    """Read a file, or its lines start to end."""

    path: str
    start: int | None = None
    end: int | None = None
    limit: Unlisted[PositiveInt | None] = None
    view_range: Unlisted[tuple[int, int] | None] = None

    other_spellings = {
        "path": f"{FILE} notebook_path",
        "start": "offset start_line line_start from_line start_line_one_indexed",
        "end": "end_line line_end to_line end_line_one_indexed_inclusive",
        "limit": "max_lines num_lines line_count head",
        "view_range": "line_range",
    }
    implied_values = {"encoding": "utf-8", "should_read_entire_file": False}

    @property
    def first(self) -> int:
        """Counted from 1, or back from the end if it is negative."""
        return (self.view_range[0] if self.view_range else self.start) or 1

    def last(self, first: int) -> int | None:
        end = self.view_range[1] if self.view_range else self.end
        ends = (end, first + self.limit - 1 if self.limit else None)
        return min((end for end in ends if end and end > 0), default=None)


class GitStatus(Arguments):
    """Show the branch, uncommitted files and last commits."""


class ContextPack(Arguments):
    """Get the code most relevant to a query."""

    query: str


class ReadingTools:
    def __init__(self, workspace: Workspace, loom: Loom) -> None:
        self._workspace = workspace
        self._loom = loom

    async def read_file(self, arguments: ReadFile, context: ToolContext) -> str:
        return await asyncio.to_thread(self._read_file, arguments)

    async def git_status(self, arguments: GitStatus, context: ToolContext) -> str:
        return await asyncio.to_thread(self._git_status)

    async def context_pack(self, arguments: ContextPack, context: ToolContext) -> str:
        budget = min(_PACK_TOKENS, context.model.window // 8)
        pack = await asyncio.to_thread(self._loom.pack, arguments.query, budget)
        return pack.text or "Nothing in the project matches."

    def _read_file(self, arguments: ReadFile) -> str:
        workspace, path, first = self._workspace, arguments.path, arguments.first
        if first < 0:
            first = max(workspace.read(path).removesuffix("\n").count("\n") + 2 + first, 1)
        text = workspace.numbered(path, first, arguments.last(first))
        *shown, rest = text.split("\n", MAX_LINES)
        if len(shown) == MAX_LINES:
            text = "\n".join([*shown, f"[Read on with start={rest.partition(':')[0]}.]"])
        real = workspace.locate(path)
        if is_notebook(real) and first == 1:
            text = "\n".join([text, *_notebook_notes(real, workspace.stored_text(real))])
        return ("" if path.endswith(real) else f"[{real}]\n") + (text or "The file is empty.")

    def _git_status(self) -> str:
        root, secrets = self._workspace.root, self._workspace.secrets
        if git.repository_root(root) is None:
            return "The project is not a git repository."
        state = repository_state(root, _COMMITS)
        changes = [f"{c.code} {c.path}" for c in state.changes if not secrets.matches(c.path)]
        commits = [f"Commit: {subject}" for subject in state.subjects]
        branch = f"Branch: {state.branch or 'none'}"
        return "\n".join([branch, limited_rows(changes) or "No uncommitted files.", *commits])


def _notebook_notes(path: str, notebook: str) -> list[str]:
    if cell_text(path, notebook) is None:
        return ["[Its cells cannot be read as those of format 4, so this is the file as stored.]"]
    return [*describe_outputs(notebook), f"[A notebook, by cell. {HOW_TO_ADD_A_CELL}]"]
