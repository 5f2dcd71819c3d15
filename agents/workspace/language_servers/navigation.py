"""Where a name is defined and used, and its renaming. Each gives None without a server's answer."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.core.errors import ToolError
from agents.workspace.files import Workspace
from agents.workspace.language_servers.client import Json, path_of
from agents.workspace.language_servers.servers import consult, server_for
from agents.workspace.sandbox import Sandbox


@dataclass(frozen=True, order=True)
class Location:
    path: str
    """Absolute, if it lies outside the project."""
    line: int


async def references(
    workspace: Workspace, path: str, line: int, name: str, sandbox: Sandbox | None = None
) -> list[Location] | None:
    """The uses of the name that stands on this line, without its definition."""
    params = {"context": {"includeDeclaration": False}}
    return _locations(await _ask(workspace, path, line, name, sandbox, "references", params))


async def definition(
    workspace: Workspace, path: str, line: int, name: str, sandbox: Sandbox | None = None
) -> list[Location] | None:
    return _locations(await _ask(workspace, path, line, name, sandbox, "definition", {}))


async def rename(
    workspace: Workspace,
    path: str,
    line: int,
    name: str,
    new_name: str,
    sandbox: Sandbox | None = None,
) -> dict[str, str] | None:
    """The new text of each file that the renaming changes. Nothing is staged."""
    answer = await _ask(workspace, path, line, name, sandbox, "rename", {"newName": new_name})
    if not answer or not answer["result"]:
        return None
    edits = answer["result"].get("changes") or {
        change["textDocument"]["uri"]: change["edits"]
        for change in answer["result"].get("documentChanges", ())
        if "edits" in change
    }
    inside = {file: edits[uri] for uri in edits if (file := _relative(uri, answer["root"]))}
    return {file: _edited(workspace.read(file), inside[file]) for file in inside}


async def _ask(
    workspace: Workspace,
    path: str,
    line: int,
    name: str,
    sandbox: Sandbox | None,
    method: str,
    params: Json,
) -> Json | None:
    path = workspace.locate(path)
    text = "".join(workspace.read(path).split("\n")[line - 1 : line])
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
    if not found:
        raise ToolError(f"Line {line} of {path} does not hold {name}.")
    if not (server := server_for(path)):
        return None
    position = {"line": line - 1, "character": len(_utf16(text[: found.start()])) // 2}
    question = {"method": f"textDocument/{method}", "params": params | {"position": position}}
    changes = workspace.change_set().changes
    return await consult(server, workspace, changes, sandbox, [path], question)


def _locations(answer: Json | None) -> list[Location] | None:
    if answer is None:
        return None
    result: Any = answer["result"] or []
    return sorted(
        {
            Location(
                _relative(place["uri"], answer["root"]) or path_of(place["uri"]),
                place["range"]["start"]["line"] + 1,
            )
            for place in (result if isinstance(result, list) else [result])
        }
    )


def _relative(uri: str, root: str) -> str | None:
    path = Path(path_of(uri))
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


def _edited(text: str, edits: list[Json]) -> str:
    lines = text.split("\n")

    def offset(position: Json) -> int:
        row = position["line"]
        head = _utf16("".join(lines[row : row + 1]))[: 2 * position["character"]]
        return sum(len(line) + 1 for line in lines[:row]) + len(head.decode("utf-16-le"))

    spans = [(offset(e["range"]["start"]), offset(e["range"]["end"]), e["newText"]) for e in edits]
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _utf16(text: str) -> bytes:
    """The protocol counts columns in UTF-16 units."""
    return text.encode("utf-16-le")
