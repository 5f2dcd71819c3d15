"""Where a name is defined and used."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.core.errors import ToolError
from agents.frozen import frozen
from agents.workspace.files import Workspace
from agents.workspace.language_servers.client import Json, path_of
from agents.workspace.language_servers.servers import (
    SandboxFromThread,
    column_of,
    consult,
    consult_from_thread,
    server_for,
)
from agents.workspace.sandbox import Sandbox


@dataclass(frozen=True, order=True)
class Location:
    path: str
    """Absolute, if it lies outside the project."""
    line: int


@frozen
class Position:
    path: str
    line: int
    column: int


async def references(
    workspace: Workspace, path: str, line: int, name: str, sandbox: Sandbox | None = None
) -> list[Location] | None:
    """The uses of the name that stands on this line, without its definition."""
    params = {"context": {"includeDeclaration": False}}
    return await _ask(workspace, path, line, name, sandbox, "references", params)


async def definition(
    workspace: Workspace, path: str, line: int, name: str, sandbox: Sandbox | None = None
) -> list[Location] | None:
    return await _ask(workspace, path, line, name, sandbox, "definition", {})


def definitions(
    workspace: Workspace, path: str, uses: Sequence[Position], sandbox: SandboxFromThread | None
) -> list[list[Position]]:
    """For each use, where the server of `path` finds it defined, if it answers. This blocks."""
    questions = [_question(use, "definition", {}) for use in uses]
    server = server_for(path)
    answer = server and consult_from_thread(server, workspace, sandbox, questions)
    return [_positions(each, answer["root"]) for each in answer["result"]] if answer else []


async def _ask(
    workspace: Workspace,
    path: str,
    line: int,
    name: str,
    sandbox: Sandbox | None,
    method: str,
    params: Json,
) -> list[Location] | None:
    """None without a server's answer."""
    path = workspace.locate(path)
    text = "".join(workspace.read(path).split("\n")[line - 1 : line])
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
    if not found:
        raise ToolError(f"Line {line} of {path} does not hold {name}.")
    if not (server := server_for(path)):
        return None
    question = _question(Position(path, line, column_of(text[: found.start()])), method, params)
    changes = workspace.change_set().changes
    answer = await consult(server, workspace, changes, sandbox, [path], [question])
    if answer is None:
        return None
    places = _positions(answer["result"][0], answer["root"])
    return sorted({Location(place.path, place.line) for place in places})


def _question(at: Position, method: str, params: Json) -> Json:
    position = {"line": at.line - 1, "character": at.column}
    params = params | {"position": position}
    return {"path": at.path, "method": f"textDocument/{method}", "params": params}


def _positions(result: Any, root: str) -> list[Position]:
    found = []
    for place in result if isinstance(result, list) else [result] if result else []:
        path, start = Path(path_of(place["uri"])), place["range"]["start"]
        name = path.relative_to(root) if path.is_relative_to(root) else path
        found.append(Position(name.as_posix(), start["line"] + 1, start["character"]))
    return found
