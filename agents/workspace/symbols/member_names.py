"""Which mentions mean a given method or field. That turns on the type of each receiver."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from agents.core.errors import ToolError
from agents.workspace.symbols.dialects import JAVA, PYTHON, RUST, SCRIPT, C
from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.package_names import is_java_call
from agents.workspace.symbols.project import Target
from agents.workspace.symbols.python_names import Modules, named_by_string
from agents.workspace.symbols.script_names import module_of
from agents.workspace.symbols.source import CLASSES, Mention, Source
from agents.workspace.symbols.verdicts import Verdict, agreed

if TYPE_CHECKING:
    from tree_sitter import Node

_SELVES = ("self", "this", "cls", "Self", "super", "super()", "type(self)", "self.__class__")
_ASSIGNED = ("assignment.left", "assignment_expression.left")
_HEAD = re.compile(r"[\s:&*(]*(?:(?:new|mut|const|struct) +)*[\"']?((?:\w+(?:\.|::))*\w+)")
_BUILT_IN_VALUE = re.compile(
    r"""[\[{\d]|[fbr]?["'`]|(?:[\s:&]|new |mut |std::)*(?:dict|list|set|str|string|bytes|tuple|map
    |vector|vec|Vec|String\w*|\w*(?:List|Map|Set)|Array|Math|JSON|Object|console|System)\b""",
    re.VERBOSE,
)
# An unknown receiver of one of these is as likely a list, a string or a file as the user's class.
_LIBRARY_MEMBERS = frozenset(
    re.findall(
        r"\w+",
        """add append at begin call catch clear clone close concat contains copy count decode delete
        empty encode end entries equals error exists extend filter find first flush foreach format
        get has includes index insert isempty is_empty items iter join keys last len length load
        lock log lower map match max message min name next on open parse path pop push push_back put
        read reduce remove replace reset reverse run search send set size slice sort split start
        string strip sum test text then tostring to_string trim type update upper value values wait
        write""",
    )
)


class MemberNames:
    def __init__(self, target: Target) -> None:
        self._target, self._dialect = target, target.source.dialect
        self._owner = target.token.owner or "".join(target.symbol.qualified.split(".")[-2:-1])
        self._modules = Modules(target.project)
        self._definitions = {source.name_of(symbol): symbol for source, symbol in target.namesakes}

    def check_free(self) -> None:
        """Refuse a member whose name the language or a base type dictates."""
        symbol, source = self._target.symbol, self._target.source
        head = "\n".join(source.text.split("\n")[symbol.start - 1 : self._target.token.line])
        special = re.fullmatch(r"__\w+__|constructor", symbol.name) or symbol.name == self._owner
        inherited = re.search(r"\b[Oo]verride\b", head) or field(
            inside(self._target.token.node, "impl_item"), "trait"
        )
        if special or inherited:
            raise ToolError(
                f"`{symbol.qualified}` is used implicitly, or through a base type. Use edit_file."
            )

    @cached_property
    def family(self) -> set[str]:
        """The owner, and the classes that derive from it."""
        family, pending = set(), [self._owner] if self._owner else []
        while pending:
            family.add(name := pending.pop())
            pending += {child for child, bases in self._classes(name) if name in bases} - family
        return family

    def means_target(self, mention: Mention) -> Verdict:
        if mention is self._target.token:
            return True
        if not mention.is_token:
            return self._in_string(mention)
        if self._dialect is JAVA and not self._shares_namespace(mention):
            return False
        if self._declares(mention):
            return self._declared(mention)
        if mention.separator:
            return self._received(mention, mention.receiver)
        if position(mention.node) == "keyword_argument.name":
            return self._sets_field(mention)
        if (
            inside(mention.node, "object_pattern")
            and self._dialect is SCRIPT
            and (mention.is_key or "shorthand" in mention.node.type)
        ):
            return None
        return self._bare(mention)

    def _shares_namespace(self, mention: Mention) -> bool:
        imported = inside(mention.node, "import_declaration") is not None
        return imported or is_java_call(mention) == (self._target.symbol.kind == "method")

    def _classes(self, name: str) -> list[tuple[str, list[str]]]:
        """The classes in the files that spell a name, each with the other words of its heading."""
        return [
            (symbol.name, re.findall(r"\w+", symbol.signature.partition(symbol.name)[2]))
            for source in self._target.project.spelling(name)
            for symbol in source.symbols
            if symbol.kind in CLASSES
        ]

    @cached_property
    def _bases(self) -> set[str]:
        bases, pending = set(), [self._owner]
        while pending:
            bases.add(name := pending.pop())
            pending += {
                b
                for child, words in self._classes(name)
                if child == name
                for b in words
                if b[0].isupper()
            } - bases
        return bases

    def _declares(self, mention: Mention) -> bool:
        if mention in self._definitions:
            return self._definitions[mention].kind in ("method", "field") or mention.is_key
        unpacks = position(mention.node) in ("pair_pattern.key", "jsx_attribute")
        return (mention.is_key and not unpacks) or position(
            mention.node
        ) == "method_declaration.name"

    def _declared(self, mention: Mention) -> Verdict:
        """Another declaration: the same member, an override, an interface's, or a stranger's."""
        place = position(mention.node)
        if place in ("pair.key", "field_initializer.field", "field_pattern.name"):
            return False
        if place == "field_declaration.name":
            return False
        if mention.owner == self._owner and (
            mention.source is self._target.source or self._dialect is C
        ):
            return True
        related = mention.owner in self.family | self._bases
        return (
            None
            if related
            or place
            in ("method_elem.name", "method_signature.name", "function_signature_item.name")
            else False
        )

    @cached_property
    def _strangers(self) -> set[str]:
        """The other classes, or "" for plain objects, that have a member of this name."""
        own = (m for m in self._target.mentions if m.is_token and m is not self._target.token)
        declared = {
            "" if position(m.node) == "pair.key" else m.owner
            for m in own
            if self._declares(m) or (text_of(m.receiver) in _SELVES and _is_assigned(m))
        }
        return declared - self.family

    def _received(self, mention: Mention, receiver: Node | None) -> Verdict:
        after = mention.source.data[mention.end : mention.end + 3].lstrip()
        if (
            self._dialect is RUST
            and text_of(mention.separator) == "."
            and not after.startswith((b"(", b"::"))
        ):
            return False
        if receiver and (known := self._typed(mention, receiver)) is not None:
            return known
        # A path names its type outright, so any other path is another type's.
        if text_of(mention.separator) == "::" and self._dialect is not JAVA and not self._strangers:
            return False
        return None if self._strangers or mention.name.lower() in _LIBRARY_MEMBERS else True

    def _typed(self, mention: Mention, receiver: Node) -> Verdict:
        source, text = mention.source, text_of(receiver)
        if text in _SELVES:
            return self._is_ours(mention.owner)
        if self._is_module(source, receiver) and text.rpartition(".")[2] not in self.family:
            return False
        holder, _, name = text.replace("->", ".").rpartition(".")
        if name.isidentifier() and holder in _SELVES:
            declared = [m for m in source.mentions(name) if m.owner == mention.owner and m.is_token]
            nodes = [
                m.node.parent.parent
                if m.separator and m.node.parent
                else m.declarer or m.node.parent
                for m in declared
                if _is_assigned(m)
                or m.is_key
                or (m.declarer and m.scope.type in ("class_definition", "class_body"))
            ]
        elif text.isidentifier() and text not in self.family | self._strangers:
            nodes = [binding.declarer for binding in source.bindings(text, receiver)]
        else:
            nodes = []
        kinds = [self._described(_description(node)) for node in nodes]
        return agreed(kinds) if kinds else self._described(text)

    def _is_module(self, source: Source, receiver: Node) -> bool:
        """A module, or something out of a library, as opposed to an object of the project's."""
        if self._dialect is SCRIPT:
            specifier = module_of(source, receiver)
            return bool(specifier) and not str(specifier).startswith(".")
        module = self._modules.behind(source, receiver) if self._dialect is PYTHON else None
        if module is None:
            return False
        foreign = module[0] != "." and not any(
            self._modules.find(source.path, name)
            for name in (module.partition(".")[0], module.rpartition(".")[0])
        )
        return foreign or bool(self._modules.find(source.path, module))

    def _described(self, text: str) -> Verdict:
        """What a type, or the expression that makes a value, says about that value."""
        if head := _HEAD.match(text):
            rest = text[head.end() :]
            parts = [part.removeprefix("New") for part in re.split(r"\.|::", head[1])]
            made = (
                parts[-2:]
                if parts[-1] == "new" or rest.startswith("(") and self._dialect is RUST
                else parts[-1:]
            )
            verdicts = [self._is_ours(part) for part in made if self._is_ours(part) is not None]
            if verdicts and not re.search(r"\)\s*[.\[]", rest):
                return verdicts[0]
        ours = any(re.search(rf"\b{re.escape(name)}\b", text) for name in self.family)
        return (
            False
            if _BUILT_IN_VALUE.match(text)
            and not (ours and text[-1] in ")]" and not text.startswith(("[", "list")))
            else None
        )

    def _is_ours(self, owner: str) -> Verdict:
        if owner and owner in self.family:
            return True
        return False if owner and owner in self._strangers else None

    def _bare(self, mention: Mention) -> Verdict:
        if not mention.is_bare:
            return False
        source, token = mention.source, self._target.token
        bindings = [] if is_java_call(mention) else source.bindings(mention.name, mention.node)
        if bindings and bindings[0].scope != source.root:
            return source is token.source and bindings[0].scope == token.scope
        if not self._dialect.implicit_this:
            return False
        if (known := self._is_ours(mention.owner)) is not None:
            return known
        imported = [
            m
            for m in source.mentions(mention.name)
            if m.receiver and inside(m.node, "import_declaration")
        ]
        if imported:
            return agreed(map(self.means_target, imported))
        # An inner class, or `import static Owner.*`.
        return (
            self._dialect is JAVA
            and bool(source.mentions(self._owner))
            and (None if self._strangers else True)
        )

    def _sets_field(self, mention: Mention) -> Verdict:
        """`Owner(name=…)` names a field where the class makes its own `__init__`."""
        callee = text_of(field(inside(mention.node, "call"), "function")).rpartition(".")[2]
        own_init = any(
            s.qualified.endswith(f"{self._owner}.__init__") for s in self._target.source.symbols
        )
        is_ours = callee in self.family or (callee == "cls" and mention.owner in self.family)
        return self._target.symbol.kind == "field" and is_ours and not own_init

    def _in_string(self, mention: Mention) -> Verdict:
        if mention.node.type == "preproc_arg":
            return None
        if self._dialect is PYTHON and (holder := named_by_string(mention)):
            return self._received(mention, holder)
        content = text_of(mention.node)
        dotted = re.fullmatch(r"[\w.]+", content) and mention.node.type == "string_content"
        return bool(dotted) and content.endswith(f".{self._owner}.{mention.name}")


def _is_assigned(mention: Mention) -> bool:
    return bool(
        mention.separator and mention.node.parent and position(mention.node.parent) in _ASSIGNED
    )


def _description(declarer: Node | None) -> str:
    """The declared type of a variable, or else its first value."""
    holder = declarer.parent if declarer and declarer.type == "variable_declarator" else None
    kind = text_of(field(declarer, "type") or field(holder, "type"))
    if kind and kind not in ("var", "auto"):
        return kind
    looped = declarer and declarer.type.startswith(("for", "range", "enhanced_for"))
    value = field(declarer, "value", "right") or field(field(declarer, "declarator"), "value")
    return "" if looped else text_of(value)
