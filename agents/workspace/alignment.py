"""Where two sequences differ, and how two sets of differences combine."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

# difflib reads best, but is quadratic when differences are many, and blind to very common lines.
_LONGEST_FOR_DIFFLIB = 4_000
_LARGE_BLOCK = 20


class Block(NamedTuple):
    """`old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def split_lines(data: bytes) -> list[bytes]:
    """The lines with their endings. As in git, only a line feed ends a line."""
    *ended, last = data.split(b"\n")
    return [line + b"\n" for line in ended] + ([last] if last else [])


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Block]:
    """The blocks that differ, in order. No two of them touch."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    blocks: list[Block] = []
    for block in _unequal(old[head : len(old) - tail], new[head : len(new) - tail]):
        start, end, new_start, new_end = (head + index for index in block)
        if blocks and blocks[-1].end == start:
            start, _, new_start, _ = blocks.pop()
        blocks.append(Block(start, end, new_start, new_end))
    return blocks


def patched(old: list[bytes], new: list[bytes], blocks: Iterable[Block]) -> bytes:
    """The old lines, with only these blocks taken from the new ones."""
    return _spliced(old, ((b.start, b.end, b"".join(new[b.new_start : b.new_end])) for b in blocks))


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes to `base`, or None where they overlap or adjoin."""
    lines = split_lines(base)
    edits = sorted(
        {
            (block.start, block.end, b"".join(side[block.new_start : block.new_end]))
            for side in (split_lines(ours), split_lines(theirs))
            for block in differences(lines, side)
        }
    )
    if any(first[1] >= second[0] for first, second in pairwise(edits)):
        return None
    return _spliced(lines, edits)


def _spliced(lines: list[bytes], edits: Iterable[tuple[int, int, bytes]]) -> bytes:
    parts, done = [], 0
    for start, end, replacement in edits:
        parts += [*lines[done:start], replacement]
        done = end
    return b"".join(parts + lines[done:])


def _shared(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    unequal = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))


def _unequal(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Block]:
    rough = [Block(0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _LONGEST_FOR_DIFFLIB:
        steps = SequenceMatcher(None, old, new).get_opcodes()
        rough = [Block(*span) for tag, *span in steps if tag != "equal"]
    for block in rough:
        large = min(block.end - block.start, block.new_end - block.new_start) > _LARGE_BLOCK
        yield from _fewest_edits(old, new, block) if large else [block]


def _fewest_edits(old: Sequence[Hashable], new: Sequence[Hashable], within: Block) -> list[Block]:
    from rapidfuzz.distance import Levenshtein

    start, end, new_start, new_end = within
    # rapidfuzz compares hashes, which only small numbers are sure to keep apart.
    numbers: dict[Hashable, int] = {}
    a, b = (
        [numbers.setdefault(item, len(numbers)) for item in side]
        for side in (old[start:end], new[new_start:new_end])
    )
    return [
        Block(
            start + s.src_start, start + s.src_end, new_start + s.dest_start, new_start + s.dest_end
        )
        for s in Levenshtein.opcodes(a, b, score_hint=64)
        if s.tag != "equal"
    ]
