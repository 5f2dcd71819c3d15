"""Turns a run's events into the figures and words of the status rows."""

import time

from agents.core import events
from protoagent.tui.status import Pulse, StatusBar

SHORTEST_SAMPLE = 0.5
"""Seconds of streaming before a speed means anything."""


class Gauges:
    def __init__(self, pulse: Pulse, bar: StatusBar) -> None:
        self._pulse, self._bar = pulse, bar
        self._first_token: float | None = None
        self._pieces = 0

    def on_event(self, event: events.RunEvent) -> None:
        pulse, facts, agent = self._pulse, self._bar.facts, event.agent.capitalize() or "The model"
        match event:
            case events.Progress():
                self._progress(event, agent)
            case events.ModelRequested():
                self._first_token, self._pieces = None, 0
                pulse.show(f"{agent} is reading the prompt ({event.tokens:,} tokens)")
                facts.tokens, facts.window = event.tokens, event.window
                self._bar.refresh()
            case events.TextDelta() | events.ThinkingDelta():
                verb = "writing" if isinstance(event, events.TextDelta) else "thinking"
                self._writing(f"{agent} is {verb}", self._pieces + 1)
            case events.ModelReplied():
                self._measure(event.message.usage.output)
                facts.tokens = event.message.usage.total
                self._bar.refresh()
            case events.Retrying():
                pulse.show(f"Waiting {event.seconds:.0f} s to try again")
            case events.ToolStarted():
                pulse.show(f"{agent}: {event.call.name}")
            case events.RunFinished() if event.receipt.cost is not None:
                facts.cost = (facts.cost or 0) + event.receipt.cost
                self._bar.refresh()

    def _progress(self, event: events.Progress, agent: str) -> None:
        share = (event.done or 0) / event.total if event.total else None
        if event.phase == "writing":
            self._writing(f"{agent} is writing {event.detail}", event.done or 0)
        elif event.phase != "reading":
            self._pulse.show(f"{event.phase.capitalize()} {event.detail}", share)
        elif share == 1:
            self._writing(f"{agent} is writing", 0)
        else:
            self._pulse.show(f"{agent} is reading the prompt", share)

    def _writing(self, doing: str, pieces: int) -> None:
        """Until the server counts the tokens, a streamed piece stands for one."""
        self._pulse.show(doing)
        self._first_token, self._pieces = self._first_token or time.monotonic(), pieces
        self._measure(pieces)

    def _measure(self, tokens: int) -> None:
        seconds = time.monotonic() - self._first_token if self._first_token else 0
        if tokens and seconds >= SHORTEST_SAMPLE:
            self._pulse.speed = tokens / seconds
