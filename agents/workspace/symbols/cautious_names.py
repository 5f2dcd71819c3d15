"""Which mentions mean a given definition in C#, Kotlin, Swift, Ruby, PHP, Lua and Scala.

Little is known here of their types and modules. So a mention is settled only where its own scope,
its receiver's declaration or the file's imports settle it, and is otherwise left in doubt.
"""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.dialects import KOTLIN, LUA, PHP, RUBY, SCALA, SWIFT
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.nodes import ancestors, contains, inside, position, previous, text_of
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.verdicts import Verdict
from context_loom.parsing import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_SELVES = ("this", "$this", "self", "Self", "static")
_PACKAGE = regex(r"^(?:<\?php)?[ \t]*(?:package|namespace)\s+([\w.\\]+)", re.MULTILINE)
_IMPORT = regex(r"^[ \t]*(?:global )?(?:import|using|use)\s.*", re.MULTILINE)
_HAS_BASE = regex(r"[:<]|\b(?:extends|implements|with)\b")
_MIXES_IN = regex(r"^[ \t]+(?:include|extend|prepend|use)\s+[A-Z\\]", re.MULTILINE)
_MADE = r"(?:new\s+(\w+)|([A-Z]\w*)(?:[.:]new\b|(?=\()))(?:\((?:[^()]|\([^()]*\))*\))?"
_REQUIRED = r"""require\s*\(?\s*["']([\w./]+)["']\s*\)?"""
_CHANGES_THIS = regex(r"(?:\b(?:apply|run|build\w+|instance_e\w+)|\bwith\s*\(.*\))\s*$")


def has_bases(source: Source, name: str) -> bool:
    """Whether the type of this name, as this file defines it, inherits or mixes in anything."""
    lines = source.text.split("\n")
    for symbol in (symbol for symbol in source.symbols if symbol.name == name):
        text = "\n".join(lines[symbol.start - 1 : symbol.end])
        head = text.partition(name)[2].partition("\n" if source.dialect is RUBY else "{")[0]
        inherits = _HAS_BASE.search(re.sub(r"\((?:[^()]|\([^()]*\))*\)|<.*?>|\[.*?\]", "", head))
        if inherits or _MIXES_IN.search(text) or "setmetatable" in text:
            return True
    return False


