"""A command's output as it would stand on a terminal, cut to a size that can be kept."""

import re

from agents.patterns import regex

_TO_LINE_START = regex(r"\x1b\[[01]?G")
_TERMINAL_CODE = regex(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~] | \][^\x07\x1b\n]*(?:\x07|\x1b\\) | [ -/]*[0-~])", re.VERBOSE
)


class KeptOutput:
    """Up to `limit` characters from the start, and as many from the end."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.characters = 0
        self._head = self._tail = ""

    def add(self, text: str) -> bool:
        """False once the start is full, and only the end is kept."""
        self.characters += len(text)
        if len(self._head) < self._limit:
            self._head += text
            return True
        self._tail = (self._tail + text)[-self._limit :]
        return False

    @property
    def text(self) -> str:
        whole = len(self._head) + len(self._tail) == self.characters
        return as_shown(self._head + ("" if whole else "\n[… output left out …]\n") + self._tail)


def as_shown(text: str) -> str:
    """Without terminal codes, and with only the last frame of a line that was drawn over."""
    text = _TERMINAL_CODE.sub("", _TO_LINE_START.sub("\r", text))
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
