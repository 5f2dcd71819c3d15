"""Listing, showing, renaming, forking and deleting conversations."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from agents.core.errors import ConfigError
from agents.core.messages import AssistantMessage
from agents.core.outcome import Status
from agents.core.records import new_id
from agents.frozen import frozen
from protoagent.services.display import plural, visible
from protoagent.services.history import find_conversation
from protoagent.services.kept_edits import KeptStore
from protoagent.services.reports import local_time
from protoagent.settings.config import load_config
from protoagent.settings.keys import redactor
from protoagent.storage.conversations import ConversationFacts
from protoagent.storage.entries import through_turn
from protoagent.storage.formats import Redact, preview
from protoagent.storage.stores import conversation_store, project_name, timeline_store
from protoagent.storage.timeline import Title, Turn


@frozen
class ConversationListing:
    id: str
    title: str
    project: str
    updated: int
    turns: int
    model: str
    status: Status | None
    answer: str
    """How the latest run ended, and the start of its answer."""


@frozen
class PastTurn:
    number: int
    request: str
    answer: str
    timestamp: int
    run: Turn | None
    """None where the timeline has no record, as for an imported turn."""


def list_conversations(
    root: Path, search: str = "", *, everywhere: bool = False
) -> list[ConversationListing]:
    """The newest first. Each word of `search` must be in the id, title or a turn's preview."""
    remembered = {facts.id: facts for facts in conversation_store().facts()}
    recorded = defaultdict(list)
    for entry in timeline_store().entries():
        recorded[entry.session_id].append(entry)
    project, words, found = project_name(root), search.casefold().split(), []
    redact = redactor(load_config(None))
    for id in remembered | recorded:
        listing = _listing(remembered.get(id), recorded[id], redact)
        if listing and (everywhere or listing.project == project):
            text = _searched_text(listing, recorded[id]) if words else ""
            if all(word in text for word in words):
                found.append(listing)
    return sorted(found, key=lambda listing: -listing.updated)


def describe(root: Path, session_id: str | None) -> ConversationListing:
    id = find_conversation(root, session_id)
    facts = next(iter(conversation_store().facts(id)), None)
    if listing := _listing(facts, timeline_store().entries(id), redactor(load_config(None))):
        return listing
    raise ConfigError(f"Conversation {id} has no finished turn yet. See `protoagent runs list`.")


def past_turns(root: Path, session_id: str | None) -> list[PastTurn]:
    """Every request with its last answer, in full but redacted, compacted or not."""
    id, redact = find_conversation(root, session_id), redactor(load_config(None))
    runs = {turn.message_id: turn for turn in timeline(id)}
    turns: list[PastTurn] = []
    for entry in conversation_store().entries(id):
        if request := entry.request:
            number, run = len(turns) + 1, runs.get(request.id)
            turns.append(PastTurn(number, redact(request.text), "", request.timestamp, run))
        elif turns and isinstance(entry.body, AssistantMessage) and entry.body.text.strip():
            turns[-1] = replace(turns[-1], answer=redact(entry.body.text.strip()))
    return turns


def timeline(session_id: str) -> list[Turn]:
    return _turns(timeline_store().entries(session_id))


def timeline_lines(session_id: str) -> list[str]:
    lines = []
    for turn in timeline(session_id):
        lines.append(f"{local_time(turn.started)}  {turn.title}")
        lines += (f"  {line}" for line in (*filter(None, [turn.answer]), *turn_facts(turn)))
    return [visible(line) for line in lines] or ["No run has finished in this conversation."]


def turn_facts(turn: Turn) -> list[str]:
    """What the runtime knows of a turn, whatever its answer says."""
    lines = [
        f"{'Approved' if each.approved else 'Not approved'} ({each.by}): {each.title}"
        for each in turn.approvals
    ]
    if turn.changed:
        lines.append(f"Changed {', '.join(turn.changed)}")
    spent = f"{turn.seconds:.1f} s, {plural(turn.tokens, 'token')}"
    return [*lines, f"{turn.status.capitalize()}: {spent}, run {turn.run_id}"]


def rename(root: Path, session_id: str | None, title: str) -> None:
    if not title.strip():
        raise ConfigError("The title is empty. Give the conversation a name.")
    timeline_store().add(Title(session_id=describe(root, session_id).id, title=preview(title)))


def fork(root: Path, session_id: str | None, turn: int | None = None) -> str:
    """Copy a conversation up to the end of a turn, counted from 1, and return the copy's id."""
    source, store, id = describe(root, session_id), conversation_store(), new_id()
    entries = store.entries(source.id)
    turns = sum(1 for entry in entries if entry.request)
    if not turns:
        raise ConfigError(f"Nothing is remembered of conversation {source.id} to fork from.")
    if turn is not None and not 1 <= turn <= turns:
        raise ConfigError(f"There is no turn {turn}: the conversation has {plural(turns, 'turn')}.")
    kept = through_turn(entries, turn or turns)
    store.add(id, source.project, kept, store.header(source.id))
    requests = {entry.id for entry in kept}
    timeline_store().add(
        *(
            run.model_copy(update={"session_id": id})
            for run in timeline(source.id)
            if run.message_id in requests
        ),
        Title(session_id=id, title=preview(f"Fork of {source.title}")),
    )
    return id


def delete(root: Path, session_id: str) -> str:
    """Remove a conversation and its timeline, and return its id. Its runs' reports stay."""
    id = describe(root, session_id).id
    conversation_store().delete(id)
    timeline_store().delete(id)
    KeptStore(root, id).clear()
    return id


def _listing(
    facts: ConversationFacts | None, recorded: list[Turn | Title], redact: Redact
) -> ConversationListing | None:
    """Either store is enough, since the other may have been cleared."""
    turns = _turns(recorded)
    if not facts and turns:
        first, last = turns[0], turns[-1]
        times = first.started, last.started
        facts = ConversationFacts(
            last.session_id, last.project, *times, first.title, last.model, len(turns)
        )
    if not facts:
        return None
    named = (entry.title for entry in reversed(recorded) if isinstance(entry, Title))
    title = next(named, None) or preview(redact(facts.opening))
    ending = (turns[-1].status, turns[-1].answer) if turns else (None, "")
    return ConversationListing(
        facts.id, title, facts.project, facts.updated, facts.turns, facts.model, *ending
    )


def _turns(recorded: list[Turn | Title]) -> list[Turn]:
    return [entry for entry in recorded if isinstance(entry, Turn)]


def _searched_text(listing: ConversationListing, recorded: list[Turn | Title]) -> str:
    previews = (f"{turn.title} {turn.answer}" for turn in _turns(recorded))
    return " ".join([listing.id, listing.title, *previews]).casefold()
