"""Writing a conversation as a session file. Imported entries leave as they came."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from agents.core.messages import AssistantMessage, Compaction, Message, UserMessage
from protoagent.storage.conversations import ConversationFacts
from protoagent.storage.entries import ConversationEntry, ModelChange
from protoagent.storage.formats import Redact, map_strings, to_json
from protoagent.storage.pi import VERSION
from protoagent.storage.pi.importing import Json, name_of

_NO_COST = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0}


def session_lines(
    facts: ConversationFacts,
    header: Json,
    entries: list[ConversationEntry],
    name: str,
    redact: Redact,
) -> Iterator[str]:
    """`header` is that of the imported file, if any, and `name` what the user called it."""
    start = {"type": "session", "version": VERSION, "id": facts.id}
    yield to_json(
        start | {"timestamp": _iso(facts.created)} | header | start | {"cwd": facts.project}
    )
    originals = [entry.original for entry in entries if entry.original]
    ids = _ShortIds({original["id"] for original in originals})
    parent = None
    for entry in entries:
        if entry.original is None:
            link = {"id": ids.assign(entry.id), "parentId": parent}
            fields = map_strings(redact, _fields(entry, ids))
            line = {"type": fields["type"], **link, "timestamp": _iso(entry.timestamp), **fields}
        elif entry.original:
            line = entry.original
            ids.known[entry.id] = line["id"]
        else:
            continue
        parent = line["id"]
        yield to_json(line)
    if name and name != name_of(originals):
        link = {"id": ids.assign(name), "parentId": parent, "timestamp": _iso(facts.updated)}
        yield to_json({"type": "session_info", **link, "name": redact(name)})


class _ShortIds:
    """The file's 8-digit id for each of ours, the same in every export."""

    def __init__(self, taken: set[str]) -> None:
        self.known: dict[str | None, str] = {}
        self._taken = taken

    def assign(self, id: str) -> str:
        short = _digest(id)
        while short in self._taken:
            short = _digest(short)
        self._taken.add(short)
        self.known[id] = short
        return short


def _digest(text: str) -> str:
    return hashlib.blake2s(text.encode(), digest_size=4).hexdigest()


def _fields(entry: ConversationEntry, ids: _ShortIds) -> Json:
    match body := entry.body:
        case ModelChange():
            provider, _, model = body.spec.partition("/")
            return {"type": "model_change", "provider": provider, "modelId": model}
        case Compaction():
            # A compaction that keeps no entry gives its own id as the first kept.
            kept = ids.known.get(body.first_kept_id, ids.known[entry.id])
            sizes = {"firstKeptEntryId": kept, "tokensBefore": body.tokens_before}
            return {"type": "compaction", "summary": body.summary, **sizes}
        case _:
            assert body is not None
            return {"type": "message", "message": _message(body)}


def _message(message: Message) -> Json:
    fields: dict[str, Any] = message.model_dump(mode="json", exclude={"id"}, exclude_none=True)
    if isinstance(message, AssistantMessage):
        # pi sums these fields and fails if one is missing.
        fields["usage"] |= {"totalTokens": message.usage.total, "cost": _NO_COST}
    elif isinstance(message, UserMessage):
        usual = {"source": "user", "evidence": ""}
        fields = {name: value for name, value in fields.items() if usual.get(name) != value}
    return {"role": message.role} | fields


def _iso(milliseconds: int) -> str:
    moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
