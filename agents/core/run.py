"""A run in progress: its state, its event stream and its clock."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from agents.core.events import ModelRequested, RunEvent
from agents.core.messages import UserMessage
from agents.core.protocols import Ports
from agents.core.report import RunReport
from agents.core.settings import Settings
from agents.core.state import RunState
from agents.masking import Masker


class Run(Protocol):
    """What every tool can count on, and all that the library promises to a program's own tools."""

    @property
    def state(self) -> RunState: ...

    def notice(self, text: str) -> None: ...


class OutOfTime(Exception):
    """The run's budget of seconds ran out, and whatever was under way has been cancelled."""


@dataclass
class LiveRun:
    """What all frames of a run share. Tools, drivers and the gate reach it through a context."""

    state: RunState
    ports: Ports = field(default_factory=Ports)
    settings: Settings = field(default_factory=Settings)
    report: RunReport = field(default_factory=RunReport, init=False)
    steering: list[UserMessage] = field(default_factory=list, init=False)
    """What the user has said since the last step."""
    consent: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    """Held from an action's proposal to its decision: the user gets one question at a time."""
    on_next_request: list[Callable[[], None]] = field(default_factory=list, init=False)
    _clock: float = field(default_factory=time.monotonic, init=False)
    _deadline: asyncio.Timeout | None = field(default=None, init=False)
    _open_questions: int = field(default=0, init=False)

    @cached_property
    def masker(self) -> Masker:
        return self.ports.masker or Masker()

    def emit(self, event: RunEvent) -> None:
        self.report.add(event)
        for listener in self.ports.listeners:
            listener(event)
        while isinstance(event, ModelRequested) and self.on_next_request:
            self.on_next_request.pop(0)()

    def count_time(self) -> None:
        """Bring the receipt's working time up to date."""
        before, self._clock = self._clock, time.monotonic()
        if not self._open_questions:
            self.state.receipt.seconds += self._clock - before

    def save(self) -> None:
        self.count_time()
        if self.ports.checkpoints:
            self.ports.checkpoints.save(self.state)

    @asynccontextmanager
    async def time_limit(self) -> AsyncIterator[None]:
        """Cancel the work inside when the budget of seconds is spent, and raise OutOfTime."""
        deadline = asyncio.timeout(None)
        try:
            async with deadline as self._deadline:
                self._set_deadline()
                yield
        except TimeoutError:
            if deadline.expired():
                raise OutOfTime from None
            raise
        finally:
            self._deadline = None

    @contextmanager
    def waiting_for_user(self) -> Iterator[None]:
        """Stop the clock: the time that a person takes is not the run's."""
        self.save()
        self._open_questions += 1
        self._set_deadline()
        try:
            yield
        finally:
            self.count_time()
            self._open_questions -= 1
            self._set_deadline()

    def _set_deadline(self) -> None:
        if self._deadline and not self._deadline.expired():
            left = self.state.context.budget.seconds - self.state.receipt.seconds
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(None if self._open_questions else now + left)
