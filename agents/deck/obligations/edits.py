"""What a change did to each file and definition: the evidence that obligations are held to."""

import re
import sys
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from agents.core.outcome import FileChange
from agents.deck.request import Site
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.alignment import differences
from context_loom.parsing import GRAMMARS, Symbol, language_of, outline, syntax_trees
from context_loom.sources import decode, split_lines

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc")
_IDLE = frozenset({"pass", "...", "return", "None", "null", "nil", "undefined", ";", "{", "}"})
_COMMENT = regex(r"\s*(?:#|//|/\*|\*)")


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE) and not re.search("requirements|CMakeLists", path)


def holds(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.ASCII))


class _DefinitionTexts(Mapping[str, str]):
    """The text under each qualified name, with the comment above it, cut out when asked for."""

    def __init__(self, symbols: Sequence[Symbol], lines: Sequence[str]) -> None:
        self._lines = lines
        self._first: dict[str, Symbol] = {}
        self._further: dict[str, list[Symbol]] = {}
        for symbol in symbols:
            if self._first.setdefault(symbol.qualified, symbol) is not symbol:
                self._further.setdefault(symbol.qualified, []).append(symbol)

    def __getitem__(self, name: str) -> str:
        return "".join(map(self._text, (self._first[name], *self._further.get(name, ()))))

    def __contains__(self, name: object) -> bool:
        return name in self._first

    def __iter__(self) -> Iterator[str]:
        return iter(self._first)

    def __len__(self) -> int:
        return len(self._first)

    def _text(self, symbol: Symbol) -> str:
        start = symbol.start - 1
        while start and _COMMENT.match(self._lines[start - 1]):
            start -= 1
        return "\n".join(self._lines[start : symbol.end]) + "\n"


class FileVersion:
    """One version of a file."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.lines = path, text, split_lines(text)

    @cached_property
    def symbols(self) -> list[Symbol]:
        symbols = outline(self.path, self.text).symbols
        return [symbol for symbol in symbols if symbol.kind not in ("heading", "table")]

    @cached_property
    def definitions(self) -> Mapping[str, str]:
        return _DefinitionTexts(self.symbols, self.lines)

    @property
    def tokens(self) -> Iterator[tuple[int, str]]:
        """The code's tokens with their lines, without comments and docstrings."""
        return zip(*self._token_columns, strict=True)

    @property
    def all_code(self) -> list[str]:
        return self._token_columns[1]

    @cached_property
    def _token_columns(self) -> tuple[Sequence[int], list[str]]:
        # A generated module has a million tokens, too many for a tuple and a string each.
        lines, texts = array("I"), []
        for line, text in self._read_tokens():
            lines.append(line)
            texts.append(sys.intern(text))
        return lines, texts

    def _read_tokens(self) -> Iterator[tuple[int, str]]:
        if language_of(self.path) not in GRAMMARS:
            yield from ((n, word) for n, line in enumerate(self.lines, 1) for word in line.split())
        for own_lines, tree in syntax_trees(self.path, self.text):
            pending = [tree.root_node]
            while pending:
                node = pending.pop()
                lone = node.type == "expression_statement" and node.child_count == 1
                if "comment" in node.type or (lone and node.children[0].type == "string"):
                    continue
                if node.child_count and not node.type.endswith(("string", "string_literal")):
                    pending += reversed(node.children)
                elif node.start_point[0] + 1 in own_lines:
                    yield node.start_point[0] + 1, decode(node.text or b"")

    def is_stub(self, qualified: str) -> bool:
        """Whether the function's body does nothing."""
        span = next((s for s in self.symbols if s.qualified == qualified), None)
        body = {text for line, text in self.tokens if span and span.start < line <= span.end}
        return bool(span and span.start < span.end) and body <= _IDLE

    def count_calls(self, name: str, within: str = "") -> int:
        code = self.code(within) if within else self.all_code
        return sum(pair == (name, "(") for pair in pairwise(code))

    def code(self, qualified: str) -> list[str]:
        spans = [(s.start, s.end) for s in self.symbols if s.qualified == qualified]
        return [text for line, text in self.tokens if any(a <= line <= b for a, b in spans)]


@frozen
class EditedFile:
    path: str
    before: FileVersion
    after: FileVersion
    exists: bool

    @classmethod
    def of(cls, change: FileChange) -> "EditedFile":
        before, after = (
            FileVersion(change.path, decode(d or b"")) for d in (change.before, change.after)
        )
        return cls(change.path, before, after, change.after is not None)

    @cached_property
    def hunks(self) -> list[tuple[list[str], list[str]]]:
        old, new = self.before.lines, self.after.lines
        return [(old[b.start : b.end], new[b.new_start : b.new_end]) for b in differences(old, new)]

    @cached_property
    def added(self) -> str:
        return "\n".join(line for _, lines in self.hunks for line in lines)

    @cached_property
    def removed(self) -> str:
        return "\n".join(line for lines, _ in self.hunks for line in lines)

    @cached_property
    def touched(self) -> list[str]:
        """The definitions that were changed, added or removed, with those around them."""
        old, new = self.before.definitions, self.after.definitions
        changed = [name for name in old if old[name] != new.get(name)]
        return changed + [name for name in new if name not in old]

    @property
    def innermost(self) -> list[str]:
        outer = {name.rpartition(".")[0] for name in self.touched}
        return [name for name in self.touched if name not in outer]

    @property
    def is_code(self) -> bool:
        return language_of(self.path) not in (None, "toml", "ini") and not is_prose(self.path)


@frozen
class Edit:
    files: dict[str, EditedFile]

    def __iter__(self) -> Iterator[EditedFile]:
        return iter(self.files.values())

    @cached_property
    def removed(self) -> str:
        return "\n".join(file.removed for file in self)

    def touches(self, site: Site) -> bool:
        if site.symbol:
            return site.path in self.files and site.symbol in self.files[site.path].touched
        inside = "" if site.path == "." else f"{site.path}/"
        return any(path == site.path or path.startswith(inside) for path in self.files)

    def removes(self, site: Site) -> bool:
        file = self.files.get(site.path)
        if file is None:
            return not site.symbol and self.touches(site)
        return site.symbol not in file.after.definitions if site.symbol else not file.exists

    @cached_property
    def new_definitions(self) -> list[Site]:
        return [
            Site(path=file.path, symbol=name)
            for file in self
            for name in file.touched
            if name not in file.before.definitions
        ]

    def twin_of(self, name: str, code: list[str]) -> Site | None:
        """The new definition that has this code, under whatever name."""
        for site in self.new_definitions:
            new = short_name(site.symbol)
            twin = self.files[site.path].after.code(site.symbol)
            if code and [name if token == new else token for token in twin] == code:
                return site
        return None


def short_name(qualified: str) -> str:
    return qualified.rpartition(".")[2]
