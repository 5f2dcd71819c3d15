"""The review of a change: read the diff, leave parts out, approve or deny."""

from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import Input, Static

from agents.core.actions import ApprovalDecision, RunAction
from protoagent.services.display import plural
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.transcript.entries import check_headline
from protoagent.tui.view.canvas import Canvas, Line, literal, one_line
from protoagent.tui.view.diff import DiffChunk, DiffLayout, DiffPart, FileHead, counts
from protoagent.tui.view.entry import CodeItem, StaticItem, TranscriptItem
from protoagent.tui.view.scroller import Scroller

KEYS = {
    "y": "approve",
    "n": "deny",
    "r": "deny with a reason",
    "a": "approve this and later edits",
    "Tab": "next hunk",
    "Space": "leave out hunk",
    "f": "leave out file",
    "Esc": "cancel the run",
}
REASON_KEYS = {"Enter": "deny, and tell the model why", "Esc": "back"}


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


class Review(Dialog[ApprovalDecision]):
    AUTO_FOCUS = "DiffView"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", priority=True),
        Binding("tab", "hunk(1)"),
        Binding("shift+tab", "hunk(-1)"),
        Binding("right", "file(1)"),
        Binding("left", "file(-1)"),
    ]

    def __init__(self, action: RunAction) -> None:
        self._action, self._diff = action, DiffLayout(action.artifact.content)
        files, parts = self._diff.files, self._diff.parts
        super().__init__(
            f"Review: {plural(len(files), 'file')}, {plural(len(parts), 'hunk')}", KEYS
        )
        failed = (check for check in action.checks if check.outcome == "failed")
        failures = [
            e for c in failed for e in (StaticItem(check_headline(c)), CodeItem(c.output, "text"))
        ]
        self._files = FileList(map(FileRow, files))
        self._view = DiffView([*self._diff.entries, *failures], parts[0], self._files)
        self._reason = Input(placeholder="What should be different?", compact=True)

    def body(self) -> Iterable[Widget]:
        action = self._action
        lines = [literal(f"! {action.caution}", "warning")] if action.caution else []
        lines += map(check_headline, action.checks)
        if lines:
            yield Static(Text("\n").join(lines), id="summary")
        yield Container(self._files, self._view, id="panes")
        yield self._reason

    def on_key(self, key: events.Key) -> None:
        if self._reason.display or not key.is_printable or self.too_early(key):
            return
        match key.key.lower():
            case "y" | "a" as letter:
                self._approve(remember=letter == "a")
            case "n":
                self.answer(ApprovalDecision.deny(self._action))
            case "r":
                self._ask_reason(True)
            case "space":
                self._toggle([self._view.part])
            case "f":
                self._toggle(self._view.part.file.parts)

    def on_click(self, click: events.Click) -> None:
        row = self._files.entry_at(click) if click.widget is self._files else None
        if isinstance(row, FileRow):
            self._view.show(row.file.parts[0])

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.answer(ApprovalDecision.deny(self._action, event.value.strip()))

    def action_back(self) -> None:
        if self._reason.display:
            self._ask_reason(False)
        else:
            self.action_leave()

    def action_hunk(self, step: int) -> None:
        parts = self._diff.parts
        self._view.show(parts[(parts.index(self._view.part) + step) % len(parts)])

    def action_file(self, step: int) -> None:
        files = self._diff.files
        self._view.show(files[(self._view.part.key[0] + step) % len(files)].parts[0])

    def _ask_reason(self, asking: bool) -> None:
        self._reason.display, self.keys = asking, REASON_KEYS if asking else KEYS
        self.set_focus(self._reason if asking else self._view)
        self.show_keys()

    def _toggle(self, parts: list[DiffPart]) -> None:
        left_out = not all(part.left_out for part in parts)
        for part in parts:
            part.leave_out(left_out)
        self._files.entries[parts[0].key[0]].touch()
        self._view.paint()

    def _approve(self, remember: bool) -> None:
        left_out = tuple(part.key for part in self._diff.parts if part.left_out)
        if len(left_out) == len(self._diff.parts):
            self.notify("Everything is left out. Put a part back, or press n to deny.")
        else:
            self.answer(
                ApprovalDecision.approve(self._action, left_out=left_out, remember=remember)
            )
