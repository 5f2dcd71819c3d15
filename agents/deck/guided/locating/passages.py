"""The few lines of a text, or of a long function, that a request is about."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from agents.deck.guided.project import is_code
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.wording import Wording
from context_loom.parsing import outline, syntax_tree
from context_loom.words import split_words

Lines = tuple[int, int]

SHORT_TEXT = 30
PARAGRAPH = 8
BLOCK = 24


def passages(path: str, text: str, wording: Wording) -> list[Lines]:
    """Each line with a quoted text, else the passage that fits best."""
    lines = text.removesuffix("\n").split("\n")
    for literal in wording.sought:
        hits = [number for number, line in enumerate(lines, 1) if literal in line]
        if hits and not wording.adds:
            return [(number, number) for number in hits]
    sections = () if is_code(path) else outline(path, text).symbols
    if sections and sections[0].kind == "heading" and wording.hints(r"the title\b(?! .*section)"):
        return [(sections[0].start, sections[0].start)]
    is_new_section = wording.adds and wording.hints(r"(?:an?|new)(?: \S+){0,3} section|at the end")
    best = None if is_new_section else best_line(lines, wording, PurePosixPath(path).name)
    if best is None and wording.adds:
        return [_paragraph(lines, max(n for n, line in enumerate(lines, 1) if line.strip()))]
    if best is None:
        if len(lines) > SHORT_TEXT:
            raise Unclear(f"No line of {path} fits the request. Tag the lines, as @{path}:10-20.")
        return [(1, len(lines))]
    for section in sections:
        if section.start == best:
            return [(best, min(section.end, best + BLOCK))]
    return [_paragraph(lines, best)]


def opening(text: str) -> Lines:
    """A source file's first lines, as far as its imports go."""
    lines = text.split("\n")[:BLOCK]
    imports = [
        n for n, line in enumerate(lines, 1) if re.match(r"(?:import|from|use|#include) ", line)
    ]
    return 1, max(imports, default=_paragraph(lines, 1)[1])


def best_line(lines: Sequence[str], wording: Wording, ignored: str = "") -> int | None:
    """The number of the line that shares the rarest words with the request."""
    # A line that has the new number is another setting. A version shares parts with the old one.
    unhelpful = " ".join([ignored, *filter(str.isdigit, wording.new_numbers)])
    wanted = wording.words - set(split_words(unhelpful))
    words = [set(split_words(line)) for line in lines]
    counts = Counter(word for line in words for word in line)
    weights = {word: math.log(1 + len(lines) / counts[word]) for word in wanted if word in counts}
    if wording.hints("typo|(?:mis)?spel"):
        for word in wanted:
            near = get_close_matches(word, [w for w in counts if counts[w] == 1], cutoff=0.8)
            weights |= dict.fromkeys(near, 2 * math.log(1 + len(lines)))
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


def block_around(path: str, text: str, number: int) -> Lines:
    """The largest whole statement around a line that is still short."""
    tree, line = syntax_tree(path, text), text.split("\n")[number - 1]
    point = (number - 1, len(line) - len(line.lstrip()))
    node = tree.root_node.descendant_for_point_range(point, point) if tree else None
    start = end = number
    while node and node.end_point[0] - node.start_point[0] < BLOCK:
        start, end = node.start_point[0] + 1, node.end_point[0] + 1
        node = node.parent
    return start, end
