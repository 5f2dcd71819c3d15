"""Cut a file into chunks: the runs of lines that are scored and shown as one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from context_loom.parsing import Symbol

MAX_CHUNK_LINES = 50

_COMMENT_STARTS = ("#", "//", "/*", "*")


class Chunk(NamedTuple):
    """`owner` is the place, among the file's symbols, of the one that the lines belong to."""

    start: int
    end: int
    owner: int | None


def cut(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Chunk]:
    """A chunk for each definition and each stretch between; long ones are split evenly."""
    position = 0
    for owner, run in groupby(_owners(lines, symbols)):
        length = len(list(run))
        filled = [n + 1 for n in range(position, position + length) if lines[n].strip()]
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
