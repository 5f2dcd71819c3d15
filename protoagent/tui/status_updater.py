"""Turns the session and its events into the figures and words of the status rows."""

import asyncio
import time
from pathlib import Path

from agents.core import events
from agents.deck.profiles import Profile
from context_loom.git import branch
from protoagent.services.insight import window_use
from protoagent.services.session import Session
from protoagent.services.story.calls import USE, describe_call
from protoagent.tui.status import ProgressRow, StatusBar, StatusFacts

SHORTEST_SAMPLE = 0.5
"""Seconds of streaming before a speed means anything."""


class StatusUpdater:
    def __init__(self, session: Session, progress_row: ProgressRow, bar: StatusBar) -> None:
        self._session, self._progress_row, self._bar = session, progress_row, bar
        bar.facts = StatusFacts(session.root.name)
        self._first_token: float | None = None
        self._pieces = 0

    def show_session(self) -> None:
        session, facts = self._session, self._bar.facts
        info = session.models.info
        facts.model, facts.mode = session.models.spec or "no model", session.tasks.policy.mode
        facts.local, facts.window = (info.local, info.window) if info else (None, 0)
        facts.profile = (session.tasks.executor.profile or "") if info else ""
        self._bar.refresh()

    def greeting_facts(self) -> dict[str, str]:
        root, models = self._session.root, self._session.models
        at_home = root.is_relative_to(Path.home())
        model = models.spec or "none yet: /model chooses one"
        if info := models.info:
            model += " (on this machine)" if info.local else " (hosted: your code is sent to it)"
        return {
            "Project": str(Path("~", root.relative_to(Path.home())) if at_home else root),
            "Model": model,
        }

    async def show_branch(self) -> None:
        name = await asyncio.to_thread(branch, self._session.root)
        self._bar.facts.branch = name or ""
        self._bar.refresh()

    async def show_history(self) -> None:
        """Set the context meter without a request. The small profile sends no history."""
        if self._session.models.info and self._session.tasks.executor.profile is not Profile.SMALL:
            use = await window_use(self._session.tasks)
            self._bar.facts.tokens = use["Prompt"] + use["Tools"] + use["History"]

    def forget_conversation(self) -> None:
        self._bar.facts.tokens, self._bar.facts.cost = 0, None

    def on_event(self, event: events.RunEvent) -> None:
        progress_row, facts, agent = (
            self._progress_row,
            self._bar.facts,
            event.agent.capitalize() or "The model",
        )
        match event:
            case events.RunStarted() | events.ActionDecided():
                self.show_session()
            case events.Progress():
                self._progress(event, agent)
            case events.ModelRequested():
                self._first_token, self._pieces = None, 0
                progress_row.show(f"{agent} is reading the prompt ({event.tokens:,} tokens)")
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
                progress_row.show(f"Waiting {event.seconds:.0f} s to try again")
            case events.ToolStarted():
                call, subject = describe_call(event.call)
                progress_row.show(f"{call.doing} {subject}" if call is not USE else "Working")
            case events.BackgroundChanged():
                facts.jobs = list(event.running.values())
                self._bar.refresh()
            case events.RunFinished() if event.receipt.cost is not None:
                facts.cost = (facts.cost or 0) + event.receipt.cost
                self._bar.refresh()

    def _progress(self, event: events.Progress, agent: str) -> None:
        share = (event.done or 0) / event.total if event.total else None
        if event.phase == "writing":
            self._writing(f"{agent} is writing {event.detail}", event.done or 0)
        elif event.phase != "reading":
            self._progress_row.show(f"{event.phase.capitalize()} {event.detail}", share)
        elif share == 1:
            self._writing(f"{agent} is writing", 0)
        else:
            self._progress_row.show(f"{agent} is reading the prompt", share)

    def _writing(self, doing: str, pieces: int) -> None:
        """Count each streamed piece as one token, until the server reports the count."""
        self._progress_row.show(doing)
        self._first_token, self._pieces = self._first_token or time.monotonic(), pieces
        self._measure(pieces)

    def _measure(self, tokens: int) -> None:
        seconds = time.monotonic() - self._first_token if self._first_token else 0
        if tokens and seconds >= SHORTEST_SAMPLE:
            self._progress_row.speed = tokens / seconds
