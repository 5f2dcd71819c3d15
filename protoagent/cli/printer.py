"""Events as plain text. The answer and the receipt go to standard output, the rest to stderr."""

import json
import sys
from dataclasses import replace
from textwrap import dedent, indent
from weakref import WeakSet

from agents.core import events
from agents.core.actions import DIFF, Ruling
from agents.core.outcome import Obligation, Status
from context_loom.loom import LARGE_PROJECT_FILES
from protoagent.cli.styles import say, show_action
from protoagent.services.display import obligation_lines, progress_lines, receipt_lines
from protoagent.services.story.narrator import Narrator
from protoagent.services.story.step import MARKS, StoryStep

SUBJECT_WIDTH = 120
_COLOURS = {"good": "green", "warning": "yellow", "bad": "red"}


def print_json(event: events.RunEvent) -> None:
    print(json.dumps(event.model_dump(mode="json")), flush=True)


class Printer:
    def __init__(self) -> None:
        self.finished = False
        self._narrator = Narrator(self)
        self._ended: WeakSet[StoryStep] = WeakSet()
        self._printing: StoryStep | None = None
        self._last_reply = ""
        self._mid_line = False
        self._progress: tuple[str, str, int] | None = None
        self._obligations: tuple[Obligation, ...] = ()

    def show(self, step: StoryStep) -> None:
        """A printed line cannot change, so a step is printed once it has ended."""
        if step.state != "running" and step not in self._ended:
            self._ended.add(step)
            self._line(_step_line(step), _COLOURS.get(step.state, "dim"))
            # A short output is its own excerpt, and is on the screen already.
            printed = step.output.text if step.output and step is self._printing else ""
            if step.problem and step.problem.strip() != printed.strip():
                say(indent(dedent(step.problem), "  │ "))

    def show_output(self, step: StoryStep, text: str) -> None:
        if not step.is_check:
            if step is not self._printing:
                self._printing = step
                self._line(_step_line(step), "dim")
            self._stream(text, "dim")

    def on_event(self, event: events.RunEvent) -> None:
        self._narrator.on_event(event)
        match event:
            case events.RunStarted():
                where = "local" if event.model.local else "remote"
                self._line(f"Model: {event.model.spec} ({where}), profile {event.profile}", "dim")
            case events.ModelRequested() | events.Retrying():
                self._last_reply = ""
            case events.TextDelta() if not self._narrator.is_worker(event):
                self._last_reply += event.text
                self._stream(event.text, None)
            case events.ModelReplied() if not self._narrator.is_worker(event):
                self._end_line()
            case events.Progress():
                self._show_progress(event)
            case events.ContractSet():
                for line in obligation_lines(event.obligations):
                    self._line(line, "dim")
            case events.ObligationsUpdated():
                for line in progress_lines(self._obligations, event.obligations):
                    self._line(line, "dim")
                self._obligations = event.obligations
            case events.ActionProposed():
                self._show_proposal(event)
            case events.RunFinished():
                self.finished = True
                self._end_line()
                on_screen = sys.stdout.isatty() and sys.stderr.isatty()
                _show_outcome(event, on_screen and self._last_reply.strip() == event.answer)

    def _show_proposal(self, event: events.ActionProposed) -> None:
        self._end_line()
        is_diff = event.action.artifact.media_type == DIFF
        if is_diff or event.ruling is not Ruling.ALLOW:
            # Under `--approve none` the diff is the result, fit to pipe into `git apply`.
            is_result = is_diff and event.ruling is Ruling.DENY
            show_action(event.action, sys.stdout if is_result else None)

    def _stream(self, text: str, colour: str | None) -> None:
        if text:
            say(text.replace("\r\n", "\n"), colour, end="")
            self._mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._stream("\n", None)

    def _line(self, text: str, colour: str) -> None:
        self._end_line()
        say(text, colour)

    def _show_progress(self, event: events.Progress) -> None:
        if event.phase == "reading" or (event.phase == "writing" and not event.detail):
            return
        percent = 100 * (event.done or 0) // event.total if event.total else 0
        many_files = event.phase == "indexing" and (event.total or 0) >= LARGE_PROJECT_FILES
        is_long = many_files or event.phase == "downloading"
        step = event.phase, event.detail, percent // (10 if is_long else 101)
        if step != self._progress:
            self._progress = step
            share = f" {percent}%" if is_long and event.total else ""
            self._line(f"… {event.phase.capitalize()} {event.detail}".strip() + share, "dim")


class JsonPrinter(Printer):
    """Events as JSON lines. What follows the outcome is plain text, so that it stays the last."""

    def on_event(self, event: events.RunEvent) -> None:
        if self.finished and not isinstance(event, events.RunStarted):
            super().on_event(event)
        else:
            self.finished = isinstance(event, events.RunFinished)
            print_json(event)


def _step_line(step: StoryStep) -> str:
    subject = step.subject if step.wraps else " ".join(step.subject.split())
    if len(subject) > SUBJECT_WIDTH and not step.wraps:
        subject = f"{subject[: SUBJECT_WIDTH - 1]}…"
    role = f"  ({step.role})" if step.role else ""
    return f"{MARKS[step.state]} {replace(step, subject=subject).line}{role}"


def _show_outcome(finished: events.RunFinished, answer_in_view: bool) -> None:
    verdict, *facts = receipt_lines(finished)
    if finished.answer and finished.answer != verdict:
        say("" if answer_in_view else f"{finished.answer}\n", to=sys.stdout)
    if finished.status is Status.FAILED:
        say(f"protoagent: {finished.reason}", "red")
        verdict = "Failed."
    say(verdict, "green" if finished.status is Status.COMPLETED else "red", to=sys.stdout)
    say("\n".join(facts), to=sys.stdout)
