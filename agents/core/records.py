"""What all serialisable vocabulary shares."""

import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict


def encodable(text: str) -> str:
    """File names and arguments may hold lone surrogates, which JSON and SQLite cannot carry."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


Text = Annotated[str, BeforeValidator(lambda v: encodable(v) if isinstance(v, str) else v)]


class Mutable(BaseModel):
    """Data that survives a trip through JSON."""

    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Called at first use. With its parts built first, pydantic works out each only once."""
        if not cls.__pydantic_complete__:
            for field in cls.model_fields.values():
                for part in _models_in(field.annotation):
                    if part is not cls:
                        part.model_rebuild(raise_errors=False)
        return super().model_rebuild(**options)


class Record(Mutable):
    """The same, for data that never changes."""

    model_config = ConfigDict(frozen=True)


def _models_in(annotation: object) -> Iterator[type[Mutable]]:
    if isinstance(annotation, type) and issubclass(annotation, Mutable):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


def new_id() -> str:
    return secrets.token_hex(8)


def now_ms() -> int:
    return time.time_ns() // 1_000_000
