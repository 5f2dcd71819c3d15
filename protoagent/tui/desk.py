"""What commands and runs work with: the session, the screen, and one job at a time."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from typing import Any, TypeVar

from rich.text import Text

from agents.core.errors import ProtoAgentError
from agents.core.events import RunEvent
from context_loom import LoomError
from context_loom.git import branch
from protoagent.services.options import Options
from protoagent.services.session import Session
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.gauges import Gauges
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.transcript.basics import Note, Tone
from protoagent.tui.transcript.entries import ClosingCard, Output
from protoagent.tui.transcript.narrator import Narrator
from protoagent.tui.user import ScreenUser

T = TypeVar("T")
Work = Callable[[], Awaitable[object]]

QUIET_SECONDS = 0.3
MID_DRAFT_SECONDS = 1.0
"""The pause that is waited for when a dialog would interrupt someone who is writing."""


class Desk:
    def __init__(self, app: ProtoAgentApp, options: Options) -> None:
        self.app, self.chat, self.options = app, app.chat, options
        self.narrator = Narrator(self.chat.transcript.add)
        self.session = Session(options, self.on_event, ScreenUser(self.interrupt))
        self.running = False
        """Whether a run is in progress, which what the user sends would steer."""
        self.allows_remote = False
        self.successors: asyncio.Queue[Desk] = asyncio.Queue()
        """Where /project puts the desk that takes the place of this one."""
        self._gauges = Gauges(self.chat.pulse, self.chat.status)
        self._tasks: set[asyncio.Task[None]] = set()
        self._jobs: set[asyncio.Task[None]] = set()
        self._one_job = asyncio.Lock()
        self._one_dialog = asyncio.Lock()

    @property
    def continues(self) -> bool:
        """Whether the session was opened on an earlier conversation."""
        return bool(self.options.latest or self.options.session_id)

    def on_event(self, event: RunEvent) -> None:
        self.narrator.on_event(event)
        self._gauges.on_event(event)
        self.chat.transcript.changed()
        if event.type in ("run_started", "action_decided"):
            self.show_facts()

    def say(self, text: str | Text, tone: Tone = "muted") -> None:
        self.chat.transcript.add(Note(text, tone))

    def keep_draft(self, text: str) -> None:
        """Put text that did not go through back in the composer, unless that is in use."""
        if not self.chat.composer.text:
            self.chat.composer.put(text)

    async def ask(self, dialog: Dialog[T], *, unbidden: bool = False) -> T | None:
        """Show a dialog, once no other is open. Typing never answers one that comes `unbidden`."""
        composer = self.chat.composer
        async with self._one_dialog:
            if unbidden:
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
        self.chat.pulse.show("Waiting for you")
        if (answer := await self.ask(dialog, unbidden=True)) is None:
            raise asyncio.CancelledError
        self.chat.pulse.show("Working")
        return answer

    def start_job(self, work: Work, doing: str = "", *, alone: bool = True) -> None:
        """Start work that Esc cancels. If it must be `alone`, it waits for other such work."""
        job = self.start(self._job(work, doing, alone))
        self._jobs.add(job)
        job.add_done_callback(self._job_ended)

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Start work in the background. If it fails, the transcript says why."""
        task = asyncio.create_task(self._reporting(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())
        return task

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def cancel(self) -> bool:
        # A second cancellation would cut short the first one's clearing up.
        for job in self._jobs:
            if not job.cancelling():
                job.cancel()
        return self.busy

    async def aclose(self) -> None:
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def show_facts(self) -> None:
        session, facts = self.session, self.chat.status.facts
        info = session.models.info
        facts.project, facts.mode = session.root.name, session.policy.mode
        facts.model = session.models.spec or "no model"
        facts.local, facts.window = (info.local, info.window) if info else (None, 0)
        facts.profile = (session.profile or "") if info else ""
        self.chat.status.refresh()

    async def measure_history(self) -> int:
        """Set the context meter without a request, and return the history's tokens."""
        use = await self.session.window_use()
        self.chat.status.facts.tokens = use["Prompt"] + use["Tools"] + use["History"]
        return use["History"]

    async def show_branch(self) -> None:
        name = await asyncio.to_thread(branch, self.session.root)
        self.chat.status.facts.branch = name or ""
        self.chat.status.refresh()

    async def _job(self, work: Work, doing: str, alone: bool) -> None:
        if alone and self._one_job.locked() and self.chat.pulse.seconds > 1:
            self.chat.notify("This will start when the work in progress ends.")
        async with self._one_job if alone else nullcontext():
            if doing:
                self.chat.pulse.start(doing)
            try:
                await work()
            except asyncio.CancelledError:
                # A run's closing card and a command's headline say so themselves.
                if alone and not isinstance(self.chat.transcript.entries[-1], ClosingCard | Output):
                    self.say("Cancelled.", "warning")
                raise
        self.start(self.show_branch())

    def _job_ended(self, job: asyncio.Task[None]) -> None:
        self._jobs.discard(job)
        if not self.busy:
            self.chat.pulse.stop()
        self.chat.transcript.paint()
        self.show_facts()

    async def _reporting(self, work: Awaitable[object]) -> None:
        try:
            await work
        except (ProtoAgentError, LoomError, OSError) as error:
            self.say(str(error), "bad")
        except Exception as error:
            # A fault of ours should not cost the user their draft and their loaded model.
            self.say(f"ProtoAgent itself went wrong: {error!r}", "bad")
