"""Carry lines from a model's indentation over to the file's."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from agents.patterns import regex

_INDENT = regex(r"^[ \t]*(?=[^\s*])", re.MULTILINE)
_TAB = 4


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


class Reindenter:
    """Learns from `pairs`: the same line's indentation as the model wrote it and as in the file."""

    def __init__(self, pairs: Sequence[tuple[str, str]], written: str, file: str) -> None:
        self._known = dict(reversed(pairs))
        self._step, self._unit = _step(written) or _TAB, _unit(file) or _unit(written)
        tabs = "\t" in self._unit + "".join(_INDENT.findall(written))
        knows_the_style = any(indent and indent == real for indent, real in pairs)
        if not tabs and (knows_the_style or {self._step, len(self._unit)} != {2, 4}):
            # A deeper line may be aligned and not nested, so it is only shifted.
            self._step, self._unit = 1, " "
        self._unit = self._unit or "\t"

    def __call__(self, indent: str) -> str:
        if indent in self._known or not self._known:
            return self._known.get(indent, indent)
        shallower = [known for known in self._known if _width(known) <= _width(indent)]
        anchor = max(shallower, key=_width) if shallower else min(self._known, key=_width)
        levels, spaces = divmod(_width(indent) - _width(anchor), self._step)
        base = self._known[anchor]
        if levels < 0:
            base = base[: max(len(base) + levels * len(self._unit), 0)]
        return base + self._unit * levels + " " * spaces


def _width(indent: str) -> int:
    return len(indent.expandtabs(_TAB))


def _step(text: str) -> int:
    """The commonest increase of indentation from one line to the next; 0 if there is none."""
    widths = [_width(indent) for indent in _INDENT.findall(text)]
    steps = Counter(b - a for a, b in pairwise(widths) if b > a)
    return max(sorted(steps), key=steps.__getitem__, default=0)


def _unit(text: str) -> str:
    firsts = Counter(indent[:1] for indent in _INDENT.findall(text))
    return "\t" if firsts["\t"] > firsts[" "] else " " * _step(text)
