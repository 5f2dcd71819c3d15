"""The definitions in a text, and how they nest."""

from collections.abc import Sequence
from functools import lru_cache

from context_loom import Symbol
from context_loom.parsing import outline

FUNCTIONS = ("function", "method")
CONTAINERS = ("class", "impl", "module", "type")
VALUES = ("constant", "variable", "field")


outline_of = lru_cache(maxsize=32)(outline)


def span(symbol: Symbol) -> slice:
    return slice(symbol.start - 1, symbol.end)


def holds(outer: Symbol, inner: Symbol) -> bool:
    within = outer.start <= inner.start and inner.end <= outer.end
    return within and inner.qualified.startswith(f"{outer.qualified}.")


def outermost(symbols: Sequence[Symbol]) -> list[Symbol]:
    """The symbols that none of the others holds. They come outer before inner."""
    found: list[Symbol] = []
    for symbol in symbols:
        if not found or not holds(found[-1], symbol):
            found.append(symbol)
    return found


def members(container: Symbol, symbols: Sequence[Symbol]) -> list[Symbol]:
    return outermost([symbol for symbol in symbols if holds(container, symbol)])
