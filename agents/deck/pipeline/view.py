"""The project as the pipeline sees it: its files with the changes made so far."""

import re
from dataclasses import replace

from agents.core.errors import ToolError
from agents.deck.pipeline.outlines import CONTAINERS, FUNCTIONS, outermost, outline_of, span
from agents.deck.pipeline.steps import Rejected, Unclear
from agents.deck.places import Place
from agents.deck.request.english import SMALL_WORDS
from agents.frozen import frozen
from agents.workspace.checks import is_test as is_test
from agents.workspace.files import Workspace
from agents.workspace.imports import ProjectImports
from agents.workspace.imports import identifiers as identifiers
from agents.workspace.imports import is_python as is_python
from context_loom import Loom, Symbol
from context_loom.parsing import language_of
from context_loom.parsing.languages import GRAMMARS
from context_loom.words import split_words


@frozen
class CodeView:
    workspace: Workspace
    loom: Loom

    @property
    def imports(self) -> ProjectImports:
        return ProjectImports(self.workspace, self.loom)

    def draft(self) -> "CodeView":
        return replace(self, workspace=self.workspace.draft(accept_doubts=True))

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        try:
            return self.workspace.read(path) if self.workspace.exists(path) else ""
        except ToolError as error:
            raise Unclear(str(error)) from error

    def write(self, path: str, text: str) -> None:
        try:
            self.workspace.write(path, text)
        except ToolError as error:
            raise Rejected(str(error)) from error

    def text_or_nothing(self, path: str) -> str:
        """For a search, which passes over the files that cannot be read."""
        try:
            return self.text(path)
        except Unclear:
            return ""

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        return outline_of(path, self.text(path)).symbols

    def symbol(self, place: Place) -> Symbol | None:
        """Of several with one name, the one at the place's lines, or else the longest."""
        fits = [s for s in self.symbols(place.path) if s.qualified == place.symbol]
        start = place.lines[0] if place.lines else 0
        return max(fits, key=lambda s: (s.start == start, s.end - s.start), default=None)

    def kind(self, place: Place) -> str:
        return symbol.kind if (symbol := self.symbol(place)) else ""

    def span(self, place: Place) -> slice:
        if symbol := self.symbol(place):
            return span(symbol)
        length = len(self.text(place.path).rstrip("\n").split("\n"))
        first, last = place.lines or (1, length)
        if place.symbol or first > length:
            raise Unclear(f"There is no {place}.")
        return slice(first - 1, min(last, length))

    def source(self, place: Place) -> str:
        return "\n".join(self.text(place.path).split("\n")[self.span(place)])

    def definitions(self, name: str) -> list[Place]:
        """Where code defines the name."""
        staged = self.workspace.staged
        paths = [d.path for d in self.loom.definitions(name) if d.path not in staged]
        return [
            Place(path, symbol.qualified)
            for path in dict.fromkeys([*staged, *paths])
            if is_code(path)
            for symbol in self.symbols(path)
            if symbol.name == name
        ]

    def files_mentioning(self, word: str) -> list[str]:
        staged = self.workspace.staged
        saved = [path for path in self.loom.files_mentioning(word) if path not in staged]
        return sorted([*saved, *(p for p in staged if word in identifiers(self.text(p)))])

    def around(self, path: str, line: int) -> Place:
        """The outermost function or value that holds a line, else the line."""
        for symbol in self.symbols(path) if is_code(path) else ():
            if symbol.start <= line <= symbol.end and symbol.kind not in CONTAINERS:
                return Place(path, symbol.qualified)
        return Place(path, lines=(line, line))

    def functions(self, path: str) -> list[Place]:
        """Those that are not inside another function."""
        found = outermost([s for s in self.symbols(path) if s.kind in FUNCTIONS])
        return list(dict.fromkeys(Place(path, symbol.qualified) for symbol in found))

    def speaks_of_inside(self, place: Place, words: str) -> bool:
        """Whether the words are about something in a definition, and so not about all of it."""
        code = re.sub(r'(?s)""".*?"""|(?:#|//)[^\n]*', "", self.source(place))
        return bool(stems(code.partition(place.name)[2]) & stems(words) - stems(str(place)))


def is_code(path: str) -> bool:
    return language_of(path) in GRAMMARS


def stems(text: str) -> frozenset[str]:
    """The words that can tell two texts apart. Very short ones are grammar in most languages."""
    words = frozenset(split_words(text)) - SMALL_WORDS
    return frozenset(w for w in words if len(w) > 2 or not (w.isascii() and w.isalpha()))
