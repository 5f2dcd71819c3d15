"""What is known of a model, and what is asked of it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from agents.core.messages import Message, Usage
from agents.core.records import Record
from agents.frozen import frozen

Effort = Literal["off", "low", "medium", "high"]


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
    """What is known of one model. None means that no source said."""

    provider: str
    name: str
    window: int
    local: bool
    parameters: int | None = None
    tools: bool | None = None
    price: Price | None = None
    window_assumed: bool = False
    """No source gave the window, so it is a guess."""
    output_limit: int | None = None
    """The most tokens in one reply, reasoning included."""
    images: bool | None = None
    reasons: bool | None = None
    probed_profile: str | None = None
    """The profile that measuring this model gave."""

    @property
    def spec(self) -> str:
        return f"{self.provider}/{self.name}"


@frozen
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@frozen
class ModelRequest:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: Mapping[str, Any] | None = None
    """A JSON schema that constrains the reply, where the server can. Never sent with tools."""
    max_tokens: int | None = None
    """For the answer. A provider adds room for the reasoning that comes before it."""
    temperature: float | None = None
    seed: int | None = None
    stop: Sequence[str] = ()
    prefill: str = ""
    """How the reply starts, where the server can continue one. The reply's text includes it."""
    effort: Effort | None = None
    """How hard to reason. With None, a short or constrained reply gets "off", and any other
    gets the model's default."""
    examples: int = 0
    """How many of the first messages are the same in every run, so that an engine may keep them."""
