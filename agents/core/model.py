"""What is known of a model, and what is asked of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.core.messages import Message, Usage
from agents.core.records import Record


class Price(Record):
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def of(self, usage: Usage) -> float:
        cached = usage.cache_read * self.cache_read + usage.cache_write * self.cache_write
        return (usage.input * self.input + usage.output * self.output + cached) / 1e6


class ModelInfo(Record):
    """A server's facts about one model. None means that the server did not say."""

    provider: str
    name: str
    window: int
    local: bool
    parameters: int | None = None
    tools: bool | None = None
    price: Price | None = None

    @property
    def spec(self) -> str:
        return f"{self.provider}/{self.name}"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ModelRequest:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: Mapping[str, Any] | None = None
    """A JSON schema that constrains the reply, where the server can. Never sent with tools."""
    max_tokens: int | None = None
    temperature: float | None = None
    seed: int | None = None
    stop: Sequence[str] = ()
    prefill: str = ""
    """How the reply starts, where the server can continue one. The reply's text includes it."""
