"""Sort a reply's text into prose, reasoning and calls, as it arrives.

Prose and reasoning are passed on at once, short of a tail that could be the start of a marker.
From the first thing that looks like a call, all is held until the reply is whole.
"""

import re
from typing import Literal

from agents.core.messages import ToolCall
from agents.core.model import ModelRequest
from agents.frozen import frozen
from agents.patterns import regex
from protoagent.providers.recovery.calls import to_call
from protoagent.providers.recovery.cursor import Cursor
from protoagent.providers.recovery.dialects import LOOKAHEAD, Openers, read_call_group
from protoagent.providers.recovery.quoting import CallJudge, Prose

MAX_CALL_GROUPS = 200
"""Parsing one may scan to the reply's end, so past this many the rest counts as prose."""

_REASONING = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "[THINK]": "[/THINK]",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
# Where the prompt's template opens the reasoning, the reply holds only its end.
_LONE_CLOSERS = ("</think>", "[/THINK]")
_FRAMING = (
    *("<|start|>assistant", "<|end|>", "<|return|>"),
    *("<|channel|>final<|message|>", "<|channel|>commentary<|message|>"),
)
_MARKERS = (*_REASONING, *_LONE_CLOSERS, *_FRAMING)
# Harmony, after a server has stripped its special tokens.
_BARE_ANALYSIS = regex(r"analysis(.*?)assistant(?:final|(?=commentary))", re.DOTALL)
_MARKER_START = regex(r"[<\[]")
_MARKER_OR_CALL_START = regex(r"[<\[{`]|\b(?=c[ao]|to|[ct]\Z)")
_MENTION = regex(r" [a-z]|[.,;:)]")
_GAP = regex(r"\s*\n|[ \t]*")


@frozen
class ScannedText:
    kind: Literal["prose", "reasoning", "calls", "earlier text was reasoning"]
    text: str = ""


