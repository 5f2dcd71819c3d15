"""Commands that go on between calls and runs, such as servers and watchers."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agents.core.errors import ToolError
from agents.core.events import BackgroundChanged, Listener, Notice
from agents.workspace.command_output import as_shown
from agents.workspace.commands import Ending, Finished, RunningCommand, command_argv, start

MOST_RUNNING = 8
KEPT_CHARACTERS = 100_000
_NAME_LENGTH = 80
_POLL_SECONDS = 0.1
_QUIET_SECONDS = 0.7


@dataclass
class BackgroundCommand:
    id: int
    command: str
    session_id: str
    finished: Finished | None = None
    stopped_because: str = ""
    end_is_known: bool = False
    """The model has been told that it is over."""
    written: set[str] = field(default_factory=set)
    """The project's files that it is known to have changed."""
    _text: str = ""
    _unread: int = 0
    _process: RunningCommand | None = None
    _over: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def output(self) -> str:
        """Its latest output, whoever has read it."""
        return as_shown(self._text)

    @property
    def status(self) -> str:
        if self.finished is None:
            return "is running"
        if self.finished.code is None:
            return f"was stopped {self.stopped_because}".strip()
        left = ", and what it had left running was stopped" * self.finished.left_jobs
        return f"has ended with status {self.finished.code}{left}"

    def __str__(self) -> str:
        name = self.command[:_NAME_LENGTH] + "…" * (len(self.command) > _NAME_LENGTH)
        return f"Background job {self.id} (`{name}`) {self.status}."

    async def read(self, seconds: float) -> str:
        """What the model has not read. It waits this long at most, for output and then a pause."""
        clock = asyncio.get_running_loop().time
        deadline, seen, since = clock() + seconds, self._unread, clock()
        while self.finished is None and clock() < deadline:
            if self._unread != seen:
                seen, since = self._unread, clock()
            elif seen and clock() - since > _QUIET_SECONDS:
                break
            await asyncio.sleep(_POLL_SECONDS)
        unread, self._unread, self.end_is_known = self._unread, 0, bool(self.finished)
        lost = "[… output left out …]\n" * (unread > len(self._text))
        return lost + as_shown(self._text[-unread:]) if unread else ""

    def _add(self, text: str) -> None:
        self._text, self._unread = (self._text + text)[-KEPT_CHARACTERS:], self._unread + len(text)


class BackgroundCommands:
    """Those of one project. Each start and end goes to the listener, also between runs."""

    def __init__(self, emit: Listener = lambda event: None) -> None:
        self._emit = emit
        self.all: list[BackgroundCommand] = []
        self._watchers: set[asyncio.Task[None]] = set()

    @property
    def running(self) -> list[BackgroundCommand]:
        return [job for job in self.all if job.finished is None]

    def find(self, id: int) -> BackgroundCommand:
        if 1 <= id <= len(self.all):
            return self.all[id - 1]
        known = "\n".join(map(str, self.running)) or "None is running; none outlives ProtoAgent."
        raise ToolError(f"There is no background job {id}. {known}")

    def check_room(self) -> None:
        if len(self.running) >= MOST_RUNNING:
            raise ToolError(f"Not run: {MOST_RUNNING} background jobs are running. Stop one first.")

    async def start(
        self, command: str, root: Path, environment: Mapping[str, str], session_id: str
    ) -> BackgroundCommand:
        job = BackgroundCommand(0, command, session_id)
        argv = command_argv(command, environment)
        job._process = process = await start(argv, root, environment, job._add, streams_all=True)
        self.all.append(job)
        job.id = len(self.all)
        watcher = asyncio.create_task(self._watch(job, process))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)
        self._announce()
        return job

    async def stop(self, job: BackgroundCommand, because: str) -> None:
        """`because` follows "was stopped"."""
        if job._process and job.finished is None:
            job.stopped_because = because
            job._process.kill()
            await job._over.wait()

    async def close(self) -> None:
        because = "because ProtoAgent is closing the project"
        await asyncio.gather(*(self.stop(job, because) for job in self.running))

    async def _watch(self, job: BackgroundCommand, process: RunningCommand) -> None:
        try:
            job.finished = await process.wait()
        finally:
            job.finished = job.finished or Finished(None, "", 0, Ending.KILLED)
            job._over.set()
            self._emit(Notice(text=str(job)))
            self._announce()

    def _announce(self) -> None:
        self._emit(BackgroundChanged(running={job.id: job.command for job in self.running}))
