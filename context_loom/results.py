"""What a Loom answers with. Paths are relative to the project; lines count from 1, inclusive."""

from collections.abc import Callable
from dataclasses import dataclass

from context_loom.parsing import Symbol

Progress = Callable[[int, int], None]
"""Called with the number of files read so far and the number to read."""


@dataclass(frozen=True, slots=True)
class Definition:
    """A symbol and the file that defines it."""

    path: str
    symbol: Symbol


@dataclass(frozen=True)
class Tag:
    """An `@` mention that names something in the project. `text` is as typed, with its `@`."""

    text: str
    path: str
    is_folder: bool = False
    start: int | None = None
    end: int | None = None
    symbol: Symbol | None = None


@dataclass(frozen=True)
class Snippet:
    """Lines shown in a pack, without numbers. `symbol` is the definition they belong to."""

    start: int
    end: int
    text: str
    reason: str
    symbol: Symbol | None = None


@dataclass(frozen=True)
class RankedFile:
    """A likely file. `score` runs from 0 to 1; `snippets` is empty where the budget ran out."""

    path: str
    score: float
    reason: str
    snippets: tuple[Snippet, ...] = ()


@dataclass(frozen=True)
class Pack:
    """The evidence for one request. `text` is what a model reads, and `tokens` is its size."""

    files: tuple[RankedFile, ...] = ()
    tags: tuple[Tag, ...] = ()
    notes: tuple[str, ...] = ()
    text: str = ""
    tokens: int = 0