class Scanner:
    """Reads one reply to the request. Calls are looked for only if it offered tools."""

    def __init__(self, request: ModelRequest) -> None:
        self.calls: list[ToolCall] = []
        self._openers = Openers([tool.name for tool in request.tools]) if request.tools else None
        self._starts = _MARKER_OR_CALL_START if request.tools else _MARKER_START
        self._judge = CallJudge(request)
        self._prose = Prose()
        self._cursor = Cursor("")
        self._pieces: list[ScannedText] = []
        self._held: list[str] | None = None
        self._closer: str | None = None
        self._has_reasoned = self._after_markup = self._whole = self._cut_off = False
        self._groups = 0

    def feed(self, chunk: str) -> list[ScannedText]:
        if self._held is None:
            return self._scan(chunk)
        self._held.append(chunk)
        return []

    def finish(self, chunk: str = "", *, cut_off: bool = False) -> list[ScannedText]:
        self._whole, self._cut_off = True, cut_off
        return self._scan("".join(self._held or ()) + chunk)

    def _scan(self, chunk: str) -> list[ScannedText]:
        self._cursor = cursor = Cursor(self._cursor.text[self._cursor.position :] + chunk)
        self._pieces = []
        while cursor.position < len(cursor.text) and self._step():
            pass
        return self._pieces

    def _step(self) -> bool:
        """Move on, or return False to wait for more text."""
        text, position = self._cursor.text, self._cursor.position
        if self._closer:
            return self._read_reasoning(self._closer)
        if self._after_markup:
            return self._skip_gap()
        if not self._prose.started and not text[position].isspace():
            return self._read_first()
        start = self._starts.search(text, position) if self._prose.started else None
        if start and start.start() == position:
            return self._read_marker()
        self._pass(start.start() if start else len(text) if self._prose.started else position + 1)
        return True

    def _read_first(self) -> bool:
        text, position = self._cursor.text, self._cursor.position
        if self._whole and (analysis := self._cursor.take(_BARE_ANALYSIS)):
            self._pieces.append(ScannedText("reasoning", analysis[1]))
            self._has_reasoned = self._after_markup = True
            return True
        if not self._whole and text.startswith("analysis", position):
            return self._hold()
        return not self._could_become(("analysis",)) and self._read_marker()

    def _read_marker(self) -> bool:
        text, position, prose = self._cursor.text, self._cursor.position, self._prose
        marker = next((m for m in _MARKERS if text.startswith(m, position)), None)
        if prose.quoting:
            self._has_reasoned |= marker in _REASONING
        elif marker:
            return self._read_reasoning_marker(marker)
        elif self._could_become(_MARKERS):
            return False
        elif self._openers and self._groups < MAX_CALL_GROUPS:
            if self._openers.match(text, position, first=not prose.started):
                return self._read_calls(self._openers) if self._whole else self._hold()
            if self._is_near_end() and self._openers.may_match(
                text[position:], first=not prose.started
            ):
                return False
        self._pass(position + 1)
        return True

    def _read_reasoning_marker(self, marker: str) -> bool:
        text, prose = self._cursor.text, self._prose
        end = self._cursor.position + len(marker)
        if marker in _LONE_CLOSERS:
            if not self._whole and len(text) < end + 2:
                return False
            mentioned = prose.recent.endswith(" ") and _MENTION.match(text, end)
            if not (meant := not (self._has_reasoned or mentioned)) and prose.started:
                self._pass(end)
                return True
            if meant:
                self._pieces.append(ScannedText("earlier text was reasoning"))
                self._prose, self.calls = Prose(), []
        elif marker in _REASONING:
            if prose.had_fence or not prose.at_line_start:
                self._has_reasoned = True
                self._pass(end)
                return True
            self._closer = _REASONING[marker]
        self._has_reasoned = self._after_markup = True
        self._cursor.position = end
        return True

    def _read_reasoning(self, closer: str) -> bool:
        text, position = self._cursor.text, self._cursor.position
        end = found = text.find(closer, position)
        if found < 0:
            tails = range(max(position, len(text) - len(closer)), len(text))
            partial = (tail for tail in tails if closer.startswith(text[tail:]))
            end = len(text) if self._whole else next(partial, len(text))
        else:
            self._closer = None
        self._pieces.append(ScannedText("reasoning", text[position:end]))
        self._cursor.position = end if found < 0 else end + len(closer)
        return found >= 0

    def _read_calls(self, openers: Openers) -> bool:
        text, position = self._cursor.text, self._cursor.position
        self._groups += 1
        group = read_call_group(text, position, openers)
        if not self._judge.is_meant(group, text, self._prose):
            readable = group.calls and not group.calls[-1].fault
            self._pass(group.end if readable else position + 1)
            return True
        *earlier, last = group.calls
        cut_off = self._cut_off and Cursor(text, group.end).at_end()
        self.calls += [*map(to_call, earlier), to_call(last, cut_off=cut_off)]
        self._pieces.append(ScannedText("calls", text[position : group.end]))
        self._cursor.position, self._after_markup = group.end, True
        return True

    def _skip_gap(self) -> bool:
        """Drop the blank after markup, but not the next line's indentation."""
        text, position = self._cursor.text, self._cursor.position
        if self._is_near_end() and text[position:].isspace():
            return False
        gap = _GAP.match(text, position)
        self._cursor.position, self._after_markup = gap.end() if gap else position, False
        return True

    def _pass(self, end: int) -> None:
        prose = self._cursor.text[self._cursor.position : end]
        self._prose.add(prose)
        self._pieces.append(ScannedText("prose", prose))
        self._cursor.position = end

    def _hold(self) -> bool:
        self._held = []
        return False

    def _is_near_end(self) -> bool:
        return not self._whole and len(self._cursor.text) - self._cursor.position < LOOKAHEAD

    def _could_become(self, markers: tuple[str, ...]) -> bool:
        if not self._is_near_end():
            return False
        tail = self._cursor.text[self._cursor.position :]
        return any(marker.startswith(tail) for marker in markers)
