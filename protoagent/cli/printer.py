"""Events as plain text. The answer and the receipt go to standard output, the rest to stderr."""

import json
import math
import sys

from agents.core import events
from agents.core.actions import DIFF, Ruling
from agents.core.outcome import Obligation, Status
from protoagent.cli.styles import say, show_action
from protoagent.services.display import (
    check_line,
    contract_line,
    obligation_lines,
    plural,
    progress_lines,
    receipt_lines,
)

LINE_WIDTH = 160
PACK_ITEMS = 6


def print_json(event: events.RunEvent) -> None:
    print(json.dumps(event.model_dump(mode="json")), flush=True)


class Printer:
    def __init__(self) -> None:
        self.finished = False
        self._lead = self._last_reply = ""
        self._mid_line = False
        self._progress: tuple[str, str, int] | None = None
        self._obligations: tuple[Obligation, ...] = ()

    def on_event(self, event: events.RunEvent) -> None:
        if isinstance(event, events.RunStarted | events.ModelRequested | events.Retrying):
            self._lead, self._last_reply = self._lead or event.agent, ""
        match event:
            case events.TextDelta() if event.agent == self._lead:
                self._last_reply += event.text
                self._stream(event.text, None)
            case events.TextDelta() | events.CommandOutput():
                self._stream(event.text, "dim")
            case events.Progress():
                self._show_progress(event)
            case events.ObligationsUpdated():
                for line in progress_lines(self._obligations, event.obligations):
                    self._line(line, "dim")
                self._obligations = event.obligations
            case events.ActionProposed():
                self._end_line()
                # Under `--approve none` the diff is the result, fit to pipe into `git apply`.
                is_result = event.ruling is Ruling.DENY and event.action.artifact.media_type == DIFF
                show_action(event.action, sys.stdout if is_result else None)
            case events.RunFinished():
                self.finished = True
                self._end_line()
                on_screen = sys.stdout.isatty() and sys.stderr.isatty()
                _show_outcome(event, on_screen and self._last_reply.strip() == event.answer)
            case events.ModelReplied():
                self._end_line()
            case _:
                if warning := _warning(event):
                    self._line(warning, "yellow")
                elif activity := _activity(event):
                    self._line(activity, "dim")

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
        if event.phase in ("reading", "writing"):
            return
        percent = 100 * (event.done or 0) // event.total if event.total else 0
        step = event.phase, event.detail, percent // (10 if event.phase == "downloading" else 101)
        if step != self._progress:
            self._progress = step
            share = f" {percent}%" if event.phase == "downloading" and event.total else "…"
            self._line(f"{event.phase.capitalize()} {event.detail}".strip() + share, "dim")


class JsonPrinter(Printer):
    """Events as JSON lines. What follows the outcome is plain text, so that it stays the last."""

    def on_event(self, event: events.RunEvent) -> None:
        if self.finished and not isinstance(event, events.RunStarted):
            super().on_event(event)
        else:
            self.finished = isinstance(event, events.RunFinished)
            print_json(event)


def _warning(event: events.RunEvent) -> str | None:
    match event:
        case events.Notice():
            return event.text
        case events.Retrying():
            wait = f" Trying again in {math.ceil(event.seconds)} s." if event.seconds else ""
            return event.reason + wait
        case events.ActionDecided(by="nobody"):
            return "Not approved: there is no terminal to ask on. See --approve."
        case events.ToolFinished() if event.result.failed:
            return f"  {_brief(event.result.text)}"
    return None


def _activity(event: events.RunEvent) -> str | None:
    match event:
        case events.RunStarted():
            where = "local" if event.model.local else "remote"
            return f"Model: {event.model.spec} ({where}), profile {event.profile}"
        case events.ContractSet():
            return "\n".join([contract_line(event), *obligation_lines(event.obligations)])
        case events.PackBuilt():
            return _pack_lines(event)
        case events.ToolStarted():
            shown = ", ".join(_brief(str(value), 70) for value in event.call.arguments.values())
            return _brief(f"{event.agent}: {event.call.name}({shown})")
        case events.CommandStarted(place="sandbox"):
            return "  in the sandbox:"
        case events.CheckFinished():
            return check_line(event.check)
    return None


def _pack_lines(pack: events.PackBuilt) -> str:
    lines = [f"Evidence: {plural(len(pack.items), 'span')}, {plural(pack.tokens, 'token')}"]
    lines += (_brief(f"  {i.path}:{i.start}-{i.end}  {i.reason}") for i in pack.items[:PACK_ITEMS])
    return "\n".join([*lines, *pack.notes])


def _brief(text: str, width: int = LINE_WIDTH) -> str:
    line = text.partition("\n")[0]
    return text if line == text and len(line) <= width else f"{line[: width - 1]}…"


def _show_outcome(finished: events.RunFinished, answer_in_view: bool) -> None:
    verdict, *facts = receipt_lines(finished)
    if finished.answer and finished.answer != verdict:
        say("" if answer_in_view else f"{finished.answer}\n", to=sys.stdout)
    if finished.status is Status.FAILED:
        say(f"protoagent: {finished.reason}", "red")
        verdict = "Failed."
    say(verdict, "green" if finished.status is Status.COMPLETED else "red", to=sys.stdout)
    say("\n".join(facts), to=sys.stdout)
