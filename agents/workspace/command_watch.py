"""Gives what commands and background jobs change in the project to the receipt and to undo."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from agents.core.errors import StorageError
from agents.core.outcome import FileChange
from agents.core.records import now_ms
from agents.core.state import RunContext, RunState
from agents.workspace.authorship import authors_of, is_repeated, replay
from agents.workspace.background import BackgroundCommand
from agents.workspace.command_changes import Author, CommandChanges, FileKeeper, FilesBefore
from agents.workspace.journal import Journal
from agents.workspace.sandbox import Sandbox, SandboxResult

POLL_SECONDS = 2.0
"""Or twenty times as long as a look at the project takes."""
MOST_FRUITLESS_REPLAYS = 3
"""While a server runs, most changes are the user's, and each would start it again."""
_SPARE_SECONDS = 3.0


@dataclass
class _FollowedJob:
    job: BackgroundCommand
    ids: RunContext
    started_ms: int
    created: set[str] = field(default_factory=set)
    """The files that it made. What is appended to them, as to a log, is its own too."""
    fruitless_replays: int = 0


class CommandWatch:
    def __init__(
        self,
        files: FileKeeper,
        journal: Journal | None,
        sandbox: Callable[[], Awaitable[Sandbox | None]],
    ) -> None:
        self._files, self._journal, self._sandbox = files, journal, sandbox
        self.last_trial: tuple[str, SandboxResult] | None = None
        """The sandboxed run that has just led to a request to run for real. It is its replay."""
        self._jobs: list[_FollowedJob] = []
        self._last_look: FilesBefore | None = None
        self._polling: asyncio.Task[None] | None = None
        self._looking = asyncio.Lock()
        self._commands_running = 0
        self._look_seconds = 0.0

    @asynccontextmanager
    async def during(self, command: str, state: RunState) -> AsyncIterator[None]:
        """Also voids the checks that were made before."""
        await self.catch_up()
        tried, self.last_trial = self.last_trial, None
        trial = tried[1] if tried and tried[0] == command else None
        before, started = await asyncio.to_thread(self._files.keep), time.monotonic()
        self._commands_running += 1
        try:
            yield
        finally:
            seconds, task = time.monotonic() - started, asyncio.current_task()
            # Whoever cancels is waiting.
            allowed = 1.5 if task and task.cancelling() else 2 * seconds + _SPARE_SECONDS
            noting = asyncio.create_task(
                self._note(command, state, before, trial, seconds, allowed)
            )
            cancel = await _outlast_cancels(noting)
            self._commands_running -= 1
            noting.result()
            if cancel:
                raise cancel

    async def _note(
        self,
        command: str,
        state: RunState,
        before: FilesBefore,
        trial: SandboxResult | None,
        seconds: float,
        allowed: float,
    ) -> None:
        changed = await asyncio.to_thread(self._files.changes_since, before)
        if changed.undoable and not trial and (sandbox := await self._sandbox()):
            trial = await replay(sandbox, command, changed, allowed)
        changed = replace(changed, authors=authors_of(changed, trial, seconds))
        receipt, ids = state.receipt, state.context
        own = {path for path in changed.paths if changed.authors.get(path) != "other"}
        receipt.changed_by_commands = sorted(own.union(receipt.changed_by_commands))
        receipt.beyond_undo = sorted({*changed.beyond_undo, *receipt.beyond_undo})
        if changed.paths or any(check.unmet for check in receipt.checks):
            receipt.checks.clear()
        if changed.paths and self._journal:
            self._journal.note_command_changes(changed, ids.run_id, ids.session_id, ids.title)

    async def follow(
        self, start: Callable[[], Awaitable[BackgroundCommand]], ids: RunContext
    ) -> BackgroundCommand:
        """Start a job, and record what it writes for as long as it runs."""
        await self.catch_up()
        async with self._looking:
            if not self._jobs:
                self._last_look = await asyncio.to_thread(self._files.keep)
            started_ms = now_ms()
            self._jobs.append(_FollowedJob(job := await start(), ids, started_ms))
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        return job

    async def catch_up(self) -> None:
        """Record what jobs have written so far. Do so before an undo."""
        async with self._looking:
            if not (self._jobs and self._last_look) or self._commands_running:
                return
            running = [each for each in self._jobs if each.job.finished is None]
            began, before = time.monotonic(), self._last_look
            look = await asyncio.to_thread(self._files.keep)
            changed = await asyncio.to_thread(self._files.changes_since, before)
            self._look_seconds = time.monotonic() - began
            if self._journal and changed.paths:
                since = before.time_ns // 1_000_000
                changed = await asyncio.to_thread(self._journal.not_recorded, changed, since)
            await self._share_out(changed)
            self._jobs, self._last_look = running, look

    async def close(self) -> None:
        """Call once the jobs are stopped."""
        with suppress(StorageError):
            await self.catch_up()
        if self._polling:
            self._polling.cancel()
            await asyncio.wait([self._polling])

    async def _poll(self) -> None:
        while self._jobs:
            await asyncio.sleep(max(POLL_SECONDS, 20 * self._look_seconds))
            # A journal that cannot be written is reported by the next write or undo.
            with suppress(StorageError):
                await self.catch_up()

    async def _share_out(self, changed: CommandChanges) -> None:
        """Each job gets what it is shown to write. The rest is noted beside the newest."""
        for each in self._jobs:
            own = await self._written_by(each, changed)
            each.job.written |= own
            is_last = each is self._jobs[-1]
            share = changed if is_last else changed.only(own)
            changed = changed.only(changed.paths - own)
            if share.paths and self._journal:
                authors: dict[str, Author] = {
                    p: "run" if p in own else "other" for p in share.paths
                }
                share, ids = replace(share, authors=authors), each.ids
                self._journal.note_job_changes(
                    share, ids.run_id, ids.session_id, ids.title, each.started_ms
                )

    async def _written_by(self, each: _FollowedJob, changed: CommandChanges) -> set[str]:
        changes, trial = changed.undoable.changes, None
        own = {c.path for c in changes if c.path in each.created and _only_appends(c)}
        is_worth_it = len(own) < len(changes) and each.fruitless_replays < MOST_FRUITLESS_REPLAYS
        if is_worth_it and (sandbox := await self._sandbox()):
            age = (now_ms() - each.started_ms) / 1_000
            seconds = age + (1 if each.job.finished is None else _SPARE_SECONDS)
            trial = await replay(sandbox, each.job.command, changed, seconds)
        repeated = [change for change in changes if is_repeated(change, trial)]
        each.fruitless_replays += bool(trial and not repeated)
        each.created |= {change.path for change in repeated if change.before is None}
        return own | {change.path for change in repeated}


def _only_appends(change: FileChange) -> bool:
    return change.after is not None and change.after.startswith(change.before or b"")


async def _outlast_cancels(work: asyncio.Future[Any]) -> asyncio.CancelledError | None:
    """Wait for the work to end, and return the cancel that came meanwhile."""
    cancel = None
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError as error:
            cancel = error
    return cancel
