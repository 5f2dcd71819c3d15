"""What the code says of the type of `x` in `x.member`: declarations and constructors only."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.dialects import JAVA, PYTHON, SCRIPT
from agents.workspace.symbols.lookup import SymbolSearch
from agents.workspace.symbols.nodes import field, position, text_of
from agents.workspace.symbols.python_modules import Modules
from agents.workspace.symbols.script_modules import module_of
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.verdicts import Verdict, agreed

if TYPE_CHECKING:
    from tree_sitter import Node

SELVES = ("self", "this", "cls", "Self", "super", "super()", "type(self)", "self.__class__")
_ASSIGNED = ("assignment.left", "assignment_expression.left")
_CLASS_SCOPES = ("class_definition", "class_body")
# The class in `a.Cart`, `&Cart`, `new Cart(…)`, `NewCart(…)` and `Cart::new(…)`.
_CLASS = regex(
    r"""[\s:&*(]* (?:(?:new|mut|const|struct)\ +)* ["']? (?:\w+(?:\.|::(?!new\b)))*+ (\w+)""",
    re.VERBOSE,
)
_CLASS_NAME = regex(r"[A-Z][A-Z\d]*[a-z]\w*")
_BUILT_IN = regex(
    r"""[\[{\d] | [fbr]?["'`] | (?:[\s:&]|new\ |mut\ |std::)*
    (?: dict|list|set|str|string|bytes|tuple|map|vector|vec|Vec|String\w*|Array
      | (?:Array|Linked|Hash|Tree)?(?:List|Map|Set)|JSON|console|Object|System )\b""",
    re.VERBOSE,
)
# In `carts[0]` and `Cart().items`, what comes first says nothing of the value.
_DERIVED = regex(r"[)\]]\s*[.\[]|^[a-z_]\w*\[(?![A-Za-z])")


def is_assigned(mention: Occurrence) -> bool:
    """As in `x.name = …`."""
    access = mention.node.parent
    return bool(mention.separator and access and position(access) in _ASSIGNED)


class Receivers:
    """Tells the classes of `family` from the `strangers` that have a member of the same name."""

    def __init__(self, project: SymbolSearch, family: set[str], strangers: set[str]) -> None:
        self._modules = Modules(project)
        self._family, self._strangers = family, strangers

    def class_is_ours(self, name: str) -> Verdict:
        if name in self._family:
            return True
        return False if name and name in self._strangers else None

    def is_ours(self, mention: Occurrence, receiver: Node) -> Verdict:
        source, text = mention.source, text_of(receiver)
        if text in SELVES:
            return self.class_is_ours(mention.owner)
        if (named := self.class_is_ours(text.rpartition(".")[2])) is not None:
            return named
        if self._is_module(source, receiver):
            return False
        descriptions = [_description(node) for node in _declarers(mention, receiver)]
        if not descriptions and source.dialect in (JAVA, SCRIPT) and _CLASS_NAME.fullmatch(text):
            return False
        return agreed(map(self._described, descriptions or [text]))

    def _is_module(self, source: Source, receiver: Node) -> bool:
        """A module, or something out of a library, as opposed to an object of the project's."""
        if source.dialect is SCRIPT:
            return not (module_of(source, receiver) or ".").startswith(".")
        name = self._modules.behind(source, receiver) if source.dialect is PYTHON else None
        if name is None:
            return False
        packages = (name.partition(".")[0], name.rpartition(".")[0])
        own = name[0] == "." or any(self._modules.find(source.path, p) for p in packages)
        return not own or bool(self._modules.find(source.path, name))

    def _described(self, text: str) -> Verdict:
        """What a type, or the expression that makes a value, says about that value."""
        if _DERIVED.search(text):
            return None
        if found := _CLASS.match(text):
            for name in (found[1], found[1].removeprefix("New")):
                if (verdict := self.class_is_ours(name)) is not None:
                    return verdict
        return False if _BUILT_IN.match(text) else None


def _declarers(mention: Occurrence, receiver: Node) -> list[Node | None]:
    """The nodes that declare a variable, or that declare or set `self.field`."""
    source = mention.source
    holder, _, name = text_of(receiver).replace("->", ".").rpartition(".")
    if not name.isidentifier() or holder not in ("", *SELVES):
        return []
    if not holder:
        return [binding.declarer for binding in source.bindings(name, receiver)]
    own = (other for other in source.mentions(name) if other.owner == mention.owner)
    return [declarer for declarer in map(_field_declarer, own) if declarer]


def _field_declarer(mention: Occurrence) -> Node | None:
    parent = mention.node.parent
    if parent and is_assigned(mention):
        return parent.parent
    if mention.is_key:
        return mention.declarer or parent
    return mention.declarer if mention.scope.type in _CLASS_SCOPES else None


def _description(declarer: Node | None) -> str:
    """The declared type of a variable, or else its first value."""
    holder = declarer.parent if declarer and declarer.type == "variable_declarator" else None
    kind = text_of(field(declarer, "type") or field(holder, "type"))
    if kind and kind not in ("var", "auto"):
        return kind
    looped = declarer and declarer.type.startswith(("for", "range", "enhanced_for"))
    value = field(declarer, "value", "right") or field(field(declarer, "declarator"), "value")
    return "" if looped else text_of(value)
