"""Which line of a reply is the new version of which old line."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from agents.workspace.alignment import Block, differences

ALIKE = 0.6
MOST_PAIRS = 2_500
KEY = re.compile(r"""\s*["']?([\w.-]+)["']?\s*[=:]""")


def paired(old: Sequence[str], new: Sequence[str]) -> Iterator[Block]:
    """The blocks that differ, where a line and its new version make a block of their own."""
    for start, end, new_start, new_end in differences(old, new):
        is_small = (end - start) * (new_end - new_start) <= MOST_PAIRS
        for index in range(start, end) if is_small else ():
            scores = [_likeness(old[index], line) for line in new[new_start:new_end]]
            if (score := max(scores, default=0)) < ALIKE:
                continue
            best = new_start + scores.index(score)
            if any(_likeness(rival, new[best]) > score for rival in old[index + 1 : end]):
                continue
            if start < index or new_start < best:
                yield Block(start, index, new_start, best)
            yield Block(index, index + 1, best, best + 1)
            start, new_start = index + 1, best + 1
        if start < end or new_start < new_end:
            yield Block(start, end, new_start, new_end)


def alike(old: str, new: str) -> bool:
    return _likeness(old, new) >= ALIKE


def _likeness(old: str, new: str) -> float:
    keys = KEY.match(old), KEY.match(new)
    if keys[0] and keys[1]:
        return 1.0 if keys[0][1] == keys[1][1] else min(_ratio(keys[0][1], keys[1][1]) - 0.2, 0.9)
    return _ratio(old.strip(), new.strip())


def _ratio(old: str, new: str) -> float:
    return SequenceMatcher(None, old[:500], new[:500], autojunk=False).ratio()
