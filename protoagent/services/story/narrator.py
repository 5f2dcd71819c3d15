"""Turns events into steps. Workers run side by side, so events are paired by frame and call."""

import math
from itertools import count
from typing import Protocol

from agents.core import events
from agents.core.messages import ToolCall, ToolResultMessage
from agents.core.outcome import CheckResult
from protoagent.services.display import check_line, plural
from protoagent.services.story import calls
from protoagent.services.story.effects import (
    decision_step,
    evidence_step,
    failure_step,
    written_step,
)
from protoagent.services.story.errors import error_excerpt
from protoagent.services.story.step import CHECK_STATES, State, StoryStep

Origin = tuple[str, str | None]
"""A frame and a call in it."""

_PLACES = {"sandbox": "in the sandbox", "project": "", "background": "in the background"}


class Audience(Protocol):
    def show(self, step: StoryStep) -> None:
        """Called when a step begins, and again whenever it has changed."""

    def show_output(self, step: StoryStep, text: str) -> None: ...


class Narrator:
    def __init__(self, audience: Audience) -> None:
        self._audience = audience
        self._calls: dict[Origin, ToolCall] = {}
        self._steps: dict[Origin, StoryStep] = {}
        """Those of calls and commands that have not ended."""
        self._checks: dict[str, StoryStep] = {}
        self._checking: dict[str, str] = {}
        self._proposed: dict[Origin, events.ActionProposed] = {}
        self._roles: dict[str, str] = {}
        self._failing: set[str] = set()
        self._unsent: events.PackBuilt | None = None

    def is_worker(self, event: events.RunEvent) -> bool:
        return event.frame_id in self._roles

    def on_event(self, event: events.RunEvent) -> None:
        # Most events are pieces of a reply, which make no step.
        if event.type in ("text_delta", "thinking_delta"):
            return
        if isinstance(event, events.ModelRequested | events.ToolStarted):
            self._end_trial(event.frame_id)
        self._follow_run(event)
        self._follow_calls(event)
        self._follow_effects(event)

    def end_own_command(self, code: int | None) -> None:
        """End the user's own command, which belongs to no call."""
        if step := self._steps.pop(("", None), None):
            _end_command(step, code)
            self._audience.show(step)

    def end_all(self) -> None:
        """Whatever is still under way has been cut short."""
        for step in (*self._steps.values(), *self._checks.values()):
            if step.state == "running":
                step.state, step.result = "warning", "stopped"
                self._audience.show(step)
        for known in (self._calls, self._steps, self._checks, self._proposed, self._roles):
            known.clear()
        self._unsent, self._failing = None, set()

    def _begin(self, event: events.RunEvent, step: StoryStep) -> StoryStep:
        step.role = self._roles.get(event.frame_id, "")
        self._audience.show(step)
        return step

    def _say(self, text: str, state: State = "done") -> None:
        self._audience.show(StoryStep(text, state=state, wraps=True))

    def _follow_run(self, event: events.RunEvent) -> None:
        match event:
            case events.PackBuilt():
                self._unsent = event
                for note in event.notes:
                    self._say(note, "warning")
            case events.ModelRequested(with_evidence=True) if self._unsent:
                pack, self._unsent = self._unsent, None
                if pack.items:
                    self._audience.show(evidence_step(pack))
            case events.FailureFound() if event.command not in self._failing:
                self._failing.add(event.command)
                self._audience.show(failure_step(event))
            case events.Notice():
                self._say(event.text)
            case events.Retrying():
                wait = f" in {math.ceil(event.seconds)} s" if event.seconds else ""
                self._say(f"{event.reason.rstrip('.')}. Trying again{wait}.", "warning")
            case events.RunFinished():
                self.end_all()

    def _follow_calls(self, event: events.RunEvent) -> None:
        origin = event.frame_id, event.call_id
        match event:
            case events.ToolStarted():
                self._calls[origin] = event.call
                verb, subject = calls.describe_call(event.call)
                # A command may first wait for edits to be reviewed, and for approval.
                if verb is not calls.RUN:
                    step = StoryStep(verb.doing, subject, "", "running")
                    step.details = calls.raw_call(event.call)
                    self._steps[origin] = self._begin(event, step)
            case events.AgentStarted():
                self._hand_over(event)
            case events.AgentFinished():
                self._roles.pop(event.frame_id, None)
            case events.CommandStarted():
                if earlier := self._steps.get(origin):
                    earlier.verb, earlier.state = "Tried", "done"
                    self._audience.show(earlier)
                step = StoryStep(calls.RUN.doing, event.command, _PLACES[event.place], "running")
                step.add_output("")
                self._steps[origin] = self._begin(event, step)
            case events.CommandOutput():
                step = self._steps.get(origin) or self._check_step(event)
                step.add_output(event.text)
                self._audience.show_output(step, event.text)
            case events.ToolFinished():
                self._end_call(event, self._calls.pop(origin, None), self._steps.pop(origin, None))

    def _hand_over(self, event: events.AgentStarted) -> None:
        origin = event.parent_frame_id, event.call_id
        names = (f"{event.agent} {number}".removesuffix(" 1") for number in count(1))
        role = next(name for name in names if name not in self._roles.values())
        self._roles[event.frame_id] = role
        self._calls.pop(origin, None)
        step = self._steps.setdefault(origin, StoryStep(""))
        step.verb, step.subject, step.state = f"Asked {role.capitalize()}:", event.task, "done"
        step.details = [event.task]
        if event.evidence_files:
            step.details.append(f"With code from {', '.join(event.evidence_files)}")
        self._audience.show(step)

    def _end_call(
        self, event: events.ToolFinished, call: ToolCall | None, step: StoryStep | None
    ) -> None:
        result = event.result
        if step and not call:
            step.details.append(f"Result: {result.text}")
        elif call:
            verb, subject = calls.describe_call(call)
            if verb is calls.RUN and (step or result.exit_code is not None):
                step = step or StoryStep("", subject)
                _end_command(step, result.exit_code, result)
            else:
                step = step or StoryStep("", subject, role=self._roles.get(event.frame_id, ""))
                step.details = [*calls.raw_call(call), result.text]
                _end_tool(step, verb, result)
        if step:
            self._audience.show(step)

    def _follow_effects(self, event: events.RunEvent) -> None:
        origin = event.frame_id, event.call_id
        match event:
            case events.ActionProposed():
                self._proposed[origin] = event
            case events.ActionDecided() if proposed := self._proposed.pop(origin, None):
                if not event.decision.approved:
                    self._drop_call(origin)
                if step := decision_step(proposed.action, event):
                    self._audience.show(step)
            case events.ChangesApplied():
                self._audience.show(written_step(event))
            case events.Progress(phase="checking"):
                self._checking[event.frame_id] = event.detail
            case events.CheckFinished():
                step = self._checks.pop(event.frame_id, None) or StoryStep("")
                _end_check(step, event.check)
                self._audience.show(step)

    def _drop_call(self, origin: Origin) -> None:
        """A refusal is told in place of the call's result."""
        if self._calls.pop(origin, None) and (step := self._steps.pop(origin, None)):
            step.verb, step.state = "Tried", "done"
            self._audience.show(step)

    def _check_step(self, event: events.RunEvent) -> StoryStep:
        frame = event.frame_id
        if frame not in self._checks:
            command = self._checking.get(frame, "")
            self._checks[frame] = StoryStep("Checking", command, state="running", is_check=True)
            self._audience.show(self._checks[frame])
        return self._checks[frame]

    def _end_trial(self, frame_id: str) -> None:
        """A check that is run only to learn from it ends with no verdict."""
        if step := self._checks.pop(frame_id, None):
            step.verb, step.state = "Tried", "done"
            self._audience.show(step)


