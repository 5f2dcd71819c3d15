"""The definitions and imports in a model's code. Chatter and usage examples are neither."""

from dataclasses import dataclass

from agents.deck.pipeline.view import (
    CONTAINERS,
    FUNCTIONS,
    identifiers,
    is_python,
    members,
    outermost,
    span,
)
from agents.deck.pipeline.write.shapes import dedented
from agents.workspace.symbols.spans import comment_start
from context_loom import Symbol
from context_loom.parsing import outline, syntax_errors

_WRAPPER = "Wrapper_"
_WRAPPINGS = ((f"class {_WRAPPER} {{", "}"), ("({", "})"))


@dataclass(frozen=True)
class Piece:
    name: str
    kind: str
    lines: list[str]
    comment: list[str]
    members: tuple["Piece", ...] = ()

    @property
    def uses(self) -> frozenset[str]:
        return identifiers("\n".join(self.lines))


def pieces_of(path: str, code: str) -> list[Piece]:
    """The outermost definitions. A method of a brace language parses only inside a class."""
    code = dedented(code.split("\n"))
    readings = [code]
    if not is_python(path):
        readings += [f"{opening}\n{code}\n{closing}" for opening, closing in _WRAPPINGS]
    found = [(_pieces(path, text), len(syntax_errors(path, text))) for text in readings]
    return min(found, key=lambda reading: (not reading[0], reading[1]))[0]


def _pieces(path: str, text: str) -> list[Piece]:
    lines = text.split("\n")
    symbols = tuple(s for s in outline(path, text).symbols if s.name != _WRAPPER)

    def piece(symbol: Symbol) -> Piece:
        above = lines[comment_start(path, text, symbol.start) - 1 : symbol.start - 1]
        inner = members(symbol, symbols) if symbol.kind in CONTAINERS else []
        return Piece(symbol.name, symbol.kind, lines[span(symbol)], above, tuple(map(piece, inner)))

    imports = {found.start for found in outline(path, text).imports}
    return [
        piece(symbol)
        for symbol in outermost(symbols)
        if symbol.kind in FUNCTIONS or symbol.start not in imports
    ]
