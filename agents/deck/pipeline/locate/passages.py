"""The few lines of a text, or of a long function, that some words are about."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from agents.deck.pipeline.view import outline_of, stems
from context_loom.parsing import language_of, syntax_tree

Lines = tuple[int, int]

SHORT_TEXT = 12
PARAGRAPH = 8
BLOCK = 24


def passage(path: str, text: str, words: str) -> Lines:
    """The paragraph or section that fits best. Where none does, the text's end."""
    lines = text.rstrip("\n").split("\n")
    best = best_line(lines, stems(words) - stems(PurePosixPath(path).name))
    if best is None:
        return (1, len(lines)) if len(lines) <= SHORT_TEXT else _paragraph(lines, len(lines))
    for section in outline_of(path, text).symbols:
        if section.start == best:
            return best, min(section.end, best + BLOCK)
    return _paragraph(lines, best)


def is_prose(path: str) -> bool:
    return language_of(path) in ("markdown", "rst") or PurePosixPath(path).suffix in ("", ".txt")


def best_line(lines: Sequence[str], wanted: frozenset[str]) -> int | None:
    """The number of the line that shares the rarest words, even misspelt, with the wanted ones."""
    words = [stems(line) for line in lines]
    counts = Counter(word for line in words for word in line)
    # A line that has the request's number is more often another setting than the one to change.
    wanted = frozenset(word for word in wanted if not word.isdigit())
    weights = {word: math.log(1 + len(lines) / counts[word]) for word in wanted if word in counts}
    rare = [word for word, count in counts.items() if count == 1]
    for word in (word for word in wanted if len(word) > 4):
        near = set(get_close_matches(word, rare, cutoff=0.85)) - wanted
        weights |= dict.fromkeys(near, math.log(1 + len(lines)))
    scores = [sum(weights.get(word, 0) for word in line) / (len(line) + 8) ** 0.3 for line in words]
    return scores.index(max(scores)) + 1 if any(scores) else None


def _paragraph(lines: Sequence[str], number: int) -> Lines:
    start = end = number
    while start > 1 and lines[start - 2].strip():
        start -= 1
    while end < len(lines) and lines[end].strip():
        end += 1
    if end - start >= PARAGRAPH:
        return max(start, number - 2), min(end, number + 2)
    return start, end


def statement_around(path: str, text: str, number: int, *, widest: bool = False) -> Lines:
    """The statement that holds a line or, with `widest`, the largest such that is still short."""
    tree, line = syntax_tree(path, text), text.split("\n")[number - 1]
    point = (number - 1, len(line) - len(line.lstrip()))
    node = tree.root_node.descendant_for_point_range(point, point) if tree else None
    start = end = number
    while node and node.end_point[0] - node.start_point[0] < BLOCK:
        start, end = node.start_point[0] + 1, node.end_point[0] + 1
        if not widest and re.search("statement|declaration", node.type):
            break
        node = node.parent
    return start, end
