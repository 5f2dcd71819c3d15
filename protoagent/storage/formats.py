"""What the stores share: JSON documents with a version, and previews."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from protoagent.settings.home import check_version, log, set_aside, using, write_private

Model = TypeVar("Model", bound=BaseModel)
Redact = Callable[[str], str]

PREVIEW_LENGTH = 200


def to_json(value: Any) -> str:
    """One line of ASCII, which can carry even a lone surrogate."""
    return json.dumps(value, separators=(",", ":"))


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """The same JSON data, with every string changed."""
    change = cache(change)  # Keys and many values repeat.

    def changed(value: Any) -> Any:
        if isinstance(value, str):
            return change(value)
        if isinstance(value, dict):
            return {change(key): changed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [changed(item) for item in value]
        return value

    return changed(value)


def redacted(record: Model, redact: Redact) -> Model:
    return record.model_validate(map_strings(redact, record.model_dump(mode="json")))


def write_document(path: Path, version: int, record: BaseModel) -> None:
    write_private(path, to_json({"version": version, **record.model_dump(mode="json")}) + "\n")


def read_document(
    path: Path,
    version: int,
    model: type[Model],
    upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Model | None:
    """The record in a file. None if the file is missing, or was damaged and is now set aside.

    `upgrade` converts the data of an earlier version.
    """
    with using(path):
        try:
            data = json.loads(path.read_bytes())
            if data["version"] in range(1, version):
                return model.model_validate(upgrade(data))
            check_version(path, data["version"], version)
            return model.model_validate(data)
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, LookupError, RecursionError):
            log.warning(set_aside(path))
            return None


def preview(text: str, length: int = PREVIEW_LENGTH) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: length * 10].split())
    return line if len(line) <= length else line[: length - 1] + "…"
