"""What parsing finds. Lines count from 1, include both ends, and end at a line feed only."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Symbol:
    """A definition. Its span takes in decorators, attributes and `export`, but not comments.

    `kind` is function, method, class, type, impl, module, constant, variable, field, heading
    or table. `qualified` joins the enclosing names with dots, as in `Cart.total`.
    """

    name: str
    qualified: str
    kind: str
    start: int
    end: int
    signature: str

    def __reduce__(self) -> tuple[type["Symbol"], tuple[str | int, ...]]:
        # The index's readers pickle every symbol, and a dataclass's own way is much slower.
        return Symbol, (self.name, self.qualified, self.kind, self.start, self.end, self.signature)


def is_named(symbol: Symbol, name: str) -> bool:
    """Whether `name`, such as `total`, `Cart.total` or `Cart::total`, fits the symbol."""
    return symbol.name == name or f".{symbol.qualified}".endswith("." + name.replace("::", "."))


@dataclass(frozen=True, slots=True)
class Import:
    """A top-level or nested import of one module, spelt as in the source without quotes."""

    module: str
    start: int
    end: int


@dataclass(frozen=True)
class Outline:
    """Symbols (outer before inner), imports, and the names that the file calls or extends."""

    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    references: frozenset[str] = frozenset()
