"""The definitions and imports in a model's code. Chatter and usage examples are neither."""

from dataclasses import dataclass

from agents.deck.guided.project import CONTAINERS, FUNCTIONS, is_python, members, outermost, span
from agents.deck.guided.shapes import comment_above, dedented
from agents.deck.guided.wording import identifiers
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

    @property
    def head(self) -> list[str]:
        """A class up to its first method."""
        methods = [member for member in self.members if member.kind in FUNCTIONS]
        if not methods:
            return self.lines
        return self.lines[: self.lines.index([*methods[0].comment, *methods[0].lines][0])]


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
        above = lines[comment_above(path, text, symbol)]
        inner = members(symbol, symbols) if symbol.kind in CONTAINERS else []
        return Piece(symbol.name, symbol.kind, lines[span(symbol)], above, tuple(map(piece, inner)))

    imports = {found.start for found in outline(path, text).imports}
    return [
        piece(symbol)
        for symbol in outermost(symbols)
        if symbol.kind in FUNCTIONS or symbol.start not in imports
    ]


def imports_of(path: str, code: str) -> list[str]:
    """The import statements at the top level."""
    lines = code.split("\n")
    found = ("\n".join(lines[i.start - 1 : i.end]) for i in outline(path, code).imports)
    return list(dict.fromkeys(statement for statement in found if not statement[:1].isspace()))
