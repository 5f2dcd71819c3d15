"""The entries that a run leaves: evidence, answers, output, changes and the closing card."""

from collections import deque
from collections.abc import Iterable, Sequence

from rich.text import Text

from agents.core.events import ContractSet, PackBuilt, RunFinished
from agents.core.outcome import CheckResult, Obligation, Status
from protoagent.services.display import (
    check_line,
    contract_line,
    obligation_lines,
    plural,
    receipt_lines,
)
from protoagent.tui.transcript.basics import MARKS, Tone
from protoagent.tui.transcript.widget import LONGEST_BODY, Fold
from protoagent.tui.view.canvas import Canvas, Line, literal, one_line
from protoagent.tui.view.diff import DiffLayout, counts
from protoagent.tui.view.entry import TranscriptItem
from protoagent.tui.view.markdown import draw_markdown

LONGEST_OUTPUT_LINE = 2_000
CHECK_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad"}
VERDICTS: dict[Status, tuple[str, Tone]] = {
    Status.COMPLETED: ("✓", "good"),
    Status.FAILED: ("✗", "bad"),
    Status.DENIED: ("✗", "bad"),
    Status.INCOMPLETE: ("!", "warning"),
    Status.BLOCKED: ("!", "warning"),
    Status.CANCELLED: ("■", "warning"),
}


def check_headline(check: CheckResult) -> Text:
    tone = CHECK_TONES.get(check.outcome, "warning")
    return one_line(f"{MARKS[tone]} {check_line(check)}", tone)


class Evidence(Fold):
    peek = 3

    def __init__(self, pack: PackBuilt) -> None:
        self._pack = pack

    def headline(self) -> Text:
        files = plural(len({item.path for item in self._pack.items}), "file")
        size = f"  {files} · {plural(self._pack.tokens, 'token')}"
        return Text.assemble(("Evidence", "heading"), (size, "muted"))

    def body(self, canvas: Canvas) -> Iterable[Line]:
        items = self._pack.items
        places = [Text.assemble(one_line(i.path), (f":{i.start}-{i.end}", "muted")) for i in items]
        width = min(max((place.cell_len for place in places), default=0), canvas.width * 3 // 5)
        for place, item in zip(places, items, strict=True):
            place.pad_right(max(width - place.cell_len, 0) + 2)
            line = Text.assemble(place, one_line(item.reason, "muted"))
            yield from canvas.wrapped(line) if self.is_open else [canvas.row(line)]


class Answer(TranscriptItem):
    def __init__(self, text: str = "") -> None:
        self.text = text

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        return canvas.beside(Text("● ", "accent"), draw_markdown(self.text, canvas.narrowed(2)))


class Reasoning(Fold):
    group = "work"
    text = ""

    def headline(self) -> Text:
        words = plural(len(self.text.split()), "word")
        return Text.assemble(("Reasoning", "italic"), f"  {words}", style="muted")

    def body(self, canvas: Canvas) -> Iterable[Line]:
        return draw_markdown(self.text, canvas)

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        return super().draw(canvas) if self.text.strip() else ()


class Output(Fold):
    """What a command prints. Folded, it shows the last lines."""

    def __init__(self, title: Text, peek: int = 6) -> None:
        self.title, self.peek = title, peek
        self._lines = deque([""], maxlen=LONGEST_BODY - 1)
        self._count = 1

    def write(self, text: str) -> None:
        lines = (self._lines.pop() + text).split("\n")
        self._lines.extend(line[:LONGEST_OUTPUT_LINE] for line in lines)
        self._count += len(lines) - 1
        self.touch()

    def end(self, title: Text) -> None:
        self.title = title
        self.touch()

    def headline(self) -> Text:
        return self.title

    def body(self, canvas: Canvas) -> Iterable[Line]:
        return self._last(LONGEST_BODY, canvas)

    def folded_body(self, canvas: Canvas) -> Iterable[Line]:
        return self._last(self.peek, canvas) if self.peek else ()

    def _last(self, limit: int, canvas: Canvas) -> list[Line]:
        lines, rows = list(self._lines), list[Line]()
        earlier = self._count - len(lines)
        if not lines[-1]:
            lines.pop()
        while lines and len(rows) < limit - 1:
            line = literal(lines.pop().removesuffix("\r"), "muted")
            rows[:0] = canvas.folded(line) if self.is_open else [canvas.row(line)]
        if earlier := earlier + len(lines):
            rows.insert(0, canvas.row(Text(f"… {plural(earlier, 'earlier line')}", "muted")))
        return rows


class Changes(Fold):
    def __init__(self, title: Text, diff: str, peek: int = 0) -> None:
        self._title, self._layout, self.peek = title, DiffLayout(diff), peek

    def headline(self) -> Text:
        files = self._layout.files
        what = files[0].name if len(files) == 1 else plural(len(files), "file")
        total = counts(sum(f.added for f in files), sum(f.removed for f in files))
        return Text.assemble(self._title, "  ", one_line(what), " ", total)

    def body(self, canvas: Canvas) -> Iterable[Line]:
        single = len(self._layout.files) == 1
        for entry in self._layout.entries[single:]:
            yield from entry.draw(canvas)


class Obligations(TranscriptItem):
    """What the run has to show, ticked off as it goes."""

    spaced = False

    def __init__(self, obligations: Sequence[Obligation]) -> None:
        self.obligations = obligations

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        for line in obligation_lines(self.obligations):
            yield from canvas.wrapped(literal(line, "muted"))


class ClosingCard(TranscriptItem):
    """The contract's verdict and the receipt. Only a completed run gets a tick."""

    def __init__(self, finished: RunFinished, contract: ContractSet | None) -> None:
        self._finished, self._contract = finished, contract

    def draw(self, canvas: Canvas) -> Iterable[Line]:
        mark, tone = VERDICTS[self._finished.status]
        verdict, *facts, spend = receipt_lines(self._finished)
        headline = Text(f"{mark} {verdict}", tone)
        headline.stylize("bold", 0, len(self._finished.status) + 2)
        terms = [literal(contract_line(self._contract), "muted")] if self._contract else []
        text = Text("\n").join([headline, *map(literal, facts), *terms, Text(spend, "muted")])
        text.highlight_regex(r"(?m)(?P<good>\+\d+) (?P<bad>-\d+)\)$")
        text.highlight_regex(r"(?m)^(?:(?P<good>Check passed)|(?P<bad>Check FAILED))")
        text.highlight_regex(r"(?m)^Checks: (?P<warning>not tested)$")
        bar = Text("┃ ", tone)
        return canvas.beside(bar, canvas.narrowed(2).wrapped(text), bar)
