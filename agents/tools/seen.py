"""What a role has seen of a file, so that a whole write loses nothing else.

It is worked out from the frame's messages, which are exactly what the model was sent. So it
survives a resume and reaches earlier turns, and text that was clipped or shed does not count.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field

from agents.core.arguments import own_arguments
from agents.core.errors import ToolError
from agents.core.messages import AssistantMessage, Message, ToolCall, ToolResultMessage, UserMessage
from agents.core.state import Frame, StatePart
from agents.core.tools import Arguments
from agents.patterns import regex
from agents.tools import edit_arguments as edits
from agents.tools.reading import ReadFile
from agents.workspace.alignment import differences
from agents.workspace.files import Workspace
from agents.workspace.matching import every_place, readings
from agents.workspace.text import plain

_UNSEEN = "\0"
_NUMBERED = regex(r"(\d{1,7})(?:: |\||:$)(.*)")
# A gap that was left in a long text, with the lines that it cut on either side.
_GAP = regex(r"^.*\n\[… .* …\]\n.*", re.MULTILINE)
_PREFIX = regex(r"^(?:[^:\n]*:)?\s*\d+[:|\t-]")
_ARGUMENTS: dict[str, type[Arguments]] = {
    "read_file": ReadFile,
    "edit_file": edits.EditFile,
    "write_file": edits.WriteFile,
    "move_file": edits.MoveFile,
    "rewrite_symbol": edits.RewriteSymbol,
    "rename_symbol": edits.RenameSymbol,
    "delete_symbol": edits.DeleteSymbol,
}


class SeenByDriver(StatePart):
    key = "seen"
    digests: dict[str, str] = Field(default_factory=dict)
    """For each path, the text from which a driver last built a write."""


def mark_seen(frame: Frame, path: str, text: str) -> None:
    """For a driver that builds a write itself: the file's text that it started from."""
    frame.part(SeenByDriver).digests[path] = _digest(text)


def check_nothing_is_lost(workspace: Workspace, frame: Frame, path: str, after: str) -> None:
    """Refuse a change that drops unseen lines, or brings back lines that have been removed."""
    path, before = workspace.locate(path), workspace.read(path)
    if _digest(before) in frame.part(SeenByDriver).digests.values():
        return
    view = _View(workspace, path)
    view.learn(_sent(frame.messages))
    now, new = before.split("\n"), after.split("\n")
    unseen, gone = view.compared_with(now)
    blocks = differences(now, new)
    # Of two lines that were swapped, a diff may drop either.
    margin = 1 if gone.intersection(now[n] for n in unseen if now[n].strip()) else 0
    dropped = (n for block in blocks for n in range(block.start - margin, block.end + margin))
    lost = [n + 1 for n in dropped if n in unseen and now[n].strip()]
    added = {line for block in blocks for line in new[block.new_start : block.new_end]}
    if any(line.strip() for line in gone & added) or (lost and gone):
        raise ToolError(f"{path} has changed since you saw it. Read it again, then change it.")
    if lost:
        which = f"line {lost[0]}" if len(lost) == 1 else f"lines {lost[0]} to {lost[-1]}"
        raise ToolError(
            f"That would drop text of {path} that you have not seen, in {which}. "
            "Read it first, or change only what you mean with edit_file."
        )


def shown_lines(workspace: Workspace, messages: Sequence[Message], path: str) -> dict[int, str]:
    """By number, the file's lines as these messages have them. The file may have changed since."""
    view = _View(workspace, path)
    view.learn(messages)
    return {n + 1: line for n, line in view.known.items()}


def was_refused(frame: Frame, arguments: Arguments, reason: str) -> bool:
    """Whether the role has made this very call before, and been given this reason."""
    return any(
        result.is_error and reason in result.text and _parsed(call) == arguments
        for call, result in _answered_calls(frame.messages)
    )


def _answered_calls(messages: Sequence[Message]) -> Iterator[tuple[ToolCall, ToolResultMessage]]:
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if isinstance(message, AssistantMessage):
            calls = {call.id: call for call in message.calls}
        elif isinstance(message, ToolResultMessage) and message.tool_call_id in calls:
            yield calls[message.tool_call_id], message


def _sent(messages: Sequence[Message]) -> list[Message]:
    """Results of the latest reply's calls are not seen yet, but its own changes are known."""
    replies = [n for n, message in enumerate(messages) if isinstance(message, AssistantMessage)]
    return [
        message
        for n, message in enumerate(messages)
        if not (isinstance(message, ToolResultMessage) and n > max(replies, default=n))
        or message.tool_name in _ARGUMENTS.keys() - {"read_file"}
    ]


