"""One parsed file, the places where it spells a name, and the scope that each one sees."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from agents.workspace.symbols.dialects import LUA, PYTHON, RUST, SCRIPT_FUNCTIONS, Dialect
from agents.workspace.symbols.nodes import ancestors, contains, field, position, previous
from context_loom.parsing import Symbol, outline, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

_CLASSES = ("class", "type", "impl")
_MEMBER_TOKENS = ("property_identifier", "private_property_identifier", "field_identifier")
_CLASS_BODIES = ("class_body", "interface_body", "enum_body", "field_declaration_list")
_NAMING = (".name", ".declarator", ".left", ".key", ".property", ".type")


@dataclass(eq=False)
class Occurrence:
    """A whole word at `start:end` of the file's UTF-8. `node` is the smallest one around it."""

    source: Source
    node: Node
    name: str
    start: int
    end: int

    @cached_property
    def line(self) -> int:
        row = self.node.start_point[0]
        return row + 1 + self.source.data.count(b"\n", self.node.start_byte, self.start)

    @property
    def is_token(self) -> bool:
        """False inside a string, a comment or a macro's body."""
        whole = (self.node.start_byte, self.node.end_byte) == (self.start, self.end)
        kind = self.node.type
        return whole and ("identifier" in kind or kind in self.source.dialect.tokens)

    @cached_property
    def separator(self) -> Node | None:
        """The dot, arrow or colons that make this the member of something."""
        sign = previous(self.node) if self.is_token else None
        if sign and sign.type in self.source.dialect.separators:
            return None if position(sign) == "trailing_return_type" else sign
        return None

    @property
    def receiver(self) -> Node | None:
        return previous(self.separator) if self.separator else None

    @property
    def is_key(self) -> bool:
        """A member's name without a receiver: its declaration, or a key in a literal."""
        return self.is_token and not self.separator and self.node.type in _MEMBER_TOKENS

    @cached_property
    def is_bare(self) -> bool:
        """A name that is looked up in the scopes around it."""
        labelled = position(self._outermost) in self.source.dialect.labels
        return self.is_token and not (self.separator or self.is_key or labelled)

    @cached_property
    def declarer(self) -> Node | None:
        """The node that declares the name here, if one does."""
        dialect, place = self.source.dialect, position(self._outermost)
        binds = place in dialect.binders or place in dialect.definitions
        if not (binds and self.is_token) or self.separator:
            return None
        if place == "import_specifier.name" and field(self.node.parent, "alias"):
            return None
        # In a Rust pattern, a capital marks a constant or a variant.
        return None if dialect is RUST and self.name[0].isupper() else self._outermost.parent

    @cached_property
    def scope(self) -> Node:
        """The scope that the name is declared in; the root for one that declares nothing."""
        if not self.declarer:
            return self.source.root
        scopes, around = self.source.dialect.scopes, list(ancestors(self.declarer))
        if position(self._outermost) not in self.source.dialect.definitions:
            around.insert(0, self.declarer)
        if position(self.declarer) == "variable_declaration":
            scopes = SCRIPT_FUNCTIONS
        return next((node for node in around if node.type in scopes), self.source.root)

    @cached_property
    def owner(self) -> str:
        """The name of the class, or of the method's type, in which this stands."""
        for symbol in reversed(self.source.symbols):
            if symbol.start <= self.line <= symbol.end:
                if symbol.kind in _CLASSES and symbol.name != self.name:
                    return symbol.name
                if symbol.kind == "method":
                    return symbol.qualified.split(".")[-2]
        return ""

    @cached_property
    def _outermost(self) -> Node:
        node = self.node
        while node.parent and position(node) in self.source.dialect.patterns:
            node = node.parent
        return node


