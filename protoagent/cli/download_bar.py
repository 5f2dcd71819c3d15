"""A download's progress on standard error: a bar on a terminal, and a line a step elsewhere."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from agents.core.events import Progress, RunEvent
from protoagent.cli.styles import say
from protoagent.services.display import visible


class DownloadBar:
    def __init__(self) -> None:
        console = Console(stderr=True)
        label = TextColumn("{task.description}", markup=False)
        self._bars = Bars(
            *(label, BarColumn(), DownloadColumn(), TimeRemainingColumn()),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._task = self._bars.add_task("Starting", total=None)
        self._step = ""

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def on_event(self, event: RunEvent) -> None:
        if not isinstance(event, Progress):
            return
        if event.detail != self._step:
            self._step = event.detail
            self._bars.remove_task(self._task)
            self._task = self._bars.add_task(visible(event.detail), total=event.total)
            if self._bars.disable:
                say(event.detail + (f" ({event.total / 1e6:,.0f} MB)" if event.total else ""))
        self._bars.update(self._task, completed=event.done, total=event.total)
