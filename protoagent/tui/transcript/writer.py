"""Turns a run's events into entries of the transcript."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from agents.core import events
from protoagent.services.story.narrator import Narrator
from protoagent.services.story.step import StoryStep
from protoagent.tui.transcript.entries import Answer, ClosingCard, Reasoning
from protoagent.tui.transcript.steps import StepItem, WorkerText
from protoagent.tui.view.entry import TranscriptItem

Streamed = Answer | Reasoning | WorkerText
S = TypeVar("S", bound=Streamed)
OWN_OUTPUT_ROWS = 24


class TranscriptWriter:
    def __init__(self, add: Callable[[TranscriptItem], None]) -> None:
        self.last_answer = ""
        self.narrator = Narrator(self)
        self._add = add
        self._items: WeakValueDictionary[StoryStep, StepItem] = WeakValueDictionary()
        self._texts: dict[str, Answer | WorkerText] = {}
        self._thoughts: dict[str, Reasoning] = {}
        """Each frame's reply so far."""
        self._streamed = ""
        self._contract: events.ContractSet | None = None
        self._output_rows = 0

    def show(self, step: StoryStep) -> None:
        if item := self._items.get(step):
            item.touch()
        else:
            self._items[step] = item = StepItem(step, self._output_rows)
            item.is_open = bool(step.diff) and step.state == "bad"
            self._add(item)

    def show_output(self, step: StoryStep, text: str) -> None:
        self.show(step)

    def begin_own_command(self, command: str) -> None:
        """The user ran it to read its output, so more of that stays in view."""
        self._output_rows = OWN_OUTPUT_ROWS
        self.narrator.on_event(events.CommandStarted(command=command, place="project"))
        self._output_rows = 0

    def on_event(self, event: events.RunEvent) -> None:
        self.narrator.on_event(event)
        frame = event.frame_id
        match event:
            case events.TextDelta():
                kind = WorkerText if self.narrator.is_worker(event) else Answer
                self._extend(self._texts, frame, kind, event.text)
            case events.ThinkingDelta():
                self._extend(self._thoughts, frame, Reasoning, event.text)
            case events.Retrying():
                _write(self._texts.pop(frame, None), "")
                _write(self._thoughts.pop(frame, None), "")
            case events.ModelReplied():
                self._thoughts.pop(frame, None)
                entry = self._texts.pop(frame, None)
                if isinstance(entry, Answer):
                    # A call that was streamed as text is no longer part of the message's text.
                    self._streamed = event.message.text
                _write(entry, self._streamed if isinstance(entry, Answer) else "")
            case events.ContractSet():
                self._contract = event
            case events.RunFinished():
                self._finish(event)

    def _extend(self, entries: dict[str, S], frame: str, kind: Callable[[], S], text: str) -> None:
        if frame not in entries:
            entries[frame] = kind()
            self._add(entries[frame])
        _write(entries[frame], entries[frame].text + text)

    def _finish(self, event: events.RunFinished) -> None:
        if event.answer and event.answer != self._streamed.strip():
            self._add(Answer(event.answer))
        self._add(ClosingCard(event, self._contract))
        self.last_answer = event.answer or self.last_answer
        for entry in self._texts.values():
            _write(entry, entry.text if isinstance(entry, Answer) else "")
        self._texts, self._thoughts, self._streamed, self._contract = {}, {}, "", None


def _write(entry: Streamed | None, text: str) -> None:
    if entry:
        entry.text = text
        entry.touch()