class _View:
    """One file as the role must believe it to be."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self._workspace = workspace
        self._names = {path}
        self._lines: list[str] = []
        self._loose: Counter[str] = Counter()
        """Lines, stripped, that were shown without a place: by a command, a search or the user."""

    def learn(self, messages: Sequence[Message]) -> None:
        calls = {result.id: (call, _parsed(call)) for call, result in _answered_calls(messages)}
        done = [m for m in messages if m.id in calls and not getattr(m, "is_error", False)]
        for _, given in (calls[message.id] for message in reversed(done)):
            if isinstance(given, edits.MoveFile) and self._is_named(given.to):
                self._names.add(self._workspace.locate(given.path))
        pages = ""
        for message in messages:
            if isinstance(message, UserMessage):
                self._take_sections(message.evidence)
                self._take_loose(message.text, message.text)
            elif isinstance(message, ToolResultMessage) and message.id in calls:
                call, given = calls[message.id]
                if call.name == "read_result":
                    pages += message.text.rpartition("\n")[0]
                elif call.name == "context_pack":
                    self._take_sections(message.text)
                elif given is None:
                    self._take_loose(message.text, f"{call.arguments} {message.text}")
                elif not message.is_error:
                    self._take_call(given, message.text)
        self._take_loose(pages, " ".join(self._names) if self._lines or self._loose else "")

    @property
    def known(self) -> dict[int, str]:
        return {n: line for n, line in enumerate(self._lines) if line != _UNSEEN}

    def compared_with(self, now: list[str]) -> tuple[set[int], set[str]]:
        """The indexes of the unseen lines, and the seen lines that are there no more."""
        known = self.known
        if all(now[n : n + 1] == [line] for n, line in known.items()):
            unseen, gone = set(range(len(now))) - known.keys(), set()
        else:
            blocks = differences(self._lines, now)
            unseen = {n for block in blocks for n in range(block.new_start, block.new_end)}
            gone = {line for block in blocks for line in self._lines[block.start : block.end]}
        counts = Counter(now[n].strip() for n in unseen)
        unseen = {n for n in unseen if self._loose[now[n].strip()] < counts[now[n].strip()]}
        # Whoever has seen all of the file as it is now knows what it lacks.
        shown_anew = self._loose and self._loose >= Counter(filter(None, map(str.strip, now)))
        return unseen, set() if shown_anew else gone - {_UNSEEN}

    def _take_call(self, given: Any, result: str) -> None:
        if isinstance(given, edits.RenameSymbol):
            old, new = (
                name.removesuffix("()").rpartition(".")[2] for name in (given.symbol, given.to)
            )
            word = re.compile(rf"\b{re.escape(old)}\b")
            self._know_loosely([new.join(word.split(line)) for line in self._lines], word)
        elif not self._is_named(given.path):
            return
        elif isinstance(given, ReadFile):
            if given.first == 1 and given.last(1) is None:
                self._lines = []
            self._take_rows(_GAP.sub("", result).split("\n"))
        elif isinstance(given, edits.RewriteSymbol):
            self._know_loosely([*self._lines, *plain(given.code).split("\n")], re.compile(""))
        elif isinstance(given, edits.DeleteSymbol):
            self._know_loosely(self._lines, re.compile(""))
        elif isinstance(given, edits.WriteFile) and not given.appends:
            self._lines = plain(given.content).split("\n")
        elif isinstance(given, edits.WriteFile):
            self._take_edit("", plain(given.content), everywhere=False)
        elif isinstance(given, edits.EditFile):
            self._take_edit(plain(given.old), plain(given.new), everywhere=given.replace_all)

    def _know_loosely(self, lines: list[str], changed: re.Pattern[str]) -> None:
        """After a change that is not replayed, the lines that it may have touched have no place."""
        touched = [line for line in self._lines if changed.search(line)]
        self._loose += Counter(map(str.strip, touched))
        self._loose += Counter(map(str.strip, lines)) - Counter(map(str.strip, self._lines))
        self._lines = [_UNSEEN if changed.search(line) else line for line in self._lines]

    def _take_edit(self, old: str, new: str, *, everywhere: bool) -> None:
        text = "\n".join(self._lines)
        with suppress(ToolError):
            splice = next((every_place if everywhere else readings)("", text, old, new))
            self._lines = splice.applied_to(text).split("\n")
            return
        edited = [line.replace(old.strip(), new) for line in self._loose if old.strip() in line]
        self._loose += Counter(map(str.strip, "\n".join([*edited, new]).split("\n")))

    def _take_sections(self, text: str) -> None:
        """A pack or a brief: for each file a heading and numbered lines, then a blank line."""
        for section in _GAP.sub("", text).split("\n\n"):
            heading, *rows = section.lstrip("\n").split("\n")
            if any(map(_NUMBERED.match, rows)) and self._is_named(heading.removeprefix("## ")):
                self._take_rows(rows)

    def _take_rows(self, rows: list[str]) -> None:
        for row in filter(None, map(_NUMBERED.match, rows)):
            number = max(int(row[1]), 1)
            self._lines += [_UNSEEN] * (number - len(self._lines))
            self._lines[number - 1] = row[2]

    def _take_loose(self, text: str, context: str) -> None:
        if any(name.rpartition("/")[2] in context for name in self._names):
            lines = text.split("\n")
            bare = (_PREFIX.sub("", line, count=1).strip() for line in lines)
            self._loose |= Counter(map(str.strip, lines)) | Counter(bare)

    def _is_named(self, path: str) -> bool:
        try:
            return path in self._names or self._workspace.locate(path) in self._names
        except ToolError:
            return False


def _parsed(call: ToolCall) -> Any:
    """The arguments of a call to one of the file tools; None for any other call."""
    if model := _ARGUMENTS.get(call.name):
        with suppress(ToolError, ValueError):
            return model.model_validate(own_arguments(model, call.arguments))
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
