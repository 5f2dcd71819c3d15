"""Every tool that works on the project's files, by name."""

from collections.abc import Awaitable, Callable
from typing import Any

from agents.core.actions import Capability
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.tools import A, Tool
from agents.tools import edit_arguments, editing, finding, reading
from agents.workspace.files import Workspace
from agents.workspace.sandbox import Sandbox
from context_loom import Loom, LoomError


def workspace_tools(
    workspace: Workspace, loom: Loom, sandbox: Sandbox | None = None
) -> dict[str, Tool[Any]]:
    read, write = reading.ReadingTools(workspace, loom), editing.Editing(workspace, loom, sandbox)
    find = finding.Finding(workspace)
    tools = [
        _tool(finding.ListFiles, find.list_files, Capability.READ),
        _tool(reading.ReadFile, read.read_file, Capability.READ),
        _tool(finding.Search, find.search, Capability.READ),
        _tool(finding.Glob, find.glob, Capability.READ),
        _tool(reading.GitStatus, read.git_status, Capability.READ),
        _tool(reading.ContextPack, read.context_pack, Capability.READ),
        _tool(edit_arguments.EditFile, write.edit_file, Capability.WRITE),
        _tool(edit_arguments.WriteFile, write.write_file, Capability.WRITE),
        _tool(edit_arguments.RewriteSymbol, write.rewrite_symbol, Capability.WRITE),
        _tool(edit_arguments.RenameSymbol, write.rename_symbol, Capability.WRITE),
        _tool(edit_arguments.DeleteSymbol, write.delete_symbol, Capability.WRITE),
        _tool(edit_arguments.MoveFile, write.move_file, Capability.WRITE),
        _tool(edit_arguments.DeleteFile, write.delete_file, Capability.WRITE),
    ]
    return {tool.name: tool for tool in tools}


def _tool(
    arguments: type[A], function: Callable[[A, ToolContext], Awaitable[str]], capability: Capability
) -> Tool[Any]:
    async def call(given: A, context: ToolContext) -> str:
        try:
            return await function(given, context)
        except LoomError as error:
            raise ToolError(str(error)) from error

    return Tool(function.__name__, arguments, call, (capability,))
