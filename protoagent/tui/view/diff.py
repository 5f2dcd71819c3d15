"""A diff as entries. A long hunk is many of them, so only the part in sight is coloured."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from agents.workspace.diffs import DiffFile, parse_diff
from protoagent.tui.view.canvas import Canvas, Line, literal
from protoagent.tui.view.diff_lines import DiffLine, LinePainter, Pair, lines_of, paired
from protoagent.tui.view.entry import TranscriptItem

if TYPE_CHECKING:
    from unidiff.patch import Hunk

CHUNK_LINES = 60
MORE_CONTEXT = 10
SIDE_BY_SIDE_CELLS = 135
"""What a terminal of 140 columns leaves inside a dialog."""


def counts(added: int, removed: int) -> Text:
    return Text.assemble((f"+{added}", "good"), " ", (f"-{removed}", "bad"))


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

    def add_context(self, after: bytes) -> None:
        """Show more of the file around each hunk, and no line twice."""
        texts = after.decode(errors="replace").removesuffix("\n").split("\n")
        texts = [text.removesuffix("\r" * self.crlf) for text in texts]
        shown = {line.new for part in self.parts for line in part.lines}

        def beyond(edge: DiffLine, step: int) -> Iterator[DiffLine]:
            for distance in range(step, step * (MORE_CONTEXT + 1), step):
                old, new = (edge.old or 0) + distance, (edge.new or 0) + distance
                if edge.mark != " " or new in shown or not 1 <= new <= len(texts):
                    return
                shown.add(new)
                yield DiffLine(" ", texts[new - 1], old, new)

        for part in self.parts:
            if lines := part.lines:
                part.show([*list(beyond(lines[0], -1))[::-1], *lines, *beyond(lines[-1], 1)])


class DiffPart(TranscriptItem):
    """A hunk, or a file that has none: the least that can be left out."""

    spaced = False

    def __init__(self, file: FileHead, key: tuple[int, int], hunk: "Hunk | None") -> None:
        self.file, self.key, self.left_out, self.comment = file, key, False, ""
        self.show(lines_of(hunk, file.crlf) if hunk else [])

    def show(self, lines: list[DiffLine]) -> None:
        self.lines, pairs = lines, list(paired(lines))
        self._digits = len(str(max((max(n.old or 0, n.new or 0) for n in lines), default=0)))
        cuts = (slice(at, at + CHUNK_LINES) for at in range(0, len(lines), CHUNK_LINES))
        self.chunks = [DiffChunk(self, lines[cut], pairs[cut]) for cut in cuts]
        self.touch()

    @property
    def painter(self) -> LinePainter:
        return LinePainter(self.file.path, max(self._digits, 3), self.left_out)

    @property
    def first_changed_line(self) -> int:
        number = 1
        for line in self.lines:
            if line.mark != " ":
                break
            number = (line.new or 0) + 1
        return number

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for the same change, wherever other edits move it."""
        return self.file.path, *(line.mark + line.text for line in self.lines if line.mark != " ")

    def leave_out(self, left_out: bool) -> None:
        self.left_out = left_out
        for entry in (self, *self.chunks):
            entry.touch()

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        numbers = [line.new for line in self.lines if line.new]
        title = "all lines" if self.lines else "no lines to show"
        title = f"lines {numbers[0]}-{numbers[-1]}" if numbers else title
        state = ("✗ left out  " * self.left_out, "warning")
        yield canvas.row(Text.assemble(state, (title, "muted")))
        if self.comment:
            yield from canvas.wrapped(literal(f"Your comment: {self.comment}", "warning"))


class DiffChunk(TranscriptItem):
    spaced = False

    def __init__(self, part: DiffPart, lines: Sequence[DiffLine], pairs: Sequence[Pair]) -> None:
        self.part, self._lines, self._pairs = part, lines, pairs

    def belongs_to(self, other: TranscriptItem | None) -> bool:
        return other is self.part

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        if canvas.width >= SIDE_BY_SIDE_CELLS and self.part.file.kind in ("modified", "moved"):
            return self.part.painter.side_by_side(self._pairs, canvas)
        return self.part.painter.unified(self._lines, canvas)


class DiffLayout:
    def __init__(self, diff: str) -> None:
        self.files = [FileHead(index, file) for index, file in enumerate(parse_diff(diff))]
        self.parts = [part for file in self.files for part in file.parts]

    @property
    def entries(self) -> list[TranscriptItem]:
        entries: list[TranscriptItem] = []
        for file in self.files:
            entries += [file, *(e for part in file.parts for e in (part, *part.chunks))]
        return entries

    def brief(self, canvas: Canvas) -> Iterator[list[Line]]:
        """For each hunk, its changed lines and those next to them that are not blank."""
        for part in self.parts:
            file, lines = part.file, part.lines[:CHUNK_LINES]
            is_named = not part.key[1] and (len(self.files) > 1 or file.kind != "modified")
            changed = {at for at, line in enumerate(lines) if line.mark != " "}
            near = [
                line
                for at, line in enumerate(lines)
                if at in changed or (line.text.strip() and changed & {at - 1, at + 1})
            ]
            yield [*(file.draw(canvas) if is_named else ()), *part.painter.unified(near, canvas)]
