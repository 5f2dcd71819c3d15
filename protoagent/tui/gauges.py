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
                share = (event.done or 0) / event.total if event.total else None
                pulse.show(_doing(event, agent), share)
                if event.phase == "writing":
                    self._first_token = self._first_token or time.monotonic()
            case events.ModelRequested():
                self._first_token, self._pieces = None, 0
                pulse.show(f"{agent} is reading the prompt ({event.tokens:,} tokens)")
                facts.tokens, facts.window = event.tokens, event.window
                self._bar.refresh()
            case events.TextDelta() | events.ThinkingDelta():
                verb = "writing" if isinstance(event, events.TextDelta) else "thinking"
                pulse.show(f"{agent} is {verb}")
                self._first_token = self._first_token or time.monotonic()
                # Until the server counts them, a streamed piece stands for a token.
                self._pieces += 1
                self._measure(self._pieces)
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

    def _measure(self, tokens: int) -> None:
        seconds = time.monotonic() - self._first_token if self._first_token else 0
        if seconds >= SHORTEST_SAMPLE:
            self._pulse.speed = tokens / seconds


def _doing(progress: events.Progress, agent: str) -> str:
    if progress.phase == "reading":
        return f"{agent} is reading the prompt"
    if progress.phase == "writing":
        return f"{agent} is writing {progress.detail}"
    return f"{progress.phase.capitalize()} {progress.detail}"
