"""What a stored conversation is made of."""

from dataclasses import field
from typing import Any, Self

from agents.core.messages import Compaction, Message, UserMessage
from agents.core.records import Record, Text, new_id, now_ms
from agents.frozen import frozen


class ModelChange(Record):
    spec: Text


@frozen
class ConversationEntry:
    body: Message | Compaction | ModelChange | None
    """The parsed entry. None for an imported entry that the model is never shown."""
    original: dict[str, Any] | None = None
    """An imported entry as it came. It is empty for a result that the import had to make up."""
    id: str = field(default_factory=new_id)
    timestamp: int = field(default_factory=now_ms)

    @classmethod
    def of(cls, body: Message | Compaction, original: dict[str, Any] | None = None) -> Self:
        timestamp = now_ms() if isinstance(body, Compaction) else body.timestamp
        return cls(body, original, body.id, timestamp)

    @property
    def request(self) -> UserMessage | None:
        """The user's own words, if a turn starts here."""
        body = self.body
        return body if isinstance(body, UserMessage) and body.source == "user" else None


def through_turn(entries: list[ConversationEntry], turn: int) -> list[ConversationEntry]:
    """The entries up to the end of a turn, counted from 1."""
    starts = [index for index, entry in enumerate(entries) if entry.request]
    if turn >= len(starts):
        return entries
    kept = entries[: starts[turn]]
    # An imported file goes on from its last entry, which must not be of an abandoned branch.
    while kept[-1].body is None:
        kept.pop()
    return kept
