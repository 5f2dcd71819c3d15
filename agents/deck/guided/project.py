"""What the guided drivers work on, and the places in it."""

from dataclasses import dataclass
from functools import cached_property

from agents.core.errors import ToolError
from agents.deck.guided.refusals import Unclear
from agents.deck.templates import built_in
from agents.workspace.files import Workspace
from context_loom import Definition, Loom, Symbol
from context_loom.parsing import language_of, outline
from context_loom.parsing.languages import GRAMMARS

FUNCTIONS = ("function", "method")
CONTAINERS = ("class", "impl", "module", "type")
VALUES = ("constant", "variable", "field")


@dataclass(frozen=True)
class Project:
    workspace: Workspace
    loom: Loom
    instructions: str = ""
    """The user's own prompt text, and the project's conventions."""

    @cached_property
    def paths(self) -> list[str]:
        return self.loom.files()

    def prompt(self, name: str, *, instructed: bool = False) -> str:
        own = built_in(f"guided/{name}")["role"]
        return f"{own}\n\n{self.instructions}" if instructed and self.instructions else own

    def text(self, path: str) -> str:
        """The file as staged; empty if there is none."""
        try:
            return self.workspace.read(path) if self.workspace.exists(path) else ""
        except ToolError as error:
            raise Unclear(str(error)) from error

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        return outline(path, self.text(path)).symbols

    def source(self, definition: Definition) -> list[str]:
        return self.text(definition.path).split("\n")[span(definition.symbol)]

    def definitions(self, name: str) -> list[Definition]:
        """Where code defines the name. Headings and tables do not count."""
        return [found for found in self.loom.definitions(name) if is_code(found.path)]


def is_code(path: str) -> bool:
    return language_of(path) in GRAMMARS


def is_python(path: str) -> bool:
    return language_of(path) == "python"


def span(symbol: Symbol) -> slice:
    return slice(symbol.start - 1, symbol.end)


def holds(outer: Symbol, inner: Symbol) -> bool:
    within = outer.start <= inner.start and inner.end <= outer.end
    return within and inner.qualified.startswith(f"{outer.qualified}.")


def outermost(symbols: tuple[Symbol, ...] | list[Symbol]) -> list[Symbol]:
    """The symbols that none of the others holds. They come outer before inner."""
    found: list[Symbol] = []
    for symbol in symbols:
        if not found or not holds(found[-1], symbol):
            found.append(symbol)
    return found


def members(container: Symbol, symbols: tuple[Symbol, ...]) -> list[Symbol]:
    return outermost([symbol for symbol in symbols if holds(container, symbol)])
