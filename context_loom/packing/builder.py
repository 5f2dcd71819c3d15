"""Builds the text of a pack, and refuses whatever would take it over its budget."""

from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from context_loom.packing.excerpts import Excerpt
from context_loom.results import Snippet
from context_loom.sources import read_text, split_lines
from context_loom.tokens import estimate_tokens

# A snippet and its rendering.
_Block = tuple[Snippet, str]

_WIDEST_GAP = 6


class _Section(NamedTuple):
    remarks: list[str]
    blocks: list[_Block]
    """In line order."""


class PackBuilder:
    """Notes come first, then a section for each file, then the closing lines."""

    def __init__(self, root: Path, budget: int) -> None:
        self.room = budget
        self._root = root
        self._notes: list[str] = []
        self._sections: dict[str, _Section] = {}
        self._closing: list[str] = []
        self._spans: dict[str, list[tuple[int, int]]] = {}
        self._lines: dict[str, list[str]] = {}

    def lines(self, path: str) -> list[str]:
        """A file's lines, read once."""
        if path not in self._lines:
            text = read_text(self._root / path)
            self._lines[path] = split_lines(text) if text else []
        return self._lines[path]

    def size(self, excerpt: Excerpt) -> int:
        """Roughly the tokens that the excerpt takes in an empty pack."""
        lines = self.lines(excerpt.path)[excerpt.start - 1 : excerpt.end]
        return estimate_tokens(excerpt.path + "".join(lines)) + len(lines)

    def cost(self, excerpt: Excerpt) -> int:
        """The tokens that showing the excerpt would add."""
        return self._cost(excerpt.path, self._blocks(excerpt))

    def show(self, excerpt: Excerpt, limit: int) -> bool:
        """Add the lines that are not in the pack yet, if they take at most `limit` tokens."""
        # Most excerpts come when the pack is nearly full, and need not be rendered to be refused.
        lines = self.lines(excerpt.path)
        if sum(len("".join(lines[a - 1 : b])) for a, b in self._unshown(excerpt)) > 4 * limit:
            return False
        blocks = self._blocks(excerpt)
        if not self._spend(self._cost(excerpt.path, blocks), limit):
            return False
        shown = self._section(excerpt.path).blocks
        for block in blocks:
            self._insert(shown, block)
        self._spans[excerpt.path] = [(snippet.start, snippet.end) for snippet, _ in shown]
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
            self._section(path).remarks.append(line)

    def close_with(self, label: str, items: Iterable[str], limit: int) -> None:
        """At the end, list as many items as `limit` tokens allow."""
        line = _listing(f"\n{label}", items, min(limit, self.room))
        if line and self._spend(estimate_tokens(line), limit):
            self._closing.append(line)

    def snippets(self, path: str) -> tuple[Snippet, ...]:
        """What is shown of a file, in line order."""
        blocks = self._sections[path].blocks if path in self._sections else ()
        return tuple([snippet for snippet, _ in blocks])

    def render(self, order: Iterable[str]) -> str:
        """The text, with the paths of `order` first."""
        parts = list(self._notes)
        for path in dict.fromkeys((*order, *self._sections)):
            if section := self._sections.get(path):
                blocks = (rendering for _, rendering in section.blocks)
                parts += [f"\n## {path}\n", *section.remarks, *blocks]
        return "".join(parts + self._closing).lstrip("\n")

    def _spend(self, tokens: int, limit: int) -> bool:
        affordable = tokens <= min(limit, self.room)
        self.room -= tokens * affordable
        return affordable

    def _heading(self, path: str) -> str:
        return "" if path in self._sections else f"\n## {path}\n"

    def _section(self, path: str) -> _Section:
        return self._sections.setdefault(path, _Section([], []))

    def _insert(self, shown: list[_Block], block: _Block) -> None:
        """Parts of one definition that touch become one block, and give their labels' room back."""
        for other in [other for other in shown if _touch(other[0], block[0])]:
            shown.remove(other)
            first, last = sorted((other[0], block[0]), key=lambda snippet: snippet.start)
            text = f"{first.text}\n{last.text}"
            joined = _block(replace(other[0], start=first.start, end=last.end, text=text))
            self.room += (len(other[1]) + len(block[1]) - len(joined[1])) // 4
            block = joined
        insort(shown, block, key=lambda each: each[0].start)

    def _cost(self, path: str, blocks: Iterable[_Block]) -> int:
        return estimate_tokens(self._heading(path) + "".join(text for _, text in blocks))

    def _blocks(self, excerpt: Excerpt) -> list[_Block]:
        lines = self.lines(excerpt.path)
        return [
            _block(Snippet(a, b, "\n".join(lines[a - 1 : b]), excerpt.reason, excerpt.symbol))
            for a, b in self._unshown(excerpt)
        ]

    def _unshown(self, excerpt: Excerpt) -> Iterator[tuple[int, int]]:
        """The first and last line of each stretch of the excerpt that is not in the pack yet."""
        lines = self.lines(excerpt.path)
        start, last = excerpt.start, min(excerpt.end, len(lines))
        low, high = start - _WIDEST_GAP, last + _WIDEST_GAP
        shown = [(a, b) for a, b in self._spans.get(excerpt.path, ()) if a <= high and b >= low]
        # Neighbours are joined by the blank lines between them, so that no gap suggests lost code.
        for shown_start, shown_end in shown:
            if 0 < start - shown_end <= _WIDEST_GAP and not any(lines[shown_end : start - 1]):
                start = shown_end + 1
            if 0 < shown_start - last <= _WIDEST_GAP and not any(lines[last : shown_start - 1]):
                last = shown_start - 1
        for shown_start, shown_end in (*shown, (last + 1, last)):
            end = min(shown_start - 1, last)
            if start <= end and any(lines[start - 1 : end]):
                yield start, end
            start = max(start, shown_end + 1)


def _block(snippet: Snippet) -> _Block:
    lines = enumerate(snippet.text.split("\n"), snippet.start)
    return snippet, f"[{_label(snippet)}]\n" + "".join([f"{n}|{line}\n" for n, line in lines])


def _touch(one: Snippet, other: Snippet) -> bool:
    in_a_row = one.end + 1 == other.start or other.end + 1 == one.start
    return in_a_row and one.symbol is not None and one.symbol == other.symbol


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
