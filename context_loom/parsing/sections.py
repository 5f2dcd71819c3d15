"""The headings of documents and the tables of configuration files."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from context_loom.parsing.structure import Outline, Symbol

_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HASH_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_RULE = re.compile(r"([=\-~^\"'`#*+.:_])\1+")
_TABLE = re.compile(r"\[\[?([^\[\],=]+)\]\]?\s*(?:[#;].*)?")


class _Start(NamedTuple):
    line: int
    level: int
    name: str
    signature: str


def section_outline(language: str, text: str) -> Outline:
    """Each section runs to the last line of text before the next one of its level or above."""
    kind, find = SECTION_FINDERS[language]
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").split("\n")]
    symbols = []
    following: list[_Start] = []
    for start in reversed(list(find(lines))):
        while following and following[-1].level > start.level:
            following.pop()
        end = following[-1].line - 1 if following else len(lines)
        while not lines[end - 1]:
            end -= 1
        symbols.append(Symbol(start.name, start.name, kind, start.line, end, start.signature))
        following.append(start)
    return Outline(tuple(reversed(symbols)))


def _markdown(lines: list[str]) -> Iterator[_Start]:
    # Front matter is skipped like a fenced block.
    fence = "---" if lines[0] == "---" and "---" in lines[1:] else ""
    paragraph: list[str] = []
    for number, line in enumerate(lines, 1):
        if fence:
            if number > 1 and line.strip().startswith(fence) and not line.strip(" " + fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HASH_HEADING.match(line):
            bare = heading[2].rstrip("#")
            name = bare.rstrip() if bare.endswith(" ") else heading[2]
            yield _Start(number, len(heading[1]), name, line)
        elif len(paragraph) == 1 and _RULE.fullmatch(line) and line[0] in "=-":
            yield _Start(number - 1, 1 + (line[0] == "-"), paragraph[0], paragraph[0])
        elif line:
            paragraph.append(line.strip())
            continue
        paragraph = []


def _rst(lines: list[str]) -> Iterator[_Start]:
    levels: dict[tuple[str, bool], int] = {}
    rows = zip(["", *lines], lines, lines[1:], strict=False)
    for number, (above, line, below) in enumerate(rows, 1):
        title = line.strip()
        underlined = _RULE.fullmatch(below) and len(below) >= min(len(title), 4)
        if title and underlined and above in ("", below) and not _RULE.fullmatch(title):
            level = levels.setdefault((below[0], bool(above)), len(levels))
            yield _Start(number - bool(above), level, title, title)


def _tables(lines: list[str]) -> Iterator[_Start]:
    in_string = False
    for number, line in enumerate(lines, 1):
        if not in_string and (table := _TABLE.fullmatch(line)):
            yield _Start(number, 1, table[1].strip(), line)
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1


SECTION_FINDERS: dict[str, tuple[str, Callable[[list[str]], Iterator[_Start]]]] = {
    "markdown": ("heading", _markdown),
    "rst": ("heading", _rst),
    "toml": ("table", _tables),
    "ini": ("table", _tables),
}
