"""Cut a file into chunks: the runs of lines that are scored and shown as one."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from context_loom.parsing import Symbol

MAX_CHUNK_LINES = 50

# A chunk's number is stored as one character, and those from U+D800 (55,296) on cannot be.
_MOST_BY_DEFINITION, _MOST_BY_LENGTH = 50_000, 5_000
_COMMENT_STARTS = ("#", "//", "/*", "*")


class Chunk(NamedTuple):
    """`owner` is the place, among the file's symbols, of the one that the lines belong to."""

    start: int
    end: int
    owner: int | None


def cut(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Chunk]:
    """A chunk for each definition and each stretch between; long ones are split evenly."""
    chunks = _by_definition(lines, symbols)
    yield from islice(chunks, _MOST_BY_DEFINITION)
    if rest := next(chunks, None):
        size = max(MAX_CHUNK_LINES, len(lines) // _MOST_BY_LENGTH)
        for start in range(rest.start, len(lines) + 1, size):
            yield Chunk(start, min(start + size - 1, len(lines)), None)


def _by_definition(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Chunk]:
    position = 0
    for owner, run in groupby(_owners(lines, symbols)):
        length = sum(1 for _ in run)
        numbers = range(position + 1, position + length + 1)
        filled = array("I", (n for n in numbers if lines[n - 1].strip()))
        position += length
        pieces = -(-len(filled) // MAX_CHUNK_LINES)
        for piece in range(pieces):
            first, stop = len(filled) * piece // pieces, len(filled) * (piece + 1) // pieces
            yield Chunk(filled[first], filled[stop - 1], owner)


def _owners(lines: Sequence[str], symbols: Sequence[Symbol]) -> list[int | None]:
    """Each line's innermost symbol. A short function keeps what is nested in it."""
    owners: list[int | None] = [None] * len(lines)
    taken_until = 0
    for place, symbol in enumerate(symbols):
        if symbol.kind == "field" or symbol.end <= taken_until:
            continue
        first, end = symbol.start - 1, min(symbol.end, len(lines))
        if symbol.kind != "heading":
            while first > taken_until and lines[first - 1].lstrip().startswith(_COMMENT_STARTS):
                first -= 1
        owners[first:end] = [place] * (end - first)
        if symbol.kind in ("function", "method") and end - symbol.start < MAX_CHUNK_LINES:
            taken_until = end
    return owners
