"""What the lead remembers. Entries are only ever added, until a whole conversation is deleted."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from pydantic import BaseModel

from agents.core.errors import StorageError
from agents.core.messages import (
    AssistantMessage,
    Compaction,
    Message,
    ToolResultMessage,
    UserMessage,
)
from agents.core.records import now_ms
from agents.frozen import frozen
from protoagent.storage.database import transaction
from protoagent.storage.entries import ConversationEntry, ModelChange
from protoagent.storage.formats import PREVIEW_LENGTH, Redact, redacted, to_json

# Longer than a title, so that a key is still whole, and can be redacted, where a title ends.
OPENING_LENGTH = 2 * PREVIEW_LENGTH
_BODIES: dict[str, type[BaseModel]] = {
    "user": UserMessage,
    "assistant": AssistantMessage,
    "tool_result": ToolResultMessage,
    "compaction": Compaction,
    "model_change": ModelChange,
}
_IS_MESSAGE = "kind IN ('user', 'assistant', 'tool_result')"


@frozen
class ConversationFacts:
    id: str
    project: str
    created: int
    updated: int
    opening: str
    """The start of the first request."""
    model: str
    turns: int


class ConversationStore:
    def __init__(self, path: Path) -> None:
        self._path = path

    def check(self) -> None:
        """Refuse a newer format now, rather than when a run has started."""
        with transaction(self._path):
            pass

    def facts(self, prefix: str = "") -> list[ConversationFacts]:
        """Every conversation whose id starts so, the most recently used first."""
        with transaction(self._path) as database:
            rows = database.execute(
                "SELECT id, project, created, updated, opening, model, turns FROM conversations "
                "WHERE instr(id, ?) = 1 ORDER BY updated DESC, rowid DESC",
                (prefix,),
            )
            return [ConversationFacts(*row) for row in rows]

    def header(self, conversation: str) -> dict[str, Any]:
        """The header of the file that the conversation was imported from."""
        with transaction(self._path) as database:
            rows = database.execute("SELECT header FROM conversations WHERE id = ?", [conversation])
            return next((json.loads(header) for (header,) in rows), {})

    def entries(self, conversation: str) -> list[ConversationEntry]:
        with transaction(self._path) as database:
            rows = database.execute(
                "SELECT kind, body, original, id, timestamp FROM entries "
                "WHERE conversation = ? ORDER BY seq",
                (conversation,),
            ).fetchall()
        return [
            ConversationEntry(self._body(kind, body), original and json.loads(original), *rest)
            for kind, body, original, *rest in rows
        ]

    def history(self, conversation: str) -> list[Message]:
        """Reads only what the latest compaction kept, however long the conversation is."""
        with transaction(self._path) as database:
            summary, kept_from = _latest_compaction(database, conversation)
            rows = database.execute(
                "SELECT kind, body FROM entries "
                f"WHERE conversation = ? AND seq >= ? AND {_IS_MESSAGE} ORDER BY seq",
                (conversation, kept_from),
            ).fetchall()
        kept = [self._body(*row) for row in rows]
        return [self._body("compaction", summary).message, *kept] if summary else kept

    def add(
        self,
        conversation: str,
        project: str,
        entries: Iterable[ConversationEntry],
        header: Mapping[str, Any] | None = None,
    ) -> None:
        """Add those entries whose ids are new. The conversation is created if need be."""
        with transaction(self._path, write=True) as database:
            database.execute(
                "INSERT OR IGNORE INTO conversations (id, project, header, created, updated) "
                "VALUES (?, ?, ?, ?, ?)",
                (conversation, project, to_json(header or {}), now_ms(), now_ms()),
            )
            for entry in entries:
                if _is_new(database, conversation, entry):
                    _insert(database, conversation, entry)
                    _note(database, conversation, entry)
            database.execute(
                "UPDATE conversations SET updated = ? WHERE id = ?", (now_ms(), conversation)
            )

    def delete(self, conversation: str) -> None:
        with transaction(self._path, write=True) as database:
            database.execute("DELETE FROM entries WHERE conversation = ?", (conversation,))
            database.execute("DELETE FROM conversations WHERE id = ?", (conversation,))

    def _body(self, kind: str, body: str | None) -> Any:
        try:
            return body and _BODIES[kind].model_validate(json.loads(body))
        except (ValueError, KeyError) as error:
            raise StorageError(
                f"This conversation has a damaged entry in {self._path}. Start a new one."
            ) from error


class StoredConversation:
    """One conversation, for the loop. It is stored only once it has a message."""

    def __init__(self, store: ConversationStore, id: str, project: str, mask: Redact) -> None:
        self.id = id
        self._store, self._project, self._mask = store, project, mask
        self._model_change: list[ConversationEntry] = []

    def history(self) -> list[Message]:
        return self._store.history(self.id)

    def append(self, entries: Sequence[Message | Compaction]) -> None:
        if entries:
            masked = (ConversationEntry.of(redacted(entry, self._mask)) for entry in entries)
            self._store.add(self.id, self._project, [*self._model_change, *masked])
            self._model_change = []

    def note_model(self, spec: str) -> None:
        """Name the model of the turns to come. Naming the same one again records nothing."""
        self._model_change = [ConversationEntry(ModelChange(spec=spec))]


def _is_new(database: Connection, conversation: str, entry: ConversationEntry) -> bool:
    if isinstance(entry.body, ModelChange) and entry.original is None:
        query, value = "SELECT 1 FROM conversations WHERE id = ? AND model = ?", entry.body.spec
    else:
        query, value = "SELECT 1 FROM entries WHERE conversation = ? AND id = ?", entry.id
    return database.execute(query, (conversation, value)).fetchone() is None


def _insert(database: Connection, conversation: str, entry: ConversationEntry) -> None:
    body, original = entry.body, entry.original
    database.execute(
        "INSERT INTO entries (conversation, id, kind, timestamp, kept_from, body, original) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            conversation,
            entry.id,
            next((kind for kind, model in _BODIES.items() if isinstance(body, model)), "other"),
            entry.timestamp,
            _kept_from(database, conversation, body) if isinstance(body, Compaction) else None,
            None if body is None else to_json(body.model_dump(mode="json")),
            None if original is None else to_json(original),
        ),
    )


def _note(database: Connection, conversation: str, entry: ConversationEntry) -> None:
    """Update the columns that a listing shows, so that it never has to read an entry."""
    if request := entry.request:
        database.execute(
            "UPDATE conversations SET turns = turns + 1, "
            "opening = CASE turns WHEN 0 THEN ? ELSE opening END WHERE id = ?",
            (request.text.strip()[:OPENING_LENGTH], conversation),
        )
    elif isinstance(entry.body, ModelChange):
        database.execute(
            "UPDATE conversations SET model = ? WHERE id = ?", (entry.body.spec, conversation)
        )


def _latest_compaction(database: Connection, conversation: str) -> tuple[str | None, int]:
    latest: tuple[str, int] | None = database.execute(
        "SELECT body, coalesce(kept_from, seq) FROM entries INDEXED BY compactions "
        "WHERE conversation = ? AND kind = 'compaction' ORDER BY seq DESC LIMIT 1",
        (conversation,),
    ).fetchone()
    return latest or (None, 0)


def _kept_from(database: Connection, conversation: str, compaction: Compaction) -> int | None:
    """Where the kept messages start. What an earlier compaction replaced does not come back."""
    _, floor = _latest_compaction(database, conversation)
    rows = database.execute(
        "SELECT seq FROM entries WHERE conversation = ? AND id = ?",
        (conversation, compaction.first_kept_id),
    )
    return next((seq for (seq,) in rows if seq >= floor), None)
