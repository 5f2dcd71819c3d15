"""Reading a session file of any version into entries of the latest."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from agents.core.errors import StorageError
from agents.frozen import frozen
from protoagent.settings.home import log
from protoagent.storage.pi import VERSION

SIZE_LIMIT = 256_000_000
DEPTH_LIMIT = 100


@frozen
class SessionFile:
    path: Path
    header: dict[str, Any]
    entries: dict[int, dict[str, Any]]
    """By line number. Each has an id of its own, and follows its parent."""


def read_session(path: Path) -> SessionFile:
    entries = dict(_objects(path))
    header = entries.pop(min(entries)) if entries else {}
    if header.get("type") != "session":
        raise StorageError(
            f'{path} is not a session file: its first line must have "type": "session".'
        )
    version = header.get("version", 1)
    if version not in range(1, VERSION + 1):
        raise StorageError(
            f"{path} has session version {version!r}. "
            f"This ProtoAgent reads versions 1 to {VERSION}."
        )
    if version < 2:
        _add_ids(path, entries)
    if version < 3:
        _rename_hook_messages(list(entries.values()))
    _check_tree(path, entries)
    return SessionFile(path, header, entries)


def refuse_line(path: Path, number: int, problem: str) -> NoReturn:
    raise StorageError(f"{path}, line {number}: {problem}. Mend or remove that line.")


def _objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    # Not splitlines(): JSON allows U+2028 and its kin inside a string.
    lines = _text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line, parse_constant=_refuse_constant)
        except RecursionError:
            refuse_line(path, number, f"it nests deeper than {DEPTH_LIMIT} levels")
        except ValueError as error:
            if 1 < number == len(lines) and line.startswith("{") and not line.endswith("}"):
                log.warning("%s ends in mid-line, so line %d was left out.", path, number)
                return
            refuse_line(path, number, f"it is not one JSON object ({getattr(error, 'msg', error)})")
        if not isinstance(value, dict) or not isinstance(value.get("type"), str):
            refuse_line(path, number, 'it is not a JSON object with a "type"')
        if _nests_too_deep(value):
            refuse_line(path, number, f"it nests deeper than {DEPTH_LIMIT} levels")
        yield number, value


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > SIZE_LIMIT:
        raise StorageError(f"{path} is over the limit of {SIZE_LIMIT // 10**6} MB for a session.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise StorageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def _nests_too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(DEPTH_LIMIT):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _add_ids(path: Path, entries: dict[int, dict[str, Any]]) -> None:
    """Version 1 is a plain list, in which a compaction counts entries, the header being 0."""
    first = secrets.randbelow(2**32 - len(entries))
    ids: dict[float, str] = {index: f"{first + index:08x}" for index in range(1, len(entries) + 1)}
    for index, (number, entry) in enumerate(entries.items(), 1):
        entry |= {"id": ids[index], "parentId": ids.get(index - 1)}
        if entry["type"] == "compaction":
            kept = entry.pop("firstKeptEntryIndex", index)
            if not isinstance(kept, int | float):
                refuse_line(path, number, '"firstKeptEntryIndex" is not a number')
            entry["firstKeptEntryId"] = ids.get(max(kept, 1), ids[index])


def _rename_hook_messages(entries: list[dict[str, Any]]) -> None:
    for entry in entries:
        message = entry.get("message")
        if isinstance(message, dict) and message.get("role") == "hookMessage":
            message["role"] = "custom"


def _check_tree(path: Path, entries: dict[int, dict[str, Any]]) -> None:
    """An entry whose parent is missing follows the line before it, so no history is cut off."""
    lines: dict[str, int] = {}
    previous = None
    for number, entry in entries.items():
        if entry["type"] == "session":
            refuse_line(path, number, "a second session starts here, and a file holds only one")
        id, parent = entry.get("id"), entry.get("parentId", "")
        if not isinstance(id, str):
            refuse_line(path, number, 'the entry has no "id"')
        if id in lines:
            refuse_line(path, number, f"its id is already that of line {lines[id]}")
        if parent is not None and not (isinstance(parent, str) and parent in lines):
            log.warning("%s, line %d: no earlier entry is its parent.", path, number)
            entry["parentId"] = previous
        lines[id], previous = number, id
