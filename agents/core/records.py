"""What all serialisable vocabulary shares."""

import secrets
import time
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


def encodable(text: str) -> str:
    """File names and arguments may hold lone surrogates, which JSON and SQLite cannot carry."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


Text = Annotated[str, BeforeValidator(lambda v: encodable(v) if isinstance(v, str) else v)]


class Mutable(BaseModel):
    """Data that survives a trip through JSON."""

    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")


class Record(Mutable):
    """The same, for data that never changes."""

    model_config = ConfigDict(frozen=True)


def new_id() -> str:
    return secrets.token_hex(8)


def now_ms() -> int:
    return time.time_ns() // 1_000_000
