"""The tools that stage changes. Each call stages all that it means, or nothing."""

import asyncio
from collections.abc import Callable

from agents.core.errors import ToolError
from agents.core.outcome import FileStat
from agents.core.run import Run
from agents.core.tools import Arguments
from agents.workspace.changes import ChangeSet
from agents.workspace.files import Workspace


class EditFile(Arguments):
    """Replace old, which must occur once, with new. Empty old appends."""

    path: str
    old: str
    new: str


class WriteFile(Arguments):
    """Create a file, or replace all its text."""

    path: str
    content: str


class MoveFile(Arguments):
    """Move or rename a file."""

    path: str
    to: str


class DeleteFile(Arguments):
    """Delete a file."""

    path: str


class RewriteSymbol(Arguments):
    """Replace a whole definition (name or Class.name), decorators included."""

    path: str
    symbol: str
    code: str


class RenameSymbol(Arguments):
    """Rename a definition and its uses in all files."""

    path: str
    symbol: str
    to: str


class DeleteSymbol(Arguments):
    """Delete an unused definition and its imports."""

    path: str
    symbol: str


class Editing:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def edit_file(self, call: EditFile, run: Run) -> str:
        return await self._stage(lambda draft: draft.edit(call.path, call.old, call.new))

    async def write_file(self, call: WriteFile, run: Run) -> str:
        return await self._stage(lambda draft: draft.write(call.path, call.content))

    async def move_file(self, call: MoveFile, run: Run) -> str:
        return await self._stage(lambda draft: draft.move(call.path, call.to))

    async def delete_file(self, call: DeleteFile, run: Run) -> str:
        return await self._stage(lambda draft: draft.delete(call.path))

    async def rewrite_symbol(self, call: RewriteSymbol, run: Run) -> str:
        from agents.workspace.symbols import rewrite_symbol

        return await self._stage(
            lambda draft: rewrite_symbol(draft, call.path, call.symbol, call.code)
        )

    async def rename_symbol(self, call: RenameSymbol, run: Run) -> str:
        from agents.workspace.symbols import rename_symbol

        return await self._stage(
            lambda draft: rename_symbol(draft, call.path, call.symbol, call.to)
        )

    async def delete_symbol(self, call: DeleteSymbol, run: Run) -> str:
        from agents.workspace.symbols import delete_symbol

        return await self._stage(lambda draft: delete_symbol(draft, call.path, call.symbol))

    async def _stage(self, change: Callable[[Workspace], str | None]) -> str:
        """Work on a draft: a change can fail halfway, and its thread outlives a cancelled run."""
        workspace, draft = self._workspace, self._workspace.draft()

        def work() -> str:
            note = change(draft)
            touched = (c for c in draft.staged.values() if workspace.staged.get(c.path) is not c)
            files = ", ".join(map(_described, ChangeSet.of(touched).stats))
            summary = f"Staged: {files}." if files else "That takes back your earlier change."
            return f"{summary} {note}" if note else summary

        try:
            summary = await asyncio.to_thread(work)
        except ToolError as error:
            kept = ", ".join(sorted(workspace.staged))
            others = (
                f" Your other edits, to {kept}, stay staged: do not repeat them." if kept else ""
            )
            raise ToolError(f"Nothing of this call was staged.{others}\n{error}") from None
        workspace.restage(draft.staged)
        return summary


def _described(stat: FileStat) -> str:
    origin = f" from {stat.moved_from}" if stat.moved_from else ""
    return f"{stat.path} {stat.kind}{origin} (+{stat.added} -{stat.removed})"
