"""Working out what the model is to remember of a session file. Every entry is kept as it came."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError

from agents.core.messages import (
    AssistantMessage,
    Compaction,
    Message,
    StopReason,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from agents.core.records import encodable
from protoagent.storage.entries import ConversationEntry, ModelChange
from protoagent.storage.formats import map_strings
from protoagent.storage.pi.reading import SessionFile, refuse_line

UNANSWERED = "This call has no result in the imported session, so its outcome is unknown."
_YEAR_3000 = 32_503_680_000_000
_ROLES: dict[str, tuple[type[Message], tuple[str, ...]]] = {
    "user": (UserMessage, ("text", "image")),
    "assistant": (AssistantMessage, ("text", "thinking", "toolCall")),
    "toolResult": (ToolResultMessage, ("text", "image")),
}

Json = dict[str, Any]
Body = Message | Compaction | ModelChange


def entries_of(session: SessionFile) -> list[ConversationEntry]:
    branch = _current_branch(session)
    bodies = _bodies(session, branch)
    made_up = _pair_calls(bodies)
    _anchor_compactions(bodies, branch)
    entries = []
    for number, original in session.entries.items():
        body = bodies.get(number)
        if body is None or isinstance(body, ModelChange):
            entries.append(ConversationEntry(body, original))
        else:
            entries.append(ConversationEntry.of(body, original))
        entries += (ConversationEntry.of(result, {}) for result in made_up.get(number, ()))
    return entries


def name_of(entries: list[Json]) -> str:
    """The name that the session was last given, if any."""
    names = [entry.get("name") for entry in entries if entry["type"] == "session_info"]
    return names[-1] if names and isinstance(names[-1], str) else ""


def _current_branch(session: SessionFile) -> dict[int, Json]:
    """The entries from a root to the file's last, by line number."""
    branch: list[tuple[int, Json]] = []
    for number, entry in reversed(session.entries.items()):
        if not branch or entry["id"] == branch[-1][1]["parentId"]:
            branch.append((number, entry))
    return dict(reversed(branch))


def _bodies(session: SessionFile, branch: dict[int, Json]) -> dict[int, Body]:
    edits = {
        str(entry.get("targetId")): entry.get("replacement")
        for entry in branch.values()
        if entry["type"] == "context_edit"
    }
    bodies = {}
    for number, entry in branch.items():
        edit = edits.get(entry["id"], {})
        if edit is None:
            continue
        replaced = edit if isinstance(edit, dict) else {"content": edit}
        try:
            if body := _body(*map_strings(encodable, [entry, replaced])):
                bodies[number] = body
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"]))
            refuse_line(session.path, number, f"{field}: {fault['msg']}")
        except ValueError as error:
            refuse_line(session.path, number, str(error))
    return bodies


def _body(entry: Json, replaced: Json) -> Body | None:
    match entry:
        case {"type": "message", "message": {"role": str()} as message}:
            return _message(_present(message) | replaced)
        case {"type": "message"}:
            raise ValueError('it has no "message" with a "role"')
        case {"type": "custom_message"}:
            return _message({"role": "custom", "content": entry.get("content")} | replaced)
        case {"type": "branch_summary", "summary": str(summary)}:
            return _from_runtime(f"Summary of an abandoned branch:\n{summary}")
        case {"type": "compaction"}:
            fields = {"summary": entry.get("summary"), "tokensBefore": entry.get("tokensBefore")}
            unset = {"tokensBefore": 0, "firstKeptId": None}
            return Compaction.model_validate(unset | _present(fields))
        case {"type": "model_change", "provider": str(provider), "modelId": str(model)}:
            return ModelChange(spec=f"{provider}/{model}")
    return None


def _message(message: Json) -> Message | None:
    match message:
        case {"role": "custom"}:
            return _from_runtime(message.get("content"))
        case {"role": "bashExecution"} if not message.get("excludeFromContext"):
            command, output = message.get("command", ""), message.get("output", "")
            return _from_runtime(f"The user ran: {command}\n{output}")
        case {"role": role} if role in _ROLES:
            model, kinds = _ROLES[role]
        case _:
            return None
    fields = {name: value for name, value in message.items() if name not in ("id", "details")}
    if fields.get("stopReason") not in get_args(StopReason):
        fields.pop("stopReason", None)
    if not isinstance(fields.get("timestamp"), int) or not 0 <= fields["timestamp"] < _YEAR_3000:
        fields.pop("timestamp", None)
    if isinstance(usage := fields.get("usage"), dict):
        fields["usage"] = _present(usage)
    content = list(_blocks(message.get("content"), kinds))
    parsed = model.model_validate(fields | {"content": content})
    # Providers refuse an empty message, as an aborted reply leaves one.
    return parsed if content or isinstance(parsed, ToolResultMessage) else None


def _from_runtime(content: object) -> Message | None:
    return _message({"role": "user", "source": "runtime", "content": content})


def _blocks(content: object, kinds: tuple[str, ...]) -> Iterator[Json]:
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    if not isinstance(content, list | None):
        raise ValueError('"content" is neither text nor a list of blocks')
    for block in content or ():
        if not isinstance(block, dict):
            raise ValueError('"content" has an item that is not a block')
        if block.get("type") in kinds and block.get("text") != "":
            yield _present(block)


def _present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _pair_calls(bodies: dict[int, Body]) -> dict[int, list[ToolResultMessage]]:
    """Drop results without a call. Return a result for each call without one, by its place."""
    made_up = {}
    waiting: dict[str, ToolCall] = {}
    place = 0
    for number, body in [*bodies.items(), (0, None)]:
        if isinstance(body, ToolResultMessage):
            if waiting.pop(body.tool_call_id, None):
                place = number
            else:
                del bodies[number]
        elif not isinstance(body, ModelChange):
            made_up[place] = [
                ToolResultMessage.answering(call, UNANSWERED, is_error=True)
                for call in waiting.values()
            ]
            calls = body.calls if isinstance(body, AssistantMessage) else []
            waiting, place = {call.id: call for call in calls}, number
    return made_up


def _anchor_compactions(bodies: dict[int, Body], branch: dict[int, Json]) -> None:
    """A file may keep from any entry, but a history starts at a request or a reply."""
    starts: dict[str, str | None] = {}
    start = None
    for number, entry in reversed(branch.items()):
        if isinstance(body := bodies.get(number), UserMessage | AssistantMessage):
            start = body.id
        starts[entry["id"]] = start
    for number, body in bodies.items():
        if isinstance(body, Compaction):
            kept = starts.get(str(branch[number].get("firstKeptEntryId")))
            bodies[number] = body.model_copy(update={"first_kept_id": kept})
