"""Commands that open, copy, shorten and write out conversations."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

from rich.text import Text

from agents.core.errors import ConfigError, ProtoAgentError
from agents.core.events import ChangesApplied
from protoagent.services import conversations
from protoagent.services.conversations import ConversationListing, PastTurn
from protoagent.services.display import plural
from protoagent.services.insight import window_use
from protoagent.services.reports import local_time, written_by
from protoagent.services.spending import spending_lines
from protoagent.services.story.effects import written_step
from protoagent.services.transfer import export_conversation
from protoagent.tui.commands.general import typed_path
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.picker import Picker, Row
from protoagent.tui.screens.prompts import Choice, InputDialog
from protoagent.tui.transcript.basics import Note, Request
from protoagent.tui.transcript.entries import VERDICTS, Answer
from protoagent.tui.transcript.steps import StepItem
from protoagent.tui.view.canvas import literal
from protoagent.tui.view.entry import TranscriptItem

KEYS = {"Enter": "open", "Ctrl+R": "rename", "Ctrl+F": "fork", "Ctrl+X": "delete"}
TURNS_WITH_DIFFS = 20
"""Each costs the reading of a run's events."""


async def new(controller: ChatController, _: str) -> None:
    await switch_conversation(controller, None)


async def show_conversation(controller: ChatController) -> None:
    """Add the open conversation's past turns to the transcript."""
    turns = await turns_of(controller, controller.session.tasks.conversation.id)
    changing = [turn.run.run_id for turn in turns if turn.run and turn.run.changed]
    writes = await asyncio.to_thread(
        lambda: {id: written_by(id) for id in changing[-TURNS_WITH_DIFFS:]}
    )
    controller.offer_starters(() if turns else controller.starters)
    for entry in (entry for turn in turns for entry in _entries(turn, writes)):
        controller.chat.transcript.add(entry)
    controller.transcript_writer.last_answer = turns[-1].answer if turns else ""


async def sessions(controller: ChatController, _: str) -> None:
    async def rows() -> list[Row[ConversationListing]]:
        found = await asyncio.to_thread(conversations.list_conversations, controller.session.root)
        return [_row(each, each.id == controller.session.tasks.conversation.id) for each in found]

    while picked := await controller.ask(Picker("Conversations", rows, KEYS)):
        if picked.key == "enter":
            return await switch_conversation(controller, picked.value.id)
        if picked.key == "ctrl+f":
            return await _fork(controller, picked.value.id, None)
        await (_rename if picked.key == "ctrl+r" else _delete)(controller, picked.value)
    return None


async def fork(controller: ChatController, turn: str) -> None:
    if turn and not turn.isdecimal():
        raise ProtoAgentError("Give the number of a turn, or nothing to choose from a list.")
    await _fork(controller, controller.session.tasks.conversation.id, int(turn) if turn else None)


async def export(controller: ChatController, name: str) -> None:
    session_id = controller.session.tasks.conversation.id
    if not await turns_of(controller, session_id):
        raise ProtoAgentError("This conversation has no turn to export yet.")
    how = literal("To which file? It gets Markdown, or pi's format if its name ends in .jsonl.")
    question = InputDialog("Export", how, f"conversation-{session_id[:8]}.md")
    if typed := name or await controller.ask(question):
        file = typed_path(controller, typed)
        as_markdown = file.suffix.lower() != ".jsonl"
        text = export_conversation(controller.session.root, session_id, markdown=as_markdown)
        try:
            with file.open("x", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(text)
        except OSError as error:
            raise ProtoAgentError(f"Cannot write {file}: {error.strerror}.") from error
        controller.say(f"Wrote {file}", "good")


async def cost(controller: ChatController, _: str) -> None:
    lines = await asyncio.to_thread(spending_lines, controller.session.tasks.conversation.id)
    controller.say("\n".join(lines))


async def compact(controller: ChatController, _: str) -> None:
    if done := await controller.session.tasks.compact():
        await controller.status_updater.show_history()
        now = (await window_use(controller.session.tasks))["History"]
        controller.say(f"The history went from {done.tokens_before:,} to {now:,} tokens.")
    else:
        controller.say("There is nothing to summarise yet.")


async def switch_conversation(controller: ChatController, session_id: str | None) -> None:
    controller.session.tasks.open_conversation(session_id)
    controller.chat.transcript.replace([controller.chat.greeting])
    controller.status_updater.forget_conversation()
    await show_conversation(controller)
    if session_id:
        await controller.status_updater.show_history()


async def turns_of(controller: ChatController, session_id: str) -> list[PastTurn]:
    # A conversation is stored, and so can be found, only once it has content.
    with suppress(ConfigError):
        return await asyncio.to_thread(
            conversations.past_turns, controller.session.root, session_id
        )
    return []


async def _fork(controller: ChatController, session_id: str, number: int | None) -> None:
    if not (turns := await turns_of(controller, session_id)):
        raise ProtoAgentError("This conversation has no turn to fork from yet.")
    if number is None:
        rows = [Row(t.number, t.request, Text(f"turn {t.number}", "muted")) for t in turns[::-1]]
        if not (picked := await controller.ask(Picker("Fork after which turn?", rows))):
            return
        number = picked.value
    copy = partial(conversations.fork, controller.session.root, session_id, number)
    await switch_conversation(controller, await asyncio.to_thread(copy))
    controller.say(f"This is a copy, up to turn {number}. Your files are as they were.")


async def _rename(controller: ChatController, listing: ConversationListing) -> None:
    if title := await controller.ask(
        InputDialog("Rename", literal("The new title:"), listing.title)
    ):
        conversations.rename(controller.session.root, listing.id, title)


async def _delete(controller: ChatController, listing: ConversationListing) -> None:
    keys = {"y": "delete for good", "n": "keep"}
    question = Choice("Delete this conversation?", literal(listing.title), keys=keys)
    if await controller.ask(question) == "y":
        conversations.delete(controller.session.root, listing.id)
        if listing.id == controller.session.tasks.conversation.id:
            await switch_conversation(controller, None)


def _row(listing: ConversationListing, is_open: bool) -> Row[ConversationListing]:
    facts = f"{plural(listing.turns, 'turn'):>9}  {local_time(listing.updated)[:16]}"
    detail = Text.assemble(("open" if is_open else "    ", "good"), (facts, "muted"))
    return Row(listing, listing.title, detail, f"{listing.id}  {listing.model}\n{listing.answer}")


def _entries(
    turn: PastTurn, writes: Mapping[str, list[ChangesApplied]]
) -> Iterator[TranscriptItem]:
    yield Request(turn.request)
    for write in writes.get(turn.run.run_id, ()) if turn.run else ():
        yield StepItem(written_step(write))
    if turn.answer:
        yield Answer(turn.answer)
    if run := turn.run:
        changed = f"Changed {', '.join(run.changed)}" if run.changed else "No files were changed."
        yield Note(f"{run.status.capitalize()}. {changed}", VERDICTS[run.status][1])
