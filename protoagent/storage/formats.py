"""What the stores share: versions, damaged files, JSON, and the wording of their failures."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from agents.core.errors import StorageError
from agents.core.records import now_ms
from protoagent.settings.home import write_private

Model = TypeVar("Model", bound=BaseModel)
Redact = Callable[[str], str]

PREVIEW_LENGTH = 200
log = logging.getLogger("protoagent.storage")


class NewerFormat(StorageError):
    """A later release wrote this file, so it is neither read nor changed."""


def check_version(path: Path, found: object, known: int) -> None:
    """Refuse a newer format. Any other surprise is damage, and raises ValueError."""
    if isinstance(found, int) and found > known:
        raise NewerFormat(
            f"{path} has format version {found}, and this ProtoAgent reads version {known}. "
            "It was left untouched. Upgrade ProtoAgent, or set PROTOAGENT_HOME to another folder."
        )
    if found != known:
        raise ValueError("no format version")


def set_aside(path: Path) -> str:
    """Move a damaged file out of the way, and say so."""
    kept = path.with_name(f"{path.name}.damaged-{now_ms()}")
    with using(path):
        path.rename(kept)
    return f"{path} was damaged, and has been set aside as {kept.name}."


def unusable(path: Path, cause: object) -> StorageError:
    return StorageError(
        f"Cannot use {path}: {cause}. Make room there and check its permissions, "
        "or set PROTOAGENT_HOME to a folder that you can write to."
    )


@contextmanager
def using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unusable(path, error.strerror or error) from error


def to_json(value: Any) -> str:
    """One line of ASCII, which can carry even a lone surrogate."""
    return json.dumps(value, separators=(",", ":"))


def encodable(text: str) -> str:
    """The text with any lone surrogate as an escape."""
    return text.encode(errors="backslashreplace").decode()


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """The same JSON data, with every string changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(change, item) for item in value]
    return value


def write_document(path: Path, version: int, record: BaseModel) -> None:
    write_private(path, to_json({"version": version, **record.model_dump(mode="json")}) + "\n")


def read_document(path: Path, version: int, model: type[Model]) -> Model | None:
    """The record in a file. None if the file is missing, or was damaged and is now set aside."""
    with using(path):
        try:
            data = json.loads(path.read_bytes())
            check_version(path, data["version"], version)
            return model.model_validate(data)
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError, RecursionError):
            log.warning(set_aside(path))
            return None


def preview(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: PREVIEW_LENGTH * 10].split())
    return line if len(line) <= PREVIEW_LENGTH else line[: PREVIEW_LENGTH - 1] + "…"
