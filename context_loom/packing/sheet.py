"""The page that a pack is written on. It refuses whatever would take it over its budget."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from context_loom.packing.excerpts import Excerpt
from context_loom.results import Snippet
from context_loom.sources import read_text, split_lines
from context_loom.tokens import estimate_tokens


@dataclass
class _Section:
    remarks: list[str] = field(default_factory=list)
    blocks: dict[Snippet, str] = field(default_factory=dict)


class Sheet:
    """Notes come first, then a section for each file, then the closing lines."""

    def __init__(self, root: Path, budget: int) -> None:
        self.room = budget
        self._root = root
        self._notes: list[str] = []
        self._sections: dict[str, _Section] = {}
        self._closing: list[str] = []
        self._lines: dict[str, list[str]] = {}

    def lines(self, path: str) -> list[str]:
        """A file's lines, read once."""
        if path not in self._lines:
            text = read_text(self._root / path)
            self._lines[path] = split_lines(text) if text else []
        return self._lines[path]

    def size(self, excerpt: Excerpt) -> int:
        """Roughly the tokens that the excerpt takes on an empty page."""
        lines = self.lines(excerpt.path)[excerpt.start - 1 : excerpt.end]
        return estimate_tokens(excerpt.path + "".join(lines)) + len(lines)

    def cost(self, excerpt: Excerpt) -> int:
        """The tokens that showing the excerpt would add."""
        blocks = self._blocks(excerpt).values()
        return estimate_tokens(self._heading(excerpt.path) + "".join(blocks))

    def show(self, excerpt: Excerpt, limit: int) -> bool:
        """Add the lines that are not on the page yet, if they take at most `limit` tokens."""
        if not self._spend(self.cost(excerpt), limit):
            return False
        blocks = self._blocks(excerpt)
        self._sections.setdefault(excerpt.path, _Section()).blocks |= blocks
        return True

    def note(self, text: str) -> None:
        """Add a line to the top, if it fits."""
        if self._spend(estimate_tokens(f"{text}\n"), self.room):
            self._notes.append(f"{text}\n")

    def remark(self, path: str, label: str, items: Iterable[str], limit: int) -> None:
        """Under a file's heading, list as many items as `limit` tokens allow."""
        heading = estimate_tokens(self._heading(path))
        line = _listing(label, items, min(limit, self.room) - heading)
        if line and self._spend(heading + estimate_tokens(line), limit):
            self._sections.setdefault(path, _Section()).remarks.append(line)

    def close_with(self, label: str, items: Iterable[str], limit: int) -> None:
        """At the end, list as many items as `limit` tokens allow."""
        line = _listing(f"\n{label}", items, min(limit, self.room))
        if line and self._spend(estimate_tokens(line), limit):
            self._closing.append(line)

    def snippets(self, path: str) -> tuple[Snippet, ...]:
        """What is shown of a file, in line order."""
        blocks = self._sections[path].blocks if path in self._sections else {}
        return tuple(sorted(blocks, key=lambda snippet: snippet.start))

    def render(self, order: Iterable[str]) -> str:
        """The page, with the paths of `order` first."""
        parts = list(self._notes)
        for path in dict.fromkeys((*order, *self._sections)):
            if section := self._sections.get(path):
                blocks = (section.blocks[snippet] for snippet in self.snippets(path))
                parts += [f"\n## {path}\n", *section.remarks, *blocks]
        return "".join(parts + self._closing).lstrip("\n")

    def _spend(self, tokens: int, limit: int) -> bool:
        affordable = tokens <= min(limit, self.room)
        self.room -= tokens * affordable
        return affordable

    def _heading(self, path: str) -> str:
        return "" if path in self._sections else f"\n## {path}\n"

    def _blocks(self, excerpt: Excerpt) -> dict[Snippet, str]:
        """Each stretch of the excerpt that is not shown yet, with its rendering."""
        lines = self.lines(excerpt.path)
        start, last = excerpt.start, min(excerpt.end, len(lines))
        shown = [(snippet.start, snippet.end) for snippet in self.snippets(excerpt.path)]
        # Neighbours are joined by the blank lines between them, so that no gap suggests lost code.
        for shown_start, shown_end in shown:
            if shown_end < start and not any(lines[shown_end : start - 1]):
                start = shown_end + 1
            if last < shown_start and not any(lines[last : shown_start - 1]):
                last = shown_start - 1
        blocks = {}
        for shown_start, shown_end in (*shown, (last + 1, last)):
            end = min(shown_start - 1, last)
            part = lines[start - 1 : end]
            if any(part):
                snippet = Snippet(start, end, "\n".join(part), excerpt.reason, excerpt.symbol)
                numbered = "".join(f"{n}|{line}\n" for n, line in enumerate(part, start))
                blocks[snippet] = f"[{_label(snippet)}]\n{numbered}"
            start = max(start, shown_end + 1)
        return blocks


def _label(snippet: Snippet) -> str:
    """The reason, after whatever part of the symbol's name the lines do not show themselves."""
    symbol = snippet.symbol
    if symbol is None:
        return snippet.reason
    shows_name = snippet.start <= symbol.start
    where = symbol.qualified.removesuffix(symbol.name)[:-1] if shows_name else symbol.qualified
    return f"in {where}: {snippet.reason}" if where else snippet.reason


def _listing(label: str, items: Iterable[str], limit: int) -> str:
    """A labelled line of the first items, which ends in dots if some are left out."""
    kept: list[str] = []
    room = limit - estimate_tokens(f"{label}: , ...\n")
    for item in items:
        room -= estimate_tokens(f", {item}")
        if room < 0:
            return f"{label}: {', '.join(kept)}, ...\n" if kept else ""
        kept.append(item)
    return f"{label}: {', '.join(kept)}\n" if kept else ""
