"""The tools that stage changes. Each call stages all that it means, or nothing."""

import asyncio
from collections.abc import Callable

from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.outcome import FileChange, FileStat
from agents.core.tools import Arguments
from agents.tools.edit_arguments import (
    DeleteFile,
    DeleteSymbol,
    EditFile,
    MoveFile,
    RenameSymbol,
    RewriteSymbol,
    WriteFile,
)
from agents.tools.seen import check_nothing_is_lost, was_refused
from agents.workspace.changes import ChangeSet
from agents.workspace.files import DoubtError, Workspace
from agents.workspace.sandbox import Sandbox
from context_loom import Loom
from context_loom.sources import decode

LARGEST_READ_FOR_IMPORTS = 100_000
"""Bytes. Finding undefined names in more would hold the edit up."""

Change = Callable[[Workspace], str | None]
"""Changes a draft, and may return a note for the model."""


class Editing:
    def __init__(self, workspace: Workspace, loom: Loom, sandbox: Sandbox | None) -> None:
        self._workspace, self._loom, self._sandbox = workspace, loom, sandbox

    async def edit_file(self, call: EditFile, context: ToolContext) -> str:
        def edit(draft: Workspace) -> None:
            draft.edit(call.path, call.old, call.new, everywhere=call.replace_all)

        return await self._stage(call, context, edit)

    async def write_file(self, call: WriteFile, context: ToolContext) -> str:
        def write(draft: Workspace) -> None:
            path = call.path
            if call.appends:
                draft.edit(path, "", call.content)
                return
            if not call.content.strip() and draft.exists(path) and draft.read(path).strip():
                raise ToolError(
                    f"That would leave {path} blank. If you mean it, use delete_file, "
                    "or edit_file with an empty `new`."
                )
            draft.write(path, call.content)
            self._check_nothing_is_lost(context, draft, path)

        return await self._stage(call, context, write)

    async def move_file(self, call: MoveFile, context: ToolContext) -> str:
        return await self._stage(call, context, lambda draft: draft.move(call.path, call.to))

    async def delete_file(self, call: DeleteFile, context: ToolContext) -> str:
        return await self._stage(call, context, lambda draft: draft.delete(call.path))

    async def rewrite_symbol(self, call: RewriteSymbol, context: ToolContext) -> str:
        from agents.workspace.symbols import rewrite_symbol

        def rewrite(draft: Workspace) -> None:
            rewrite_symbol(draft, call.path, call.symbol, call.code)
            self._check_nothing_is_lost(context, draft, call.path)

        return await self._stage(call, context, rewrite)

    async def rename_symbol(self, call: RenameSymbol, context: ToolContext) -> str:
        from agents.workspace.language_servers.servers import SandboxFromThread
        from agents.workspace.symbols import rename_symbol

        loop = asyncio.get_running_loop()
        box = SandboxFromThread(self._sandbox, loop) if self._sandbox else None
        return await self._stage(
            call, context, lambda draft: rename_symbol(draft, call.path, call.symbol, call.to, box)
        )

    async def delete_symbol(self, call: DeleteSymbol, context: ToolContext) -> str:
        from agents.workspace.symbols import delete_symbol

        return await self._stage(
            call, context, lambda draft: delete_symbol(draft, call.path, call.symbol)
        )

    def _missing_imports(self, draft: Workspace, change: FileChange) -> str:
        """Told now, the model is spared the round in which the contract sends the change back."""
        path = change.path
        if not path.endswith(".py") or not 0 < len(change.after or b"") < LARGEST_READ_FOR_IMPORTS:
            return ""
        from agents.workspace.imports import ProjectImports

        before, after = (decode(data or b"") for data in (change.before, change.after))
        needed = ProjectImports(draft, self._loom).needed(path, before, after)
        return f"{path} still needs `{'`, `'.join(needed)}`." if needed else ""

    def _check_nothing_is_lost(self, context: ToolContext, draft: Workspace, path: str) -> None:
        if self._workspace.exists(path):
            check_nothing_is_lost(self._workspace, context.frame, path, draft.read(path))

    async def _stage(self, call: Arguments, context: ToolContext, change: Change) -> str:
        """A doubt refuses a call once. The same call again overrules it, and the user is told."""
        try:
            try:
                return await self._stage_draft(change, accept_doubts=False)
            except DoubtError as doubt:
                if not was_refused(context.frame, call, str(doubt)):
                    advice = "If it is right as it is, repeat the very same call."
                    raise ToolError(f"{doubt}\n{advice}") from None
                summary = await self._stage_draft(change, accept_doubts=True)
                context.notice(f"The model insists on an edit that was doubted. {doubt}")
                return summary
        except ToolError as error:
            kept = ", ".join(sorted(self._workspace.staged))
            others = (
                f" Your other edits, to {kept}, stay staged: do not repeat them." if kept else ""
            )
            raise ToolError(f"Nothing of this call was staged.{others}\n{error}") from None

    async def _stage_draft(self, change: Change, *, accept_doubts: bool) -> str:
        """Work on a draft: a change can fail halfway, and its thread outlives a cancelled run."""
        workspace, draft = self._workspace, self._workspace.draft(accept_doubts=accept_doubts)

        def work() -> str:
            note = change(draft)
            touched = [c for c in draft.staged.values() if workspace.staged.get(c.path) is not c]
            files = ", ".join(map(_described, ChangeSet.of(touched).stats))
            summary = f"Staged: {files}." if files else "That takes back your earlier change."
            hints = (self._missing_imports(draft, each) for each in touched)
            return " ".join(filter(None, [summary, note, *hints]))

        summary = await asyncio.to_thread(work)
        workspace.restage(draft.staged)
        return summary


def _described(stat: FileStat) -> str:
    origin = f" from {stat.moved_from}" if stat.moved_from else ""
    return f"{stat.path} {stat.kind}{origin} (+{stat.added} -{stat.removed})"
