"""What all serialisable vocabulary shares."""

import secrets
import time
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _encodable(value: object) -> object:
    # File names and arguments may hold lone surrogates, which JSON cannot carry.
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-8", "backslashreplace").decode()
    return value


Text = Annotated[str, BeforeValidator(_encodable)]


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
