"""Work in the background: cancelled by Esc, queued if it must run alone, with errors reported."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from typing import Any

from agents.core.errors import ProtoAgentError
from context_loom import LoomError
from protoagent.tui.screens.chat import ChatScreen
from protoagent.tui.transcript.basics import Note
from protoagent.tui.transcript.entries import ClosingCard
from protoagent.tui.transcript.steps import StepItem

Work = Callable[[], Awaitable[object]]


class Jobs:
    def __init__(self, chat: ChatScreen, after_each: Callable[[], None]) -> None:
        self._chat, self._after_each = chat, after_each
        self._tasks: set[asyncio.Task[None]] = set()
        self._jobs: set[asyncio.Task[None]] = set()
        self._turn = asyncio.Lock()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def start(self, work: Work, doing: str = "", *, alone: bool = True) -> None:
        """Start work that Esc cancels. If it must be `alone`, it waits for other such work."""
        job = self.spawn(self._job(work, doing, alone))
        self._jobs.add(job)
        job.add_done_callback(self._ended)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Start work that only closing cancels. If it fails, the transcript says why."""
        task = asyncio.create_task(self._reporting(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())
        return task

    async def uncancellable(self, work: Coroutine[Any, Any, object]) -> None:
        """Esc cannot stop a thread, so the user is told what it did even then."""
        await asyncio.shield(self.spawn(work))

    def cancel(self) -> bool:
        """Says whether there was a job to cancel."""
        _cancel_once(self._jobs)
        return bool(self._jobs)

    async def aclose(self) -> None:
        self._after_each = lambda: None
        _cancel_once(self._tasks)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _job(self, work: Work, doing: str, alone: bool) -> None:
        chat = self._chat
        if alone and self._turn.locked() and chat.progress_row.seconds > 1:
            chat.notify("This will start when the work in progress ends.")
        async with self._turn if alone else nullcontext():
            if doing:
                chat.progress_row.start(doing)
            try:
                await work()
            except asyncio.CancelledError:
                # Runs and shell commands already show that they were cancelled.
                if alone and not isinstance(chat.transcript.entries[-1], ClosingCard | StepItem):
                    chat.transcript.add(Note("Cancelled.", "warning"))
                raise

    def _ended(self, job: asyncio.Task[None]) -> None:
        self._jobs.discard(job)
        if not self._jobs:
            self._chat.progress_row.stop()
        self._chat.transcript.paint()
        self._after_each()

    async def _reporting(self, work: Awaitable[object]) -> None:
        try:
            await work
        except (ProtoAgentError, LoomError, OSError) as error:
            self._chat.transcript.add(Note(str(error), "bad"))
        except Exception as error:
            # A fault of ours should not cost the user their draft and their loaded model.
            self._chat.transcript.add(Note(f"ProtoAgent itself went wrong: {error!r}", "bad"))


def _cancel_once(tasks: set[asyncio.Task[None]]) -> None:
    """A second cancellation would interrupt the clean-up of the first."""
    for task in tasks:
        if not task.cancelling():
            task.cancel()
