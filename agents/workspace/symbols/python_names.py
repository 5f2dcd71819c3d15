"""Which mentions in Python mean a given function, class or variable: scopes, then imports."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.nodes import ancestors, field, inside, position, text_of
from agents.workspace.symbols.python_modules import DOTTED, Modules, import_around
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.verdicts import Verdict, agreed, any_of

if TYPE_CHECKING:
    from tree_sitter import Node

_STAR_IMPORT = regex(r"^[ \t]*from +([\w.]+) +import +\*", re.MULTILINE)
_BY_STRING = ("getattr", "setattr", "hasattr", "delattr", "object")
_FIXTURE = regex(r"@[\w.]*fixture\b")
_HOLDS_VALUES = regex(r"[\w.]*(?:Literal|Annotated)\[")


def in_all(mention: Occurrence) -> bool:
    """Whether this is an entry of `__all__`."""
    statement = inside(mention.node, "expression_statement")
    whole = mention.node.type == "string_content" and text_of(mention.node) == mention.name
    return whole and text_of(statement).startswith("__all__")


def named_by_string(mention: Occurrence) -> Node | None:
    """The object in `getattr(object, "name")`, `patch.object(object, "name")` and the like."""
    string = mention.node.parent
    if not string or text_of(mention.node) != mention.name or position(string) != "argument_list":
        return None
    callee = text_of(field(inside(string, "call"), "function"))
    return string.prev_named_sibling if callee.rpartition(".")[2] in _BY_STRING else None


class PythonNames:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._modules = Modules(target.project)
        self._offered: dict[str, Verdict] = {}
        decorated = text_of(inside(target.token.node, "decorated_definition"))
        self._is_fixture = bool(_FIXTURE.match(decorated))

    def means_target(self, mention: Occurrence) -> Verdict:
        source, node = mention.source, mention.node
        if not mention.is_token:
            return node.type == "string_content" and self._in_string(mention)
        if statement := import_around(node):
            return self._imported(mention, statement)
        if mention.receiver:
            return self._attribute(source, mention.receiver)
        return mention.is_bare and self._looked_up(source, node)

    def _looked_up(self, source: Source, at: Node) -> Verdict:
        if bindings := source.bindings(self._target.name, at):
            return agreed(map(self._bound, bindings))
        return any_of(self._offers(source, module) for module in _STAR_IMPORT.findall(source.text))

    def _bound(self, binding: Occurrence) -> Verdict:
        if statement := import_around(binding.node):
            return self._imported(binding, statement)
        token = self._target.token
        # pytest hands a fixture to the parameters that have its name.
        if self._is_fixture and inside(binding.node, "parameters"):
            return None
        if binding.source.path == f"{token.source.path}i":
            return binding.scope == binding.source.root and token.scope == token.source.root
        return binding.source is token.source and binding.scope == token.scope

    def _imported(self, mention: Occurrence, statement: Node) -> Verdict:
        module, aliased = field(statement, "module_name"), inside(mention.node, "aliased_import")
        if not module or mention.start < module.end_byte:
            return False
        if aliased and text_of(field(aliased, "name")) != mention.name:
            return False
        return self._offers(mention.source, text_of(module))

    def _attribute(self, source: Source, receiver: Node) -> Verdict:
        if module := self._modules.behind(source, receiver):
            return self._offers(source, module)
        # A module can also arrive through importlib, a fixture or another module's star import.
        if text_of(receiver) != PurePosixPath(self._target.source.path).stem:
            return False
        values = [field(m.declarer, "right") for m in source.bindings(text_of(receiver), receiver)]
        return None if not values or any("import" in text_of(v) for v in values) else False

    def _offers(self, importer: Source, module: str) -> Verdict:
        """Whether the module has the target under its name, by definition or by import."""
        paths = self._modules.find(importer.path, module)
        for path in paths:
            if path not in self._offered:
                # Imports may run in a circle.
                self._offered[path] = False
                source = self._target.project.source(path)
                self._offered[path] = self._looked_up(source, source.root)
        return agreed(self._offered[path] for path in paths)

    def _in_string(self, mention: Occurrence) -> Verdict:
        source, node = mention.source, mention.node
        if holder := named_by_string(mention):
            return self._attribute(source, holder)
        before = source.data[node.start_byte : mention.start].decode()
        if before and DOTTED.fullmatch(text_of(node).replace(":", ".", 1)):
            return self._offers(source, before[:-1])
        is_name = in_all(mention) or (_is_quoted_type(node) and not before.endswith("."))
        return is_name and self._looked_up(source, node)


def _is_quoted_type(node: Node) -> bool:
    if not inside(node, "type"):
        return False
    generics = (outer for outer in ancestors(node) if outer.type in ("generic_type", "subscript"))
    return not any(_HOLDS_VALUES.match(text_of(generic)) for generic in generics)
