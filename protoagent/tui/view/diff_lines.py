"""The lines of a hunk: paired up, coloured, and with their changed words marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby, zip_longest
from typing import TYPE_CHECKING

from rich.syntax import Syntax
from rich.text import Text

from protoagent.tui.view.canvas import Canvas, Line, literal

if TYPE_CHECKING:
    from unidiff.patch import Hunk

LONGEST_COMPARED_LINE = 400
ALIKE = 0.5
"""Lines less alike than this were replaced whole, and marking their words would be noise."""

_WORD = re.compile(r"\w+|\s+|.")
_OPENS_A_STRING = re.compile(r"(?:\A|[:=(,\[]|return)\s*[rfb]*\Z")
_LOOKS = {"+": ("added", "good"), "-": ("removed", "bad")}


@dataclass(eq=False)
class DiffLine:
    mark: str
    text: str
    old: int | None
    new: int | None
    """Its numbers before and after the change."""
    counterpart: str | None = None
    """The line that this one replaces, or is replaced by."""


Pair = tuple[DiffLine | None, DiffLine | None]


def lines_of(hunk: "Hunk", crlf: bool) -> list[DiffLine]:
    lines = [
        DiffLine(
            line.line_type,
            line.value[1:-1] if line.line_type == "\\" else line.value[: -2 if crlf else -1],
            line.source_line_no,
            line.target_line_no,
        )
        for line in hunk
    ]
    for before, after in paired(lines):
        if before and after and (before.mark, after.mark) == ("-", "+"):
            before.counterpart, after.counterpart = after.text, before.text
    return lines


def paired(lines: Sequence[DiffLine]) -> Iterator[Pair]:
    """Each line beside the one that replaces it, or beside itself."""
    for unchanged, run in groupby(lines, key=lambda line: line.mark == " "):
        old, new = list[DiffLine](), list[DiffLine]()
        for line in run:
            # The note on a missing line break belongs to the line above it.
            (new if new or line.mark == "+" else old).append(line)
        yield from zip_longest(old, old if unchanged else new)


@dataclass(frozen=True)
class LinePainter:
    path: str
    digits: int
    dimmed: bool = False

    def unified(self, lines: Sequence[DiffLine], canvas: Canvas) -> Iterator[Line]:
        sides = ([line for line in lines if line.mark != other] for other in "+-")
        code = self._coloured(next(sides), canvas) | self._coloured(next(sides), canvas)
        for line in lines:
            yield from self._rows(line, line.new or line.old, code[line], canvas)

    def side_by_side(self, pairs: Sequence[Pair], canvas: Canvas) -> Iterator[Line]:
        half = canvas.narrowed(canvas.width // 2 + 1)
        old = self._coloured([line for line, _ in pairs if line], canvas)
        new = self._coloured([line for _, line in pairs if line], canvas)
        blank, rule = half.row(Text()), canvas.segments(Text("│", "faint"))
        for before, after in pairs:
            left = self._rows(before, before.old, old[before], half) if before else []
            right = self._rows(after, after.new, new[after], half) if after else []
            yield from ([*a, *rule, *b] for a, b in zip_longest(left, right, fillvalue=blank))

    def _rows(self, line: DiffLine, number: int | None, code: Text, canvas: Canvas) -> list[Line]:
        tint, ink = _LOOKS.get(line.mark, ("", "muted"))
        if self.dimmed or line.mark == "\\":
            code, tint, ink = Text(code.plain, "muted"), "", "muted"
        else:
            code.style = tint
            for start, end in _changed_words(code.plain, line.counterpart):
                code.stylize(f"{tint}.word", start, end)
        place = f"{number or '':>{self.digits}} "
        margin = Text.assemble((place, "muted"), (f"{line.mark} ", ink), style=tint)
        onward = Text.assemble((f"{'↳':>{self.digits + 2}} ", "muted"), style=tint)
        return canvas.beside(margin, canvas.narrowed(self.digits + 3).folded(code), onward)

    def _coloured(self, side: list[DiffLine], canvas: Canvas) -> dict[DiffLine, Text]:
        """One side at a time, since only each alone is valid code."""
        texts = [line.text for line in side]
        # Lines that begin inside a docstring get its opening quotes, or all would swap colours.
        before, quotes, after = "\n".join(texts).partition('"""')
        closing = quotes and after[:1] in "\n" and not _OPENS_A_STRING.search(before[-200:])
        opening = ['"""'] if closing and 1 not in (side[0].old, side[0].new) else []
        code = canvas.coloured([*opening, *texts], Syntax.guess_lexer(self.path))
        return dict(zip(side, code[len(opening) :], strict=True))


def _changed_words(line: str, counterpart: str | None) -> list[tuple[int, int]]:
    if counterpart is None or max(len(line), len(counterpart)) > LONGEST_COMPARED_LINE:
        return []
    words, others = _WORD.findall(line), _WORD.findall(literal(counterpart).plain)
    matcher = SequenceMatcher(None, words, others, autojunk=False)
    if matcher.ratio() < ALIKE:
        return []
    offsets = [0, *accumulate(map(len, words))]
    edits = matcher.get_opcodes()
    return [(offsets[start], offsets[end]) for kind, start, end, *_ in edits if kind != "equal"]
