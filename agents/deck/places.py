"""The entries of Coder's `files`: `path`, `path:10-40` and `path::symbol`."""

import re

from agents.frozen import frozen
from agents.patterns import regex
from context_loom import Definition

_ENTRY = regex(r"@?(.+?)(?:::(.+)|:(\d{1,9})(?:-(\d{1,9}))?)?", re.DOTALL)


@frozen
class Place:
    """A file, some lines of it, or a symbol in it."""

    path: str
    symbol: str | None = None
    lines: tuple[int, int] | None = None

    @classmethod
    def parse(cls, entry: str) -> "Place":
        match = _ENTRY.fullmatch(entry)
        path, symbol, first, last = match.groups() if match else (entry, None, None, None)
        return cls(path, symbol, (int(first), int(last or first)) if first else None)

    @classmethod
    def of(cls, definition: Definition) -> "Place":
        return cls(definition.path, definition.symbol.qualified)

    @property
    def name(self) -> str:
        """The symbol's own name, without those around it."""
        return (self.symbol or "").rpartition(".")[2]

    def __str__(self) -> str:
        if self.lines:
            return f"{self.path}:{self.lines[0]}-{self.lines[1]}"
        return f"{self.path}::{self.symbol}" if self.symbol else self.path