class Source:
    def __init__(self, path: str, text: str, dialect: Dialect) -> None:
        self.path, self.text, self.dialect = path, text, dialect
        self.data = text.encode()
        self._mentions: dict[str, list[Occurrence]] = {}
        self._declared: dict[str, dict[int, list[Occurrence]]] = {}

    @cached_property
    def root(self) -> Node:
        tree = syntax_tree(self.path, self.text)
        assert tree
        return tree.root_node

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        return outline(self.path, self.text).symbols

    def mentions(self, name: str) -> list[Occurrence]:
        if name not in self._mentions:
            word = rb"(?<![\w\x80-\xff])%b(?![\w\x80-\xff])" % re.escape(name.encode())
            spans = (match.span() for match in re.finditer(word, self.data))
            self._mentions[name] = [
                Occurrence(
                    self, self.root.descendant_for_byte_range(*span) or self.root, name, *span
                )
                for span in spans
            ]
        return self._mentions[name]

    def name_of(self, symbol: Symbol) -> Occurrence | None:
        """The token that names a definition."""
        within = (m for m in self.mentions(symbol.name) if symbol.start <= m.line <= symbol.end)
        tokens = [mention for mention in within if mention.is_token]
        naming = [m for m in tokens if m.declarer or position(m.node).endswith(_NAMING)]
        # In Lua's `function M.name(name)`, the first is the name though the second declares one.
        naming = [] if self.dialect is LUA else naming
        return next(iter(naming + tokens), None)

    def bindings(self, name: str, at: Node) -> list[Occurrence]:
        """What declares `name` in the innermost scope that does so, as seen from a node."""
        declared = self._declarations(name)
        for scope in (at, *ancestors(at)):
            found = declared.get(scope.id, [])
            if any(mention.node == at for mention in found):
                return found
            if found and not self._is_named_by(scope, at) and self._sees(at, scope, found):
                return found
        return []

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> str:
        """The text with byte ranges replaced. Ranges that overlap are joined."""
        parts, done = [], 0
        for start, end, new in sorted(set(edits)):
            parts += [self.data[done:start].decode(), new]
            done = max(done, end)
        return "".join(parts) + self.data[done:].decode()

    def _declarations(self, name: str) -> dict[int, list[Occurrence]]:
        """The mentions that declare a name, by the id of their scope."""
        if name not in self._declared:
            scopes: dict[int, list[Occurrence]] = {}
            shared = {
                self._nearest_scope(mention.node): position(mention.node)
                for mention in self.mentions(name)
                if position(mention.node) in ("global_statement", "nonlocal_statement")
            }
            for mention in self.mentions(name):
                if mention.declarer and mention.scope not in shared:
                    scopes.setdefault(mention.scope.id, []).append(mention)
            for scope, statement in shared.items():
                if scope and statement == "global_statement":
                    scopes[scope.id] = scopes.get(self.root.id, [])
            self._declared[name] = scopes
        return self._declared[name]

    def _nearest_scope(self, node: Node) -> Node | None:
        return next((outer for outer in ancestors(node) if outer.type in self.dialect.scopes), None)

    def _is_named_by(self, scope: Node, name: Node) -> bool:
        """A function's own name lies outside the function."""
        return name.parent == scope and position(name) in self.dialect.definitions

    def _sees(self, at: Node, scope: Node, declared: list[Occurrence]) -> bool:
        if scope == self.root or scope.type in (*_CLASS_BODIES, *self.dialect.bodies):
            return True
        if scope.type == "class_definition":
            # Python's class names are not seen from its methods' bodies, nor before they are set.
            inner = takewhile(lambda node: node != scope, ancestors(at))
            bodies = (field(node, "body") for node in inner if node.type in self.dialect.scopes)
            if any(contains(body, at) for body in bodies):
                return False
        elif self.dialect is PYTHON and scope.type in ("function_definition", "lambda"):
            return contains(field(scope, "body"), at)
        elif self.dialect.hoisted:
            return True
        return any(_visible_from(mention) <= at.start_byte for mention in declared)


def _visible_from(declared: Occurrence) -> int:
    """In `total := total()`, the new name holds only after its value."""
    if declared.declarer and declared.declarer.type == "function_item":
        return 0
    value = field(declared.declarer, "value", "right", "type")
    return max(declared.end, value.end_byte if value else 0)
