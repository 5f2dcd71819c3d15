"""Find the definition that a call names, and the files that could refer to it."""

import posixpath
from contextlib import suppress
from functools import cached_property

from agents.core.errors import ToolError
from agents.frozen import frozen
from agents.workspace.files import Workspace
from agents.workspace.symbols.dialects import BASH, JAVA, KOTLIN, PHP, Dialect, dialect_of
from agents.workspace.symbols.hierarchy import Hierarchy
from agents.workspace.symbols.source import Occurrence, Source
from context_loom.parsing import Symbol, is_named, outline
from context_loom.sources import mentions, read_text

_LISTED = 8


def find_symbols(path: str, text: str, name: str) -> list[Symbol]:
    """The definitions of one qualified name: several for overloads, or a type and its `impl`s."""
    symbols = outline(path, text).symbols
    name, called, _ = name.strip().partition("()")
    found = [s for s in symbols if s.qualified == name] or [s for s in symbols if is_named(s, name)]
    if not found:
        raise ToolError(f"{path} defines no `{name}`. {_nearest(name, symbols)}")
    constructors = {f"{s.qualified}.{s.name}" for s in found if s.kind == "class"}
    found = [symbol for symbol in found if symbol.qualified not in constructors]
    if len({symbol.qualified for symbol in found}) > 1:
        choices = ", ".join(f"{symbol.qualified} (line {symbol.start})" for symbol in found)
        raise ToolError(f"`{name}` fits several definitions in {path}: {choices}. Name one.")
    functions = [symbol for symbol in found if symbol.kind in ("function", "method")]
    values = [symbol for symbol in found if symbol.kind in ("field", "variable", "constant")]
    if functions and values and dialect_of(path) in (JAVA, KOTLIN, PHP, BASH):
        if not called:
            value, function = values[0].kind, functions[0].kind
            raise ToolError(
                f"`{name}` is both a {value} and a {function}. For the {function}, add ()."
            )
        found = functions
    return sorted(found, key=lambda symbol: symbol.kind == "impl")


def _nearest(name: str, symbols: tuple[Symbol, ...]) -> str:
    from rapidfuzz import process

    names = list(dict.fromkeys(symbol.qualified for symbol in symbols))
    near = ", ".join(match for match, _, _ in process.extract(name, names, limit=_LISTED))
    return f"It has {near}." if near else "Use edit_file."


def defined_twice(path: str, symbols: list[Symbol]) -> ToolError:
    lines = ", ".join(str(symbol.start) for symbol in symbols)
    return ToolError(f"{path} defines `{symbols[0].qualified}` at lines {lines}. Use edit_file.")


def enclosing_name(symbol: Symbol) -> str:
    """The class or the namespace right around a definition, if there is one."""
    return symbol.qualified.rpartition(".")[0].rpartition(".")[2]


def places(found: list[Occurrence]) -> str:
    """Each line that has one of the mentions, with its text."""
    lines = list(dict.fromkeys((mention.source, mention.line) for mention in found))
    rows = [
        f"{source.path}:{line}: " + source.text.split("\n")[line - 1].strip()[:120]
        for source, line in lines[:_LISTED]
    ]
    return "\n".join(rows + [f"And {len(lines) - _LISTED} more."] * (len(lines) > _LISTED))


class SymbolSearch:
    """The files of one dialect as they are now, staged changes included."""

    def __init__(self, workspace: Workspace, dialect: Dialect) -> None:
        self.workspace, self.dialect = workspace, dialect
        self._sources: dict[str, Source] = {}
        self._spelling: dict[str, list[Source]] = {}

    @cached_property
    def all_paths(self) -> list[str]:
        return self.workspace.files()

    @cached_property
    def paths(self) -> dict[str, None]:
        """The dialect's files, in order."""
        return dict.fromkeys(path for path in self.all_paths if dialect_of(path) is self.dialect)

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(path, self.workspace.read(path), self.dialect)
        return self._sources[path]

    def spelling(self, name: str) -> list[Source]:
        """The files that may have the name in them."""
        if name not in self._spelling:
            paths = dict.fromkeys([*self._sources, *self.paths])
            self._spelling[name] = [self.source(p) for p in paths if self._spells(p, name)]
        return self._spelling[name]

    def others_spelling(self, name: str) -> list[str]:
        """Documents, data and other languages' files that have the name in them."""
        return [p for p in self.all_paths if p not in self.paths and self._spells(p, name)]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        root, staged = self.workspace.root, self.workspace.staged
        texts = (
            self.workspace.read(path) if path in staged else read_text(root / path) or ""
            for path in self.paths
        )
        return Hierarchy(self.dialect, texts)

    def manifests(self, name: str) -> list[tuple[str, str]]:
        """The path and the text of each file of this name, outermost first."""
        paths = sorted((p for p in self.all_paths if posixpath.basename(p) == name), key=len)
        return [(path, self.workspace.read(path)) for path in paths]

    def _spells(self, path: str, name: str) -> bool:
        if path in self.workspace.staged:
            with suppress(ToolError):
                return name in self.workspace.read(path)
        return mentions(self.workspace.root / path, name)


@frozen
class Target:
    """A definition in code. `token` is the name of the first of its `symbols`."""

    project: SymbolSearch
    symbols: list[Symbol]
    token: Occurrence

    @property
    def symbol(self) -> Symbol:
        return self.symbols[0]

    @property
    def source(self) -> Source:
        return self.token.source

    @property
    def name(self) -> str:
        return self.token.name

    @property
    def enclosing(self) -> str:
        return enclosing_name(self.symbol)

    @property
    def owner(self) -> str:
        """For a member, the name of its class or type."""
        return self.token.owner or self.enclosing

    def holds(self, source: Source, inner: Symbol | Occurrence) -> bool:
        """Whether something begins within the target's own lines."""
        line = inner.line if isinstance(inner, Occurrence) else inner.start
        return source is self.source and any(s.start <= line <= s.end for s in self.symbols)

    @cached_property
    def mentions(self) -> list[Occurrence]:
        """Every spelling of the name in the dialect, whatever it refers to."""
        sources = self.project.spelling(self.name)
        return [mention for source in sources for mention in source.mentions(self.name)]

    @cached_property
    def namesakes(self) -> list[tuple[Source, Symbol]]:
        """The project's other definitions of the name."""
        return [
            (source, symbol)
            for source in self.project.spelling(self.name)
            for symbol in source.symbols
            if symbol.name == self.name and not (source is self.source and symbol in self.symbols)
        ]


def find_target(workspace: Workspace, path: str, name: str) -> Target:
    path = workspace.locate(path)
    dialect = dialect_of(path)
    symbols = find_symbols(path, workspace.read(path), name)
    if dialect:
        project = SymbolSearch(workspace, dialect)
        if token := project.source(path).name_of(symbols[0]):
            return Target(project, symbols, token)
    raise ToolError(f"`{name}` in {path} is no identifier in code. Use edit_file.")
