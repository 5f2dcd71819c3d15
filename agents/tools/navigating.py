"""The tool that asks a language server where a name is used or defined, and for a file's errors."""

import os
import re
from contextlib import suppress
from typing import Literal

from agents.core.actions import Capability
from agents.core.arguments import FamiliarArguments
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.tools import Tool
from agents.tools.finding import limited_rows
from agents.tools.spellings import FILE
from agents.workspace.files import Workspace
from agents.workspace.sandbox import Sandbox


class AskLanguageServer(FamiliarArguments):
    """Resolve a name used or defined in a file, or list its errors."""

    ask: Literal["references", "definition", "diagnostics"]
    path: str
    name: str = ""
    line: int | None = None

    other_spellings = {"ask": "operation action", "path": FILE, "name": "symbol"}


def language_server_tool(workspace: Workspace, sandbox: Sandbox | None) -> Tool[AskLanguageServer]:
    async def ask(call: AskLanguageServer, context: ToolContext) -> str:
        from agents.workspace.language_servers import definition, errors_in, references

        path = workspace.locate(call.path)
        if call.ask == "diagnostics":
            errors = await errors_in(workspace, [path], sandbox)
            answered = errors is not None
            rows = [f"{error.path}:{error.line}: {error.message}" for error in errors or ()]
        else:
            name = call.name.strip().removesuffix("()").rpartition(".")[2]
            line = call.line or _line_of(workspace, path, call.name, name)
            find = references if call.ask == "references" else definition
            found = await find(workspace, path, line, name, sandbox)
            answered = found is not None
            rows = [_row(workspace, place.path, place.line) for place in found or ()]
        if not answered:
            raise ToolError(f"No language server gave an answer for {path}. Use search instead.")
        # A server sees only the uses that it can infer, so an empty list proves nothing.
        limit = "\nUses on untyped values or in strings need search." * (call.ask == "references")
        return (limited_rows(list(filter(None, rows))) or "None found.") + limit

    return Tool("language_server", AskLanguageServer, ask, (Capability.READ,))


def _line_of(workspace: Workspace, path: str, qualified: str, name: str) -> int:
    """The line that defines the name, or else the first that holds it outside a comment."""
    from agents.workspace.symbols.lookup import find_symbols
    from context_loom.parsing import is_named, outline

    if not name:
        raise ToolError("Give the name to look up.")
    text, first = workspace.read(path), 1
    if any(is_named(symbol, qualified) for symbol in outline(path, text).symbols):
        first = find_symbols(path, text, qualified)[0].start
    in_code = re.compile(rf"(?!\s*(?:#|//|/?\*|\"\"\")).*(?<!\w){re.escape(name)}(?!\w)").match
    for number, line in enumerate(text.split("\n")[first - 1 :], first):
        if in_code(line):
            return number
    raise ToolError(f"{path} does not hold `{name}`.")


def _row(workspace: Workspace, path: str, line: int) -> str:
    """A place outside the project is only named: reading it is the user's to allow."""
    if os.path.isabs(path) and not path.startswith(f"{workspace.root}{os.sep}"):  # noqa: PTH117
        return f"{path}:{line}"
    with suppress(ToolError):
        source = "".join(workspace.read(path).split("\n")[line - 1 : line]).strip()
        return f"{workspace.locate(path)}:{line}: {source[:200]}"
    return ""
