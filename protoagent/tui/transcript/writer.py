"""Turns a run's events into entries of the transcript."""

from collections.abc import Callable
from typing import TypeVar

from rich.text import Text

from agents.core import events
from agents.core.actions import DIFF, Capability, RunAction
from protoagent.tui.transcript.activity import AgentActivity
from protoagent.tui.transcript.basics import Note, Remark
from protoagent.tui.transcript.entries import (
    Answer,
    Changes,
    ClosingCard,
    Evidence,
    Obligations,
    Output,
    Reasoning,
    check_headline,
)
from protoagent.tui.view.canvas import one_line
from protoagent.tui.view.entry import TranscriptItem

E = TypeVar("E", bound=TranscriptItem)
DIFF_PEEK = 12


class TranscriptWriter:
    def __init__(self, add: Callable[[TranscriptItem], None]) -> None:
        self.last_answer = ""
        self.output: Output | None = None
        """Where a command's output goes now."""
        self._add_entry = add
        self._lead: AgentActivity | None = None
        self._workers: list[AgentActivity] = []
        self._answer: Answer | None = None
        self._reasoning: Reasoning | None = None
        self._streamed = ""
        self._contract: events.ContractSet | None = None
        self._obligations: Obligations | None = None
        self._action: RunAction | None = None
        self._reviewed = False
        self._command = ""

    def on_event(self, event: events.RunEvent) -> None:
        self._follow_run(event)
        self._follow_reply(event)
        self._follow_calls(event)
        self._follow_effects(event)

    def _add(self, entry: E) -> E:
        self._add_entry(entry)
        return entry

    def _follow_run(self, event: events.RunEvent) -> None:
        match event:
            case events.ContractSet():
                self._contract = event
                self._obligations = self._add(Obligations(event.obligations))
            case events.ObligationsUpdated():
                self._obligations = self._obligations or self._add(Obligations(()))
                self._obligations.obligations = event.obligations
                self._obligations.touch()
            case events.PackBuilt():
                if event.items:
                    self._add(Evidence(event))
                for note in event.notes:
                    self._add(Note(note, "warning"))
            case events.Notice():
                self._add(Remark(event.text))
            case events.RunFinished():
                if event.answer and event.answer != self._streamed.strip():
                    self._add(Answer(event.answer))
                self._add(ClosingCard(event, self._contract))
                self.last_answer = event.answer or self.last_answer
                self._lead = self._answer = self._reasoning = self.output = self._contract = None
                self._workers, self._streamed, self._obligations = [], "", None

    def _follow_reply(self, event: events.RunEvent) -> None:
        match event:
            case events.TextDelta() if self._workers:
                _write(self._workers[-1], self._workers[-1].text + event.text)
            case events.TextDelta():
                self._answer = self._answer or self._add(Answer())
                _write(self._answer, self._answer.text + event.text)
            case events.ThinkingDelta():
                self._reasoning = self._reasoning or self._add(Reasoning())
                _write(self._reasoning, self._reasoning.text + event.text)
            case events.Retrying():
                for entry in (self._answer, self._reasoning, *self._workers[-1:]):
                    _write(entry, "")
                self._answer = self._reasoning = None
                self._add(Note(f"{event.reason.rstrip('.')}. Trying again.", "warning"))
            case events.ModelReplied() if self._answer:
                # A call that was streamed as text is no longer part of the message's text.
                self._streamed = event.message.text
                _write(self._answer, self._streamed)
                self._answer = self._reasoning = self._lead = None
            case events.ModelRequested():
                self._answer = self._reasoning = None
                if self._workers:
                    _write(self._workers[-1], "")

    def _follow_calls(self, event: events.RunEvent) -> None:
        match event:
            case events.AgentStarted():
                self._workers.append(self._add(AgentActivity(event.agent, event.task)))
            case events.AgentFinished() if self._workers:
                self._workers.pop().finish(event.result)
            case events.ToolStarted():
                if not self._workers:
                    self._lead = self._lead or self._add(AgentActivity(event.agent))
                if working := self._working:
                    working.called(event.call)
            case events.ToolFinished():
                if working := self._working:
                    working.answered(event.result)
                if self.output:
                    code = event.result.exit_code
                    ending = "Stopped." if code is None else f"Exit status {code}."
                    self.output.end(Text.assemble(self.output.title, "  ", (ending, "muted")))
                self.output = None

    @property
    def _working(self) -> AgentActivity | None:
        return self._workers[-1] if self._workers else self._lead

    def _follow_effects(self, event: events.RunEvent) -> None:
        match event:
            case events.ActionProposed():
                self._action, self.output = event.action, None
            case events.ActionDecided() if self._action:
                self._decided(self._action, event)
            case events.ChangesApplied():
                peek = 0 if self._reviewed else DIFF_PEEK
                self._add(Changes(Text("Wrote", "good"), event.diff, peek))
            case events.Progress(phase="checking"):
                self._command = event.detail
            case events.CommandOutput():
                self.output = self.output or self._add(Output(one_line(f"$ {self._command}")))
                self.output.write(event.text)
            case events.CheckFinished():
                if not self.output:
                    self.output = self._add(Output(Text()))
                    self.output.write(event.check.output)
                self.output.peek *= event.check.outcome == "failed"
                self.output.end(check_headline(event.check))
                self.output = None

    def _decided(self, action: RunAction, event: events.ActionDecided) -> None:
        decision, self._reviewed = event.decision, event.by == "user"
        if decision.approved:
            if action.capability == Capability.RUN:
                self._command = action.artifact.content
                self.output = self._add(Output(one_line(f"$ {self._command}")))
        elif action.artifact.media_type != DIFF:
            self._add(Note(f"Not approved: {action.title}", "bad"))
        else:
            changes = self._add(Changes(Text("✗ Not written", "bad"), action.artifact.content))
            changes.unfold(not self._reviewed)
        if decision.reason:
            self._add(Note(f"You said: {decision.reason}"))


def _write(entry: Answer | Reasoning | AgentActivity | None, text: str) -> None:
    if entry:
        entry.text = text
        entry.touch()
