"""Which mentions mean a given method or field. That turns on the type of each receiver."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.compiled_names import is_associated, is_java_call
from agents.workspace.symbols.dialects import JAVA, PYTHON, RUST, SCRIPT, C
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.python_names import named_by_string
from agents.workspace.symbols.receivers import SELVES, Receivers, is_assigned
from agents.workspace.symbols.script_modules import exported_entry
from agents.workspace.symbols.source import Occurrence
from agents.workspace.symbols.verdicts import Verdict, agreed
from context_loom.parsing import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_DATA_KEYS = ("pair.key", "field_initializer.field", "field_pattern.name", "field_declaration.name")
_IN_INTERFACES = ("method_elem.name", "method_signature.name", "function_signature_item.name")
# An unknown receiver of one of these is as likely a list, a string or a file as the user's class.
LIBRARY_MEMBER = regex(
    """add|append|at|begin|call|catch|clear|clone|close|concat|contains|copy|count|decode|delete
    |empty|encode|end|entries|equals|error|exists|extend|filter|find|first|flush|foreach|format
    |get|has|includes|index|insert|is_?empty|items|iter|join|keys|last|len|length|load|lock|log
    |lower|map|match|max|message|min|name|next|on|open|parse|path|pop|push|push_back|put|read
    |reduce|remove|replace|reset|reverse|run|search|send|set|size|slice|sort|split|start|string
    |strip|sum|test|text|then|to_?string|trim|type|update|upper|value|values|wait|write""",
    re.VERBOSE | re.IGNORECASE,
)


def is_member(token: Occurrence, symbol: Symbol) -> bool:
    """Whether a definition is reached through an object or its type."""
    if token.source.dialect is SCRIPT:
        return not (token.is_bare or exported_entry(token))
    in_class = token.scope.type == "class_definition" or is_associated(token)
    return in_class or symbol.kind in ("method", "field")


def in_anonymous_class(mention: Occurrence) -> bool:
    body = inside(mention.node, "class_body")
    return bool(body and position(body) == "object_creation_expression")


class MemberNames:
    def __init__(self, target: Target) -> None:
        self._target, self._dialect = target, target.source.dialect
        self._owner = target.owner
        self._family = target.project.hierarchy.family(self._owner)
        self.relatives = target.project.hierarchy.with_bases(self._family)
        self._namesakes = {
            token
            for source, symbol in target.namesakes
            if (token := source.name_of(symbol)) and is_member(token, symbol)
        }
        # Plain objects count as one stranger, without a name.
        self._strangers = {
            "" if position(mention.node) == "pair.key" else mention.owner
            for mention in target.mentions
            if mention is not target.token and self._gives_a_member(mention)
        } - self._family
        self._receivers = Receivers(target.project, self._family, self._strangers)

    def means_target(self, mention: Occurrence) -> Verdict:
        if not mention.is_token:
            return self._in_string(mention)
        if self._dialect is JAVA and not self._shares_namespace(mention):
            return False
        if _is_unpacked(mention):
            return None
        if self._declares(mention):
            return self._declared(mention)
        if mention.receiver:
            return self._received(mention, mention.receiver)
        if position(mention.node) == "keyword_argument.name":
            return self._sets_field(mention)
        return mention.is_bare and self._bare(mention)

    def _shares_namespace(self, mention: Occurrence) -> bool:
        imported = inside(mention.node, "import_declaration") is not None
        return imported or is_java_call(mention) == (self._target.symbol.kind == "method")

    def _declares(self, mention: Occurrence) -> bool:
        place = position(mention.node)
        key = mention.is_key and place not in ("jsx_attribute", "pair_pattern.key")
        return key or mention in self._namesakes or place == "method_declaration.name"

    def _gives_a_member(self, mention: Occurrence) -> bool:
        own = text_of(mention.receiver) in SELVES and is_assigned(mention)
        return mention.is_token and (own or self._declares(mention))

    def _declared(self, mention: Occurrence) -> Verdict:
        """Another declaration: the same member, an override, an interface's, or a stranger's."""
        place = position(mention.node)
        if place in _DATA_KEYS:
            return False
        if in_anonymous_class(mention):
            return None
        same_class = mention.source is self._target.source or self._dialect is C
        if mention.owner == self._owner and same_class:
            return True
        return None if mention.owner in self.relatives or place in _IN_INTERFACES else False

    def _received(self, mention: Occurrence, receiver: Node) -> Verdict:
        sign, after = text_of(mention.separator), mention.source.data[mention.end :][:1]
        if self._dialect is RUST and sign == "." and after not in b"(:":
            return False
        if (known := self._receivers.is_ours(mention, receiver)) is not None:
            return known
        if self._strangers:
            return None
        # A path names its type outright, and this one has named another.
        if sign == "::" and self._dialect is not JAVA:
            return False
        return None if LIBRARY_MEMBER.fullmatch(mention.name) else True

    def _bare(self, mention: Occurrence) -> Verdict:
        source, token = mention.source, self._target.token
        bindings = [] if is_java_call(mention) else source.bindings(mention.name, mention.node)
        if bindings and bindings[0].scope != source.root:
            return source is token.source and bindings[0].scope == token.scope
        if not self._dialect.implicit_this:
            return False
        if (known := self._receivers.class_is_ours(mention.owner)) is not None:
            return known
        imports = [m for m in source.mentions(mention.name) if inside(m.node, "import_declaration")]
        if imports:
            return agreed(map(self.means_target, imports))
        around = (s for s in source.symbols if s.start <= mention.line <= s.end)
        if source is token.source and any(symbol.name == self._owner for symbol in around):
            return True
        # It may come from `import static Owner.*`.
        if self._dialect is JAVA and source.mentions(self._owner):
            return None if self._strangers else True
        return False

    def _sets_field(self, mention: Occurrence) -> bool:
        """`Owner(name=…)` names a field where the class has no `__init__` of its own."""
        callee = text_of(field(inside(mention.node, "call"), "function")).rpartition(".")[2]
        ours = (mention.owner if callee == "cls" else callee) in self._family
        init = f"{self._owner}.__init__"
        own_init = any(symbol.qualified.endswith(init) for symbol in self._target.source.symbols)
        return self._target.symbol.kind == "field" and ours and not own_init

    def _in_string(self, mention: Occurrence) -> Verdict:
        string = mention.node.parent
        is_index = string and position(string) == "subscript_expression.index"
        if mention.node.type == "preproc_arg" or (self._dialect is SCRIPT and is_index):
            return None
        if self._dialect is PYTHON and (holder := named_by_string(mention)):
            return self._received(mention, holder)
        dotted = rf"[\w.]+\.{re.escape(self._owner)}\.{re.escape(mention.name)}"
        return self._dialect is PYTHON and bool(re.fullmatch(dotted, text_of(mention.node)))


def _is_unpacked(mention: Occurrence) -> bool:
    """As in `const { name } = something`."""
    shorthand = mention.node.type == "shorthand_property_identifier_pattern"
    return shorthand or position(mention.node) == "pair_pattern.key"
