"""The rows above the composer: what the run has yet to show, and what is queued for after it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual.widgets import Static

from protoagent.services.display import obligation_lines
from protoagent.tui.view.canvas import one_line

if TYPE_CHECKING:
    # The runtime's models would delay the first paint.
    from agents.core.outcome import Obligation

CHECKLIST_ROWS = 4
QUEUED_ROWS = 2
_STYLES = {"met": "good", "unmet": "warning", "open": "", "noted": "muted"}


class Agenda(Static):
    def __init__(self) -> None:
        super().__init__()
        self.queued: list[str] = []
        self._obligations: Sequence[Obligation] = ()

    def show_obligations(self, obligations: Sequence["Obligation"]) -> None:
        self._obligations = obligations
        self._show()

    def queue(self, text: str) -> None:
        self.queued.append(text)
        self._show()

    def take(self, index: int) -> str:
        text = self.queued.pop(index)
        self._show()
        return text

    def _show(self) -> None:
        rows = self._checklist()
        rows += (one_line(f"Queued: {text}", "accent") for text in self.queued[:QUEUED_ROWS])
        if (more := len(self.queued) - QUEUED_ROWS) > 0:
            rows[-1] = Text(f"Queued: {more + 1} more", "accent")
        self.display = bool(rows)
        self.update(Text("\n").join(rows))

    def _checklist(self) -> list[Text]:
        items = [(each, line) for each in self._obligations for line in obligation_lines([each])]
        if [each.kind for each, _ in items] == ["answer"]:
            return []
        rows = [Text(line, _STYLES[each.status]) for each, line in items]
        room = max(CHECKLIST_ROWS, self.screen.size.height // 6)
        if len(rows) <= room:
            return rows
        met = [each.status == "met" for each, _ in items]
        first = min([*met, False].index(False), len(rows) - room + 1)
        return [*rows[first : first + room - 1], Text(f"{sum(met)} of {len(met)} done", "muted")]
