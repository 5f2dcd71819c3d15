"""The review of a change: read the diff, shape it, approve or deny."""

from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget
from textual.widgets import Input, Static

from agents.core.actions import ApprovalDecision, HunkComment, RunAction
from agents.core.outcome import CheckResult
from protoagent.services.display import check_line, plural
from protoagent.services.story.step import CHECK_STATES, MARKS
from protoagent.tui.editor import edit
from protoagent.tui.screens.dialog import Dialog
from protoagent.tui.screens.review_panes import DiffView, FileList, FileRow
from protoagent.tui.view.canvas import literal, one_line
from protoagent.tui.view.diff import DiffLayout, DiffPart
from protoagent.tui.view.entry import CodeItem, StaticItem

HunkMarks = dict[tuple[str, ...], tuple[bool, str]]
"""Whether a hunk is left out, and its comment, by the hunk's identity."""

REASON_KEYS = {"Enter": "deny, and tell the model why", "Esc": "back"}
COMMENT_KEYS = {"Enter": "keep the comment; an empty one removes it", "Esc": "back"}


class Review(Dialog[ApprovalDecision]):
    AUTO_FOCUS = "DiffView"
    # Beside the diff, the list of files must leave room for both of its sides.
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (180, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", priority=True),
        Binding("tab", "hunk(1)"),
        Binding("shift+tab", "hunk(-1)"),
        Binding("right", "file(1)"),
        Binding("left", "file(-1)"),
    ]

    def __init__(self, action: RunAction, request: str = "", marks: HunkMarks | None = None):
        """`marks` come from the review in which the user edited this change."""
        self._action, self._request = action, request
        self._diff = DiffLayout(action.artifact.content)
        files, parts = self._diff.files, self._diff.parts
        for part in parts if marks else ():
            part.left_out, part.comment = (marks or {}).get(part.identity, (False, ""))
        super().__init__(
            f"Review: {plural(len(files), 'file')}, {plural(len(parts), 'hunk')}", self._keys()
        )
        failed = (check for check in action.checks if check.outcome == "failed")
        self._failures = [
            e for c in failed for e in (StaticItem(_check_line(c)), CodeItem(c.output, "text"))
        ]
        self._files = FileList(map(FileRow, files))
        self._files.display = len(files) > 1
        self._view = DiffView([*self._diff.entries, *self._failures], parts[0], self._files)
        self._input = Input(compact=True)
        self._commenting: DiffPart | None = None

    @property
    def marks(self) -> HunkMarks:
        return {part.identity: (part.left_out, part.comment) for part in self._diff.parts}

    def body(self) -> Iterable[Widget]:
        action = self._action
        if self._request:
            request = literal(" ".join(self._request[:1_000].split()), "bold")
            yield Static(Text.assemble(("❯ ", "heading"), request), id="request")
        lines = [literal(f"! {action.caution}", "warning")] if action.caution else []
        lines += map(_check_line, action.checks)
        if lines:
            yield Static(Text("\n").join(lines), id="summary")
        yield Container(self._files, self._view, id="panes")
        yield self._input

    def on_key(self, key: events.Key) -> None:
        if self._input.display or not key.is_printable or self.too_early(key):
            return
        part = self._view.part
        match key.key.lower():
            case "y" | "a" as letter:
                self._approve(remember=letter == "a")
            case "n":
                self.answer(ApprovalDecision.deny(self._action))
            case "r":
                self._ask(None, "What should be different?")
            case "c":
                self._ask(part, "What should be different in this hunk?")
            case "s" if self._comments:
                self.answer(ApprovalDecision.comment(self._action, self._comments))
            case "e":
                self._edit(part)
            case "m":
                self._show_more(part)
            case "space":
                self._toggle([part])
            case "f":
                self._toggle(part.file.parts)

    def on_click(self, click: events.Click) -> None:
        row = self._files.entry_at(click) if click.widget is self._files else None
        if isinstance(row, FileRow):
            self._view.show(row.file.parts[0])

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if part := self._commenting:
            part.comment = event.value.strip()
            part.touch()
            self.action_back()
            self._view.show(part)
        else:
            self.answer(ApprovalDecision.comment(self._action, self._comments, event.value.strip()))

    def action_back(self) -> None:
        if not self._input.display:
            self.action_leave()
            return
        self._input.display, self.keys = False, self._keys()
        self.set_focus(self._view)
        self.show_keys()

    def action_hunk(self, step: int) -> None:
        parts = self._diff.parts
        self._view.show(parts[(parts.index(self._view.part) + step) % len(parts)])

    def action_file(self, step: int) -> None:
        files = self._diff.files
        self._view.show(files[(self._view.part.key[0] + step) % len(files)].parts[0])

    @property
    def _comments(self) -> list[HunkComment]:
        commented = (part for part in self._diff.parts if part.comment)
        return [HunkComment(file=p.key[0], hunk=p.key[1], text=p.comment) for p in commented]

    def _keys(self) -> dict[str, str]:
        keys = {
            "y": "approve",
            "n": "deny",
            "r": "deny with reason",
            "a": "approve later edits too",
        }
        if self._comments:
            keys = {"s": f"send {plural(len(self._comments), 'comment')}", "n": "deny"}
        keys |= {"e": "edit", "c": "comment", "m": "more lines"}
        if len(self._diff.parts) > 1:
            keys |= {"Tab": "next", "Space": "leave out"}
        if len(self._diff.files) > 1:
            keys["f"] = "whole file"
        return keys | {"Esc": "stop"}

    def _ask(self, commenting: DiffPart | None, question: str) -> None:
        self._commenting, self.keys = commenting, COMMENT_KEYS if commenting else REASON_KEYS
        self._input.value = commenting.comment if commenting else ""
        self._input.placeholder, self._input.display = question, True
        self.set_focus(self._input)
        self.show_keys()

    def _proposed(self, part: DiffPart) -> bytes | None:
        return next((c.after for c in self._action.changes if c.path == part.file.path), None)

    def _edit(self, part: DiffPart) -> None:
        if (proposed := self._proposed(part)) is None:
            self.notify("This file is being deleted, so there is nothing to edit.")
            return
        edited = edit(self.app, proposed, part.file.path, part.first_changed_line)
        if edited == proposed:
            self.notify("You saved no change.")
        elif edited is not None:
            self.answer(ApprovalDecision.edit(self._action, {part.file.path: edited}))

    def _show_more(self, part: DiffPart) -> None:
        part.file.add_context(self._proposed(part) or b"")
        self._view.entries = [*self._diff.entries, *self._failures]
        self._view.bring_to_top(part if part.key[1] else part.file)

    def _toggle(self, parts: list[DiffPart]) -> None:
        left_out = not all(part.left_out for part in parts)
        for part in parts:
            part.leave_out(left_out)
        self._files.entries[parts[0].key[0]].touch()
        self._view.paint()

    def _approve(self, remember: bool) -> None:
        left_out = tuple(part.key for part in self._diff.parts if part.left_out)
        if self._comments:
            self.notify("Approving would drop your comments. Press s to send them.")
        elif len(left_out) == len(self._diff.parts):
            self.notify("Everything is left out. Put a part back, or press n to deny.")
        else:
            self.answer(
                ApprovalDecision.approve(self._action, left_out=left_out, remember=remember)
            )


def _check_line(check: CheckResult) -> Text:
    state = CHECK_STATES.get(check.outcome, "warning")
    return one_line(f"{MARKS[state]} {check_line(check)}", state)
