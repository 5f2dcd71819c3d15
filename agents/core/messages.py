"""Messages and content blocks. Their JSON uses the field names of pi's sessions."""

import secrets
import string
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from agents.core.records import Record, Text, new_id, now_ms


class _Part(Record):
    # Unknown fields are kept: providers need some of them back, and so do imported sessions.
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, extra="allow"
    )


def new_call_id() -> str:
    # Mistral's API and templates accept nothing but nine alphanumerics.
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))


class TextBlock(_Part):
    type: Literal["text"] = "text"
    text: Text
    phase: str | None = Field(default=None, exclude_if=lambda phase: phase is None)
    """Some models label each part of a reply `commentary` or `final_answer`."""


class ThinkingBlock(_Part):
    type: Literal["thinking"] = "thinking"
    thinking: Text
    thinking_signature: str | None = None
    redacted: bool = False


class ImageBlock(_Part):
    type: Literal["image"] = "image"
    data: str
    mime_type: str


class ToolCall(_Part):
    type: Literal["toolCall"] = "toolCall"
    id: str = Field(default_factory=new_call_id)
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    malformed: Text | None = None
    """Why the arguments could not be read. Such a call is answered with this, and never run."""


Block = Annotated[TextBlock | ThinkingBlock | ImageBlock | ToolCall, Field(discriminator="type")]
StopReason = Literal["stop", "length", "toolUse", "error", "aborted"]


class Usage(_Part):
    """Tokens of one reply or of many. `input` leaves out what the cache served or stored."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reported_cost: float | None = Field(default=None, exclude_if=lambda cost: cost is None)
    """US dollars, where the server says what it charged."""

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.reported_cost, other.reported_cost) if cost is not None]
        return Usage(
            input=self.input + other.input,
            output=self.output + other.output,
            cache_read=self.cache_read + other.cache_read,
            cache_write=self.cache_write + other.cache_write,
            reported_cost=sum(costs) if costs else None,
        )


class _Message(_Part):
    id: str = Field(default_factory=new_id)
    content: tuple[Block, ...] = ()
    timestamp: int = Field(default_factory=now_ms)

    @classmethod
    def of(cls, text: str, **fields: Any) -> Self:
        return cls(content=(TextBlock(text=text),), **fields)

    @property
    def text(self) -> str:
        return "".join(block.text for block in self.content if isinstance(block, TextBlock))


class UserMessage(_Message):
    role: Literal["user"] = "user"
    source: Literal["user", "runtime", "summary"] = "user"
    evidence: Text = ""
    """The pack or files that came with the text. It is joined to `content` on the way out."""
    quoted: dict[Text, str] = Field(default_factory=dict, exclude_if=lambda files: not files)
    """The files that the evidence is from, each with a digest of its text."""
    replaces_evidence: bool = Field(default=False, exclude_if=lambda flag: not flag)
    """The evidence of all earlier messages is no longer sent."""
    refused_id: str | None = Field(default=None, exclude_if=lambda id: id is None)
    """The message that began the turn before this one, if the provider refused that turn."""


class AssistantMessage(_Message):
    role: Literal["assistant"] = "assistant"
    api: str = ""
    provider: str = ""
    model: str = ""
    usage: Usage = Field(default_factory=Usage)
    stop_reason: StopReason = "stop"
    token_scale: float | None = Field(default=None, exclude_if=lambda scale: scale is None)
    """The prompt tokens that the server reported per token estimated, for later runs to go by."""

    @classmethod
    def calling(cls, tool: str, /, **arguments: Any) -> Self:
        return cls(content=(ToolCall(name=tool, arguments=arguments),), stop_reason="toolUse")

    @property
    def text(self) -> str:
        """Without the commentary, if the reply has a final answer."""
        blocks = [block for block in self.content if isinstance(block, TextBlock)]
        final = [block for block in blocks if block.phase == "final_answer"]
        separator = "\n\n" if any(block.phase for block in blocks) else ""
        return separator.join(block.text for block in final or blocks)

    @property
    def calls(self) -> list[ToolCall]:
        return [block for block in self.content if isinstance(block, ToolCall)]


class ToolResultMessage(_Message):
    role: Literal["toolResult"] = "toolResult"
    tool_call_id: str
    tool_name: str
    is_error: bool = False
    interrupted: bool = Field(default=False, exclude_if=lambda flag: not flag)
    """The run ended while the call was open."""
    exit_code: int | None = Field(default=None, exclude_if=lambda code: code is None)

    @classmethod
    def answering(cls, call: ToolCall, text: str, **fields: Any) -> Self:
        return cls.of(text, tool_call_id=call.id, tool_name=call.name, **fields)

    @property
    def failed(self) -> bool:
        """A call that the run's end cut short has not failed: the verdict says why."""
        return self.is_error and not self.interrupted


Message = Annotated[UserMessage | AssistantMessage | ToolResultMessage, Field(discriminator="role")]


def without_refused_turns(messages: Sequence[Message]) -> list[Message]:
    """A provider refuses every request that still holds a turn which it has refused."""
    kept: list[Message] = []
    for message in messages:
        if isinstance(message, UserMessage) and message.refused_id:
            # The turn's start is missing if a summary has taken its place.
            del kept[next((n for n, m in enumerate(kept) if m.id == message.refused_id), 0) :]
        kept.append(message)
    return kept


def without_replaced_evidence(messages: Sequence[Message]) -> list[Message]:
    """Signed reasoning is bound to the history before it, so it goes with the evidence."""
    marks = (
        n for n, m in enumerate(messages) if isinstance(m, UserMessage) and m.replaces_evidence
    )
    start = max(marks, default=0)

    def bare(message: Message) -> Message:
        if isinstance(message, UserMessage):
            return message.model_copy(update={"evidence": ""})
        content = tuple(block for block in message.content if not isinstance(block, ThinkingBlock))
        return message.model_copy(update={"content": content})

    return [*map(bare, messages[:start]), *messages[start:]]


def remembered(history: Sequence[Message]) -> list[Message]:
    """A stored history as the model gets it."""
    return without_replaced_evidence(without_refused_turns(history))


class Compaction(_Part):
    """A summary that stands in for every message before `first_kept_id`, or for all of them."""

    id: str = Field(default_factory=new_id)
    summary: Text
    first_kept_id: str | None
    tokens_before: int

    @property
    def message(self) -> UserMessage:
        text = f"Summary of the conversation so far:\n{self.summary}"
        return UserMessage.of(text, id=self.id, source="summary")
