"""Cut a very long source text into slices that can be parsed one at a time.

A syntax tree takes about 200 bytes for each token, so that of a generated table of 2 MB would take
400 MB. A slice that begins or ends inside a block gets the lines that open and close the block.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

# Code that people write has about five characters for each token, and stays in one piece.
MOST_TOKENS = 80_000
# Each thread keeps the memory of the largest tree that it has made, so slices are smaller.
_SLICES_IN_MOST = 5

_ATTEMPTS = 4
_CUTS_PER_ATTEMPT = 10
_LONG_QUOTES = ('"""', "'''", "`")
# A line that is no decorator or attribute, then the indentation of one that begins something new.
_ITEM_START = re.compile(
    r"^(?![ \t]*(?:[@)\]]|#\[)).*\n(?=([ \t]*+)[^\s)\]}.#/*])"
    r"(?![ \t]*(?:else|elif|except|finally|catch|while)\b)",
    re.MULTILINE,
)
_CODE_LINE = re.compile(r"([ \t]*+)[^\s#/*]")


class Slice(NamedTuple):
    """`text` has its lines at the numbers that they have in the whole, with blank ones between."""

    text: str
    first_line: int
    end: int


def possible_slices(text: str, start: int) -> Iterator[Slice]:
    """Ever shorter slices from `start`, to be tried until one does not end inside a string."""
    above = text.count("\n", 0, start)
    head = _opening_lines(text, start, above)
    reach = _reach(text, start)
    if reach == len(text):
        yield Slice(head + text[start:], above + 1, reach)
        return
    step = (reach - start) // _ATTEMPTS
    for limit in range(reach, start + step - 1, -step):
        items = _ITEM_START.finditer(text, limit - step, limit)
        outermost_first = sorted(items, key=lambda item: (len(item[1]), -item.end()))
        ends = [item.end() for item in outermost_first[:_CUTS_PER_ATTEMPT]] or [limit]
        slices = (Slice(head + text[start:e] + _closing_lines(text, e), above + 1, e) for e in ends)
        best = next(slices)
        yield next((each for each in chain([best], slices) if _is_balanced(each.text)), best)


def _is_balanced(text: str) -> bool:
    """A quick guess at whether every long string and every brace is closed."""
    in_string = any(text.count(quote) % 2 for quote in _LONG_QUOTES)
    return not in_string and text.count("{") == text.count("}")


def _reach(text: str, start: int) -> int:
    if not start and _after_tokens(text, 0, MOST_TOKENS) == len(text):
        return len(text)
    return _after_tokens(text, start, MOST_TOKENS // _SLICES_IN_MOST)


def _after_tokens(text: str, start: int, count: int) -> int:
    if len(text) - start <= count:
        return len(text)
    tokens = re.compile(rf"(?:\s*+(?:\w++|\S)){{{count}}}+").match(text, start)
    return tokens.end() if tokens else len(text)


def _opening_lines(text: str, start: int, above: int) -> str:
    """The lines above `start`, all blank but those of the blocks that it lies in."""
    depth, kept, blank = _depth_at(text, start), "", 0
    while depth and above:
        end, start, above = start, text.rfind("\n", 0, start - 1) + 1, above - 1
        if (line := _CODE_LINE.match(text, start, end)) and len(line[1]) < depth:
            depth, kept, blank = len(line[1]), text[start:end] + "\n" * blank + kept, 0
        else:
            blank += 1
    return "\n" * (above + blank) + kept


def _closing_lines(text: str, end: int) -> str:
    """The lines with the closing brackets of the blocks that are open at `end`."""
    depth, kept = _depth_at(text, end), ""
    while depth:
        outer = re.compile(rf"^([ \t]{{0,{depth - 1}}})[^\s#/*].*\n?", re.MULTILINE)
        if not (line := outer.search(text, end)):
            break
        depth, end = len(line[1]), line.end()
        kept += line[0] if line[0].lstrip().startswith((")", "]", "}")) else ""
    return kept


def _depth_at(text: str, place: int) -> int:
    line = _CODE_LINE.match(text, place) if text[place - 1 : place] == "\n" else None
    return len(line[1]) if line else 0
