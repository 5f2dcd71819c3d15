"""A diff as entries. A long hunk is many of them, so only the part in sight is coloured."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from rich.syntax import Syntax
from rich.text import Text

from agents.workspace.diffs import DiffFile, parse_diff
from protoagent.tui.view.canvas import Canvas, Line, literal
from protoagent.tui.view.entry import TranscriptItem

if TYPE_CHECKING:
    from unidiff import Hunk

CHUNK_LINES = 60
LONGEST_COMPARED_LINE = 400
ALIKE = 0.5
"""Lines less alike than this were replaced whole, and marking their words would be noise."""

_WORD = re.compile(r"\w+|\s+|.")
_OPENS_A_STRING = re.compile(r"(?:\A|[:=(,\[]|return)\s*[rfb]*\Z")
_LOOKS = {"+": ("added", "good"), "-": ("removed", "bad")}


def counts(added: int, removed: int) -> Text:
    return Text.assemble((f"+{added}", "good"), " ", (f"-{removed}", "bad"))


@dataclass
class _Line:
    mark: str
    text: str
    number: int | None
    counterpart: str | None = None
    """The line that this one replaces, or is replaced by."""


class FileHead(TranscriptItem):
    def __init__(self, index: int, file: DiffFile) -> None:
        self.path, self.kind = file.path, file.kind
        self.name = f"{file.moved_from} → {file.path}" if file.moved_from else file.path
        lines = [line for hunk in file.hunks for line in hunk if line.line_type != "\\"]
        self.added = sum(hunk.added for hunk in file.hunks)
        self.removed = sum(hunk.removed for hunk in file.hunks)
        # Where only some lines end so, the difference matters, and each \r is shown.
        self.crlf = bool(lines) and all(line.value.endswith("\r\n") for line in lines)
        hunks: tuple[Hunk | None, ...] = file.hunks or (None,)
        self.parts = [DiffPart(self, (index, number), hunk) for number, hunk in enumerate(hunks)]

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        facts = f"  {self.kind}{', CRLF' * self.crlf}  "
        changed = counts(self.added, self.removed)
        title = Text.assemble(literal(self.name, "bold"), (facts, "muted"), changed)
        return canvas.wrapped(title, "raised")


class DiffPart(TranscriptItem):
    """A hunk, or a file that has none: the least that can be left out."""

    spaced = False

    def __init__(self, file: FileHead, key: tuple[int, int], hunk: "Hunk | None") -> None:
        self.file, self.key, self.left_out = file, key, False
        self._title = _header(hunk) if hunk else "no lines to show"
        lines = list(_lines(hunk, file.crlf)) if hunk else []
        digits = len(str(max((line.number or 0 for line in lines), default=0)))
        starts = range(0, len(lines), CHUNK_LINES)
        self.chunks = [
            DiffChunk(self, lines[at : at + CHUNK_LINES], max(digits, 3)) for at in starts
        ]

    def leave_out(self, left_out: bool) -> None:
        self.left_out = left_out
        for entry in (self, *self.chunks):
            entry.touch()

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        state = ("✗ left out  " * self.left_out, "warning")
        yield canvas.row(Text.assemble(state, literal(self._title, "muted")))


class DiffChunk(TranscriptItem):
    spaced = False

    def __init__(self, part: DiffPart, lines: list[_Line], digits: int) -> None:
        self.part, self._lines, self._digits = part, lines, digits

    def belongs_to(self, other: TranscriptItem | None) -> bool:
        return other is self.part

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        inner = canvas.narrowed(self._digits + 3)
        for line, code in zip(self._lines, self._coloured(canvas), strict=True):
            tint, ink = _LOOKS.get(line.mark, ("", "muted"))
            if self.part.left_out or line.mark == "\\":
                code, tint, ink = Text(code.plain, "muted"), "", "muted"
            else:
                code.style = tint
                for start, end in _changed_words(code.plain, line.counterpart):
                    code.stylize(f"{tint}.word", start, end)
            number = f"{line.number or '':>{self._digits}} "
            margin = Text.assemble((number, "muted"), (f"{line.mark} ", ink), style=tint)
            onward = Text.assemble((f"{'↳':>{self._digits + 2}} ", "muted"), style=tint)
            yield from canvas.beside(margin, inner.folded(code), onward)

    def _coloured(self, canvas: Canvas) -> Iterator[Text]:
        """Each side is coloured alone, since only each alone is valid code."""
        language = Syntax.guess_lexer(self.part.file.path)
        old, new = (
            _side([line for line in self._lines if line.mark != other], language, canvas)
            for other in "+-"
        )
        for line in self._lines:
            if line.mark not in _LOOKS:
                next(old)
            yield next(old if line.mark == "-" else new)


class DiffLayout:
    def __init__(self, diff: str) -> None:
        self.files = [FileHead(index, file) for index, file in enumerate(parse_diff(diff))]
        self.parts = [part for file in self.files for part in file.parts]
        self.entries: list[TranscriptItem] = []
        for file in self.files:
            self.entries += [file, *(e for part in file.parts for e in (part, *part.chunks))]


def _header(hunk: "Hunk") -> str:
    """As git writes it, without a length of one."""
    old, new = (
        f"{start},{length}".removesuffix(",1")
        for start, length in (
            (hunk.source_start, hunk.source_length),
            (hunk.target_start, hunk.target_length),
        )
    )
    return f"@@ -{old} +{new} @@"


def _lines(hunk: "Hunk", crlf: bool) -> Iterator[_Line]:
    removed, runs = list[_Line](), []
    for mark, lines in groupby(hunk, key=lambda line: line.line_type):
        text = slice(1, -1) if mark == "\\" else slice(-2 if crlf else -1)
        run = [
            _Line(mark, line.value[text], line.target_line_no or line.source_line_no)
            for line in lines
        ]
        for before, after in zip(removed, run if mark == "+" else (), strict=False):
            before.counterpart, after.counterpart = after.text, before.text
        removed = run if mark == "-" else removed if mark == "\\" else []
        runs.append(run)
    return (line for run in runs for line in run)


def _side(lines: list[_Line], language: str, canvas: Canvas) -> Iterator[Text]:
    """Lines that begin inside a docstring get its opening quotes, or all would swap colours."""
    texts = [line.text for line in lines]
    before, quotes, after = "\n".join(texts).partition('"""')
    closing = quotes and after[:1] in "\n" and not _OPENS_A_STRING.search(before[-200:])
    opening = ['"""'] if closing and lines[0].number != 1 else []
    return iter(canvas.coloured([*opening, *texts], language)[len(opening) :])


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