class CautiousNames:
    def __init__(self, target: Target) -> None:
        self._target, self._home, self._dialect = target, target.source, target.source.dialect
        self.is_member = target.symbol.kind in ("method", "field")
        self._rivals = [
            (source, symbol)
            for source, symbol in target.namesakes
            if symbol.kind != "impl" and not self._constructs(source, symbol)
        ]

    def means_target(self, mention: Occurrence) -> Verdict:
        if not mention.is_token:
            return self._in_text(mention)
        if inside(mention.node, "ERROR"):
            return None
        for source, symbol in self._rivals:
            if source.name_of(symbol) is mention:
                return False if self._is_unrelated(source, symbol) else None
        if position(mention.node) == "variable_name":
            # PHP's variables have names of their own, but `self::$name` is a field.
            return None if self._target.symbol.kind == "field" and _sign(mention) else False
        if _is_label(mention):
            return None if self.is_member else False
        if sign := _sign(mention):
            return self._qualified(mention, _token_before(sign))
        return self._bare(mention)

    def _constructs(self, source: Source, symbol: Symbol) -> bool:
        return self._target.holds(source, symbol) and symbol.qualified.endswith(
            f"{symbol.name}.{symbol.name}"
        )

    def _in_text(self, mention: Occurrence) -> Verdict:
        """A string or a symbol that is only the name, or ends in it, may be used to look it up."""
        data, kind = mention.source.data, mention.node.type
        before = data[mention.start - 1 : mention.start]
        if "comment" in kind or "identifier" in kind:
            return False
        if before == b"$" and self._dialect is KOTLIN:
            return self._bare(mention)
        quoted = before in b"\"'.:\\@" and data[mention.end :].startswith((b'"', b"'", b"::"))
        return None if quoted or "symbol" in kind or kind in ("bare_string", "ERROR") else False

    def _is_unrelated(self, source: Source, symbol: Symbol) -> bool:
        """Whether another definition of the name can neither override the target nor serve it."""
        if symbol.kind not in ("method", "field") or not self.is_member:
            either_is_member = self.is_member or symbol.kind in ("method", "field")
            return either_is_member or (source is not self._home and _is_local(source, symbol))
        owner = symbol.qualified.split(".")[-2]
        if self._dialect is LUA:
            return "setmetatable" not in source.text + self._home.text
        related = has_bases(source, owner) or has_bases(self._home, self._target.enclosing)
        return owner != self._target.enclosing and not related

    def _bare(self, mention: Occurrence) -> Verdict:
        source, token = mention.source, self._target.token
        bindings = [
            binding
            for binding in source.bindings(mention.name, mention.node)
            if binding.scope != source.root and binding.scope.type not in self._dialect.bodies
        ]
        if bindings and token not in bindings:
            called = source.data[mention.end : mention.end + 1] == b"("
            first = bindings[0].declarer
            in_own_value = (
                first and contains(first.parent, mention.node) and not _is_parameter(first)
            )
            return False if mention.declarer or not (called or in_own_value) else None
        if mention.declarer and mention.scope != token.scope:
            return None
        if self.is_member:
            if not self._dialect.implicit_this:
                return False
            return None if _has_other_this(mention) else self._of_type(source, mention.owner)
        return self._at_top_level(mention)

    def _at_top_level(self, mention: Occurrence) -> Verdict:
        source, enclosing = mention.source, self._target.enclosing
        if source is not self._home and _is_local(self._home, self._target.symbol):
            return False
        for file, symbol in self._rivals:
            if symbol.kind in ("method", "field"):
                if self._dialect.implicit_this and mention.owner:
                    return None
            elif file is source or not _is_local(file, symbol):
                return False if file is not self._home and _is_local(file, symbol) else None
        package = _package(self._home)
        if enclosing and not package.endswith(enclosing):
            around = (s for s in source.symbols if s.start <= mention.line <= s.end)
            if any(symbol.name == enclosing for symbol in around):
                return True
            package = enclosing
        elif _package(source) == package:
            return True
        imports = "\n".join(_IMPORT.findall(source.text))
        opened = rf"\b{re.escape(package)}(?:;|[.\\](?:[*_]|{re.escape(mention.name)}\b|\{{))"
        return True if not package or re.search(opened, imports) else None

    def _qualified(self, mention: Occurrence, receiver: Node | None) -> Verdict:
        if self.is_member:
            return self._of_receiver(mention, receiver)
        written = mention.source.data[: mention.start].rpartition(b"\n")[2].decode()
        if self._dialect is PHP and text_of(_sign(mention)) != "\\":
            return False
        path = re.split(r"[^\w.:\\]", written)[-1].strip(".:\\").replace("::", ".")
        outer = self._target.symbol.qualified.rpartition(".")[0]
        if path in (_package(self._home), outer) and not self._rivals:
            return True if path or self._dialect in (PHP, RUBY) else None
        # Elsewhere, a top-level function can be called as if it were a method.
        return False if self._dialect is LUA and path != "_G" else None

    def _of_receiver(self, mention: Occurrence, receiver: Node | None) -> Verdict:
        source, name = mention.source, text_of(receiver)
        if receiver and name in _SELVES:
            return None if _has_other_this(mention) else self._of_type(source, mention.owner)
        if made := re.fullmatch(rf"\(?{_MADE}\)?", name):
            return self._of_type(source, made[1] or made[2])
        if not receiver or not re.fullmatch(r"\$?\w+", name):
            return None
        types = {_declared_type(found) for found in _declarations(source, receiver)} or {name}
        return self._of_type(source, types.pop()) if len(types) == 1 else None

    def _of_type(self, source: Source, name: str) -> Verdict:
        """Whether the member is the target, on something of this type or Lua module."""
        if self._is_type_of(source, name, self._home, self._target.symbol):
            return True
        others = (rival for rival in self._rivals if self._is_type_of(source, name, *rival))
        return False if any(self._is_unrelated(*rival) for rival in others) else None

    def _is_type_of(self, user: Source, name: str, source: Source, member: Symbol) -> bool:
        owner = member.qualified.rpartition(".")[0].rpartition(".")[2]
        if self._dialect is not LUA:
            return bool(owner) and name == owner
        module = re.sub(r"(?:/init)?\.lua$", "", f"/{source.path}")
        returned = source.text.split()[-2:] == ["return", owner]
        return (user is source and name == owner) or (returned and _loads(name, module))


