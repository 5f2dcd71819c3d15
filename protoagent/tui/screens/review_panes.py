"""The review's two panes: the list of files, and the diff."""

from collections.abc import Iterable

from rich.text import Text
from textual.geometry import Size

from protoagent.tui.view.canvas import Canvas, Line, one_line
from protoagent.tui.view.diff import DiffChunk, DiffPart, FileHead, counts
from protoagent.tui.view.entry import TranscriptItem
from protoagent.tui.view.scroller import Scroller


class FileRow(TranscriptItem):
    spaced = False

    def __init__(self, file: FileHead) -> None:
        self.file = file

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        file = self.file
        out = sum(part.left_out for part in file.parts)
        mark = ("✗ ", "warning") if out == len(file.parts) else ("◐ " if out else "● ", "accent")
        changed, name = counts(file.added, file.removed), one_line(file.path).plain
        room = canvas.width - changed.cell_len - 4
        # Shorten a path at its start, to keep the file's name.
        label = Text(name if len(name) <= room else f"…{name[1 - room :]}")
        label.truncate(room, pad=True)
        yield canvas.row(Text.assemble(mark, label, "  ", changed))


class FileList(Scroller, can_focus=False):
    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.entries)


class DiffView(Scroller):
    """Its cursor is always on a part that is in sight."""

    def __init__(self, entries: Iterable[TranscriptItem], first: DiffPart, files: FileList) -> None:
        super().__init__(entries)
        self.cursor, self._files = first, files

    @property
    def part(self) -> DiffPart:
        assert isinstance(self.cursor, DiffPart)
        return self.cursor

    def paint(self) -> None:
        super().paint()
        entries = (entry.part if isinstance(entry, DiffChunk) else entry for entry in self.in_sight)
        parts = [entry for entry in entries if isinstance(entry, DiffPart)]
        if parts and self.part not in parts:
            self.cursor = parts[0] if self.part.key < parts[0].key else parts[-1]
            super().paint()
        self._files.point_at(self._files.entries[self.part.key[0]])

    def show(self, part: DiffPart) -> None:
        self.cursor = part
        if not {part, *part.chunks} <= set(self.in_sight[1:-1]):
            self.bring_to_top(part if part.key[1] else part.file)
        self.paint()