def _end_tool(step: StoryStep, verb: calls.Verb, result: ToolResultMessage) -> None:
    text = result.text.strip()
    if result.interrupted:
        step.verb, step.state, step.result = step.verb or verb.failed, "warning", "stopped"
    elif result.is_error:
        step.verb, step.state, step.problem = verb.failed, "warning", text.partition("\n")[0]
    else:
        step.verb, step.state = verb.done, "done"
        if verb in (calls.SEARCH, calls.LIST, calls.ASK):
            step.result = plural(text.count("\n") + 1, "line") if "\n" in text else text


def _end_command(
    step: StoryStep, code: int | None, result: ToolResultMessage | None = None
) -> None:
    step.verb, place = calls.RUN.done, step.result
    if result and result.failed:
        step.state, ending, step.problem = "warning", "", result.text.partition("\n")[0]
    elif code == 0:
        step.state, ending = "good", ""
    elif code is not None:
        step.state, ending = "bad", f"exit {code}"
        # A replayed run has the result, and not the output as it came.
        output = step.output.text if step.output else ""
        step.problem = error_excerpt(output or (result.text if result else ""))
    elif place == _PLACES["background"]:
        step.verb, step.state, ending = "Started", "done", ""
    else:
        step.state, ending = "warning", "stopped"
    step.result = ", ".join(filter(None, [ending, place]))


def _end_check(step: StoryStep, check: CheckResult) -> None:
    step.verb, step.subject, step.wraps = check_line(check), "", True
    step.state = CHECK_STATES.get(check.outcome, "warning")
    if not step.output:
        step.add_output(check.output)
    if check.outcome == "failed" and step.output:
        step.problem = error_excerpt(step.output.text)