def _loads(name: str, module: str) -> bool:
    return name.startswith("/") and module.endswith(name)


def _declarations(source: Source, receiver: Node) -> list[Occurrence]:
    name = text_of(receiver).removeprefix("$")
    return source.bindings(name, receiver.named_children[0] if receiver.children else receiver)


def _declared_type(binding: Occurrence) -> str:
    """The type that a variable's line gives it; for a Lua module, its path from a slash on."""
    data = binding.source.data
    before = data[: binding.start].rpartition(b"\n")[2].decode()
    after = data[binding.end :].partition(b"\n")[0].decode()
    if required := re.fullmatch(rf"\s*=\s*{_REQUIRED};?\s*", after):
        return posixpath.join("/", required[1].replace(".", "/"))
    if binding.source.dialect is LUA and after.replace(" ", "").startswith("={"):
        return binding.name
    if binding.source.dialect in (KOTLIN, SCALA, SWIFT):
        written = re.match(r":\s*(\w+)[?!]?\s*(?:[,)={]|$)", after)
    else:
        written = re.search(r"(?:^|[\s(,?])([A-Z]\w*)\??\s+\$?$", before)
    made = re.match(rf"\s*=\s*{_MADE}\s*(?:;|$)", after)
    return written[1] if written else (made[1] or made[2] if made else "")


def _token_before(node: Node) -> Node | None:
    """What stands right before a node, the signs of an optional value aside."""
    before = next(filter(None, map(previous, (node, *ancestors(node)))), None)
    return _token_before(before) if before and text_of(before) in ("?", "!") else before


def _sign(mention: Occurrence) -> Node | None:
    node = mention.node
    before = _token_before(
        node.parent if node.parent and position(node) == "variable_name" else node
    )
    return before if before and text_of(before) in mention.source.dialect.separators else None


def _is_label(mention: Occurrence) -> bool:
    """A named argument, a key or the like, which refers to nothing in scope."""
    data, parent = mention.source.data, mention.node.parent
    listed = data[: mention.start].rstrip().endswith((b"(", b","))
    given = listed and re.compile(rb"\s*=(?![=>])").match(data, mention.end)
    initialises = parent and position(parent) == "initializer_expression" and not mention.separator
    assigns = initialises and position(mention.node) == "assignment_expression.left"
    labelled = position(mention.node) in mention.source.dialect.labels
    return labelled or bool((given or assigns) and not mention.declarer)


def _is_parameter(declarer: Node) -> bool:
    return "parameter" in declarer.type or declarer.type.startswith("for")


def _has_other_this(mention: Occurrence) -> bool:
    """In a block such as Kotlin's `apply`, or in an anonymous class, `this` is another object."""
    for node in ancestors(mention.node):
        before = mention.source.data[: node.start_byte].rpartition(b"\n")[2].decode()
        is_block = node.type in ("lambda_literal", "block", "do_block")
        anonymous = node.type in ("object_literal", "anonymous_class")
        if (
            anonymous
            or position(node) == "instance_expression"
            or (is_block and _CHANGES_THIS.search(before))
        ):
            return node.type != "type_identifier"
    return False


def _is_local(source: Source, symbol: Symbol) -> bool:
    """Whether a definition is out of every other file's sight."""
    line = source.text.split("\n")[symbol.start - 1].lstrip()
    return source.dialect is LUA and line.startswith("local ")


def _package(source: Source) -> str:
    return found[1] if (found := _PACKAGE.search(source.text.removeprefix("\ufeff"))) else ""
