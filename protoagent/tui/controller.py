"""What commands and runs work with: one project's session, the screen, and the jobs."""

import asyncio
import time
from collections.abc import Sequence
from typing import TypeVar

from rich.text import Text

from agents.core import events
from protoagent.services.model_selection import ModelSelector
from protoagent.services.options import Options
from protoagent.services.session import Session
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.attention import Attention
from protoagent.tui.jobs import Jobs
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.status_updater import StatusUpdater
from protoagent.tui.transcript.basics import Note, Tone
from protoagent.tui.transcript.writer import TranscriptWriter
from protoagent.tui.user import ScreenUser

T = TypeVar("T")

QUIET_SECONDS = 0.3
MID_DRAFT_SECONDS = 1.0
"""The pause that is waited for when a dialog would interrupt someone who is writing."""


class ChatController:
    def __init__(self, app: ProtoAgentApp, options: Options) -> None:
        self.app, self.chat = app, app.chat
        self.transcript_writer = TranscriptWriter(self.chat.transcript.add)
        self.user = ScreenUser(self.interrupt, app)
        self.session = Session(options, self.on_event, self.user)
        self.status_updater = StatusUpdater(self.session, self.chat.progress_row, self.chat.status)
        self.jobs = Jobs(self.chat, self._after_job)
        self.running = False
        """Whether a run is in progress, which what the user sends would steer."""
        self.left_a_prompt = False
        """Whether the run was cancelled from one of its own prompts."""
        self.attention = Attention(app, self.session.root.name)
        self.selector = ModelSelector(self.session.config, options, self.session.models)
        self.next_project: asyncio.Queue[Options] = asyncio.Queue()
        self.closing = False
        self.unfinished_run = ""
        """The id of the run, if it ended with edits that were not written."""
        self.found_check = ""
        """What the greeting says where the user has named no check."""
        self.starters: Sequence[str] = ()
        self._requests: dict[str, str] = {}
        self._one_dialog = asyncio.Lock()

    def on_event(self, event: events.RunEvent) -> None:
        self.transcript_writer.on_event(event)
        self.status_updater.on_event(event)
        self.chat.transcript.changed()
        match event:
            case events.RunStarted():
                self._requests[event.run_id] = event.request
            case events.ActionProposed():
                self.user.request = self._requests.get(event.run_id, "")
            case events.ContractSet() | events.ObligationsUpdated():
                self.chat.agenda.show_obligations(event.obligations)
            case events.RunFinished():
                self.chat.agenda.show_obligations(())
                self.unfinished_run = event.run_id if event.receipt.kept else ""
            case events.Notice() if self.closing:
                self.app.last_words.append(event.text)

    def _after_job(self) -> None:
        self.show_facts()
        if self.chat.agenda.queued and not self.jobs.busy:
            self.chat.inbox.put_nowait(self.chat.agenda.take(0))

    def show_facts(self) -> None:
        self.status_updater.show_session()
        checks = self.session.project.check_commands
        check = {"Check": ", ".join(checks)} if checks else {"Check": self.found_check}
        self.chat.greeting.facts = self.status_updater.greeting_facts() | check
        self.chat.greeting.touch()
        self.chat.transcript.changed()
        self.jobs.spawn(self.status_updater.show_branch())

    def offer_starters(self, starters: Sequence[str]) -> None:
        self.chat.greeting.starters = self.chat.composer.starters = starters
        self.chat.greeting.touch()
        self.chat.transcript.changed()

    def say(self, text: str | Text, tone: Tone = "muted") -> None:
        self.chat.transcript.add(Note(text, tone))

    def keep_draft(self, text: str) -> None:
        """Put text that did not go through back in the composer, unless that is in use."""
        if not self.chat.composer.text:
            self.chat.composer.put(text)

    def give_back(self, texts: Sequence[str]) -> None:
        """Put messages that were never read in the composer, above what is being written."""
        self.chat.composer.put("\n".join(filter(None, [*texts, self.chat.composer.text])))

    async def ask(self, dialog: Dialog[T], *, unprompted: bool = False) -> T | None:
        """Show a dialog, once no other is open. Typing never answers an `unprompted` one."""
        composer = self.chat.composer
        async with self._one_dialog:
            if unprompted:
                while composer.text and time.monotonic() < composer.typed_at + MID_DRAFT_SECONDS:
                    await asyncio.sleep(0.1)
                dialog.quiet_seconds = MID_DRAFT_SECONDS if composer.text else QUIET_SECONDS
            result: asyncio.Queue[T | None] = asyncio.Queue()
            self.app.push_screen(dialog, result.put_nowait)
            try:
                return await result.get()
            finally:
                if dialog.is_active:
                    dialog.answer(None)

    async def interrupt(self, dialog: Dialog[T]) -> T:
        """Ask on behalf of a run, which Esc then cancels."""
        self.chat.progress_row.show("Waiting for you")
        self.attention.call("Waiting for you")
        if (answer := await self.ask(dialog, unprompted=True)) is None:
            self.left_a_prompt = True
            raise asyncio.CancelledError
        self.chat.progress_row.show("Working")
        self.attention.show("Working")
        return answer
