"""Commands that open, copy, shorten and write out conversations."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from rich.text import Text

from agents.core.errors import ConfigError, ProtoAgentError
from protoagent.services import conversations
from protoagent.services.conversations import Listing, PastTurn
from protoagent.services.display import plural
from protoagent.services.insight import window_use
from protoagent.services.reports import local_time
from protoagent.services.transfer import export_conversation
from protoagent.tui.commands.general import typed_path
from protoagent.tui.desk import Desk
from protoagent.tui.screens.picker import Picker, Row
from protoagent.tui.screens.prompts import Choice, Question
from protoagent.tui.transcript.basics import Greeting, Note, Request
from protoagent.tui.transcript.entries import VERDICTS, Answer
from protoagent.tui.view.canvas import literal
from protoagent.tui.view.entry import Entry

KEYS = {"Enter": "open", "Ctrl+R": "rename", "Ctrl+F": "fork", "Ctrl+X": "delete"}


async def new(desk: Desk, _: str) -> None:
    await switch_conversation(desk, None)


async def show_conversation(desk: Desk) -> None:
    """Add the open conversation's past turns to the transcript."""
    turns = await _turns(desk, desk.session.tasks.conversation.id)
    for entry in (entry for turn in turns for entry in _entries(turn)):
        desk.chat.transcript.add(entry)
    desk.narrator.last_answer = turns[-1].answer if turns else ""


async def sessions(desk: Desk, _: str) -> None:
    async def rows() -> list[Row[Listing]]:
        found = await asyncio.to_thread(conversations.list_conversations, desk.session.root)
        return [_row(each, each.id == desk.session.tasks.conversation.id) for each in found]

    while picked := await desk.ask(Picker("Conversations", rows, KEYS)):
        if picked.key == "enter":
            return await switch_conversation(desk, picked.value.id)
        if picked.key == "ctrl+f":
            return await _fork(desk, picked.value.id, None)
        await (_rename if picked.key == "ctrl+r" else _delete)(desk, picked.value)
    return None


async def fork(desk: Desk, turn: str) -> None:
    if turn and not turn.isdecimal():
        raise ProtoAgentError("Give the number of a turn, or nothing to choose from a list.")
    await _fork(desk, desk.session.tasks.conversation.id, int(turn) if turn else None)


async def export(desk: Desk, name: str) -> None:
    session_id = desk.session.tasks.conversation.id
    if not await _turns(desk, session_id):
        raise ProtoAgentError("This conversation has no turn to export yet.")
    how = literal("To which file? It gets Markdown, or pi's format if its name ends in .jsonl.")
    question = Question("Export", how, f"conversation-{session_id[:8]}.md")
    if typed := name or await desk.ask(question):
        file = typed_path(desk, typed)
        as_markdown = file.suffix.lower() != ".jsonl"
        text = export_conversation(desk.session.root, session_id, markdown=as_markdown)
        try:
            with file.open("x", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(text)
        except OSError as error:
            raise ProtoAgentError(f"Cannot write {file}: {error.strerror}.") from error
        desk.say(f"Wrote {file}", "good")


async def compact(desk: Desk, _: str) -> None:
    if done := await desk.session.tasks.compact():
        await desk.gauges.show_history()
        now = (await window_use(desk.session.tasks))["History"]
        desk.say(f"The history went from {done.tokens_before:,} to {now:,} tokens.")
    else:
        desk.say("There is nothing to summarise yet.")


async def switch_conversation(desk: Desk, session_id: str | None) -> None:
    desk.session.tasks.open_conversation(session_id)
    desk.chat.transcript.replace([Greeting()])
    desk.gauges.forget_conversation()
    await show_conversation(desk)
    if session_id:
        await desk.gauges.show_history()


async def _turns(desk: Desk, session_id: str) -> list[PastTurn]:
    # A conversation is stored, and so can be found, only once it has content.
    with suppress(ConfigError):
        return await asyncio.to_thread(conversations.past_turns, desk.session.root, session_id)
    return []


async def _fork(desk: Desk, session_id: str, number: int | None) -> None:
    if not (turns := await _turns(desk, session_id)):
        raise ProtoAgentError("This conversation has no turn to fork from yet.")
    if number is None:
        rows = [Row(t.number, t.request, Text(f"turn {t.number}", "muted")) for t in turns[::-1]]
        if not (picked := await desk.ask(Picker("Fork after which turn?", rows))):
            return
        number = picked.value
    copy = partial(conversations.fork, desk.session.root, session_id, number)
    await switch_conversation(desk, await asyncio.to_thread(copy))
    desk.say(f"This is a copy, up to turn {number}. Your files are as they were.")


async def _rename(desk: Desk, listing: Listing) -> None:
    if title := await desk.ask(Question("Rename", literal("The new title:"), listing.title)):
        conversations.rename(desk.session.root, listing.id, title)


async def _delete(desk: Desk, listing: Listing) -> None:
    keys = {"y": "delete for good", "n": "keep"}
    question = Choice("Delete this conversation?", literal(listing.title), keys=keys)
    if await desk.ask(question) == "y":
        conversations.delete(desk.session.root, listing.id)
        if listing.id == desk.session.tasks.conversation.id:
            await switch_conversation(desk, None)


def _row(listing: Listing, is_open: bool) -> Row[Listing]:
    facts = f"{plural(listing.turns, 'turn'):>9}  {local_time(listing.updated)[:16]}"
    detail = Text.assemble(("open" if is_open else "    ", "good"), (facts, "muted"))
    return Row(listing, listing.title, detail, f"{listing.id}  {listing.model}\n{listing.answer}")


def _entries(turn: PastTurn) -> Iterator[Entry]:
    yield Request(turn.request)
    if turn.answer:
        yield Answer(turn.answer)
    if run := turn.run:
        changed = f"Changed {', '.join(run.changed)}" if run.changed else "No files were changed."
        yield Note(f"{run.status.capitalize()}. {changed}", VERDICTS[run.status][1])
