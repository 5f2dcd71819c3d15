"""What the parsers share: a place in a text, and a call as it was written."""

import re
from dataclasses import dataclass
from typing import Any

from agents.frozen import frozen
from agents.patterns import regex

_SPACE = regex(r"\s*")


class Unreadable(ValueError):
    """The text cannot be read without guessing. The message is for the model."""


@frozen
class RawToolCall:
    """A call before its name is tidied and its arguments are decoded."""

    name: str
    arguments: Any = None
    fault: str | None = None


@dataclass
class Cursor:
    text: str
    position: int = 0

    def skip_space(self) -> int:
        if space := _SPACE.match(self.text, self.position):
            self.position = space.end()
        return self.position

    def at_end(self) -> bool:
        return self.skip_space() == len(self.text)

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.skip_space())

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.position = found.end()
        return found

    def take_text(self, literal: str) -> bool:
        if found := self.text.startswith(literal, self.skip_space()):
            self.position += len(literal)
        return found
