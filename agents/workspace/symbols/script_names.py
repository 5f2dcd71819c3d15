"""Which mentions in JavaScript and TypeScript mean a given definition: scopes, then modules."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.markup_names import is_component
from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.script_modules import (
    EXPORTS,
    exported_entry,
    is_export,
    module_of,
    modules_behind,
    passed_on,
    specifier_around,
)
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.verdicts import Verdict, agreed, any_of

if TYPE_CHECKING:
    from tree_sitter import Node

_IS_MODULE = regex(r"^[ \t]*(?:import|export)\b|\brequire\(|\bexports\b", re.MULTILINE)


class ScriptNames:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._offered: dict[str, Verdict] = {}

    def means_target(self, mention: Occurrence) -> Verdict:
        source, node = mention.source, mention.node
        if not mention.is_token or _is_html_tag(mention):
            return False
        if mention is self._target.token:
            return True
        listed = position(node) in ("import_specifier.name", "export_specifier.name")
        if listed and (specifier := specifier_around(node)):
            return self._offers(source, specifier)
        if (entry := exported_entry(mention)) and entry != node:
            value = field(entry, "value", "right")
            return text_of(value) == mention.name and self._looked_up(source, value)
        if mention.receiver:
            return self._member(source, mention.receiver)
        if position(node) == "pair_pattern.key":
            return self._destructured(mention)
        return mention.is_bare and self._looked_up(source, node)

    def _looked_up(self, source: Source, at: Node | None) -> Verdict:
        if bindings := source.bindings(self._target.name, at or source.root):
            return agreed(map(self._bound, bindings))
        # Plain scripts share their top-level names.
        token = self._target.token
        is_module = is_component(token.source.path) or _IS_MODULE.search(token.source.text)
        if is_module or token.scope != token.source.root:
            return False
        return None if self._target.namesakes else True

    def _bound(self, binding: Occurrence) -> Verdict:
        token = self._target.token
        if binding.source is token.source and binding.scope == token.scope:
            return token.declarer is not None
        if position(binding.node) == "import_specifier.name":
            return self.means_target(binding)
        if binding.node.type == "shorthand_property_identifier_pattern":
            return self._destructured(binding)
        return False

    def _destructured(self, mention: Occurrence) -> Verdict:
        pattern = inside(mention.node, "object_pattern")
        value = field(pattern and pattern.parent, "value")
        whole = pattern and position(pattern) == "variable_declarator.name"
        return self._member(mention.source, value) if whole and value else False

    def _member(self, source: Source, receiver: Node) -> Verdict:
        if specifier := module_of(source, receiver):
            return self._offers(source, specifier)
        if text_of(receiver) in EXPORTS:
            return self._exports(source.path)
        if text_of(receiver) == "this" and source is self._target.source:
            return False if self._target.token.declarer else None
        # A member of a TypeScript namespace.
        return text_of(receiver).rpartition(".")[2] == self._target.enclosing

    def _offers(self, importer: Source, specifier: str) -> Verdict:
        paths = modules_behind(self._target.project, importer.path, specifier)
        if not paths and specifier.startswith(".") and not specifier.endswith(".json"):
            return None
        return agreed(map(self._exports, paths))

    def _exports(self, path: str) -> Verdict:
        """Whether the module exports the target under its own name."""
        if path not in self._offered:
            # Imports may run in a circle.
            self._offered[path] = False
            source = self._target.project.source(path)
            if named := list(filter(is_export, source.mentions(self._target.name))):
                self._offered[path] = agreed(map(self.means_target, named))
            else:
                self._offered[path] = any_of(self._offers(source, s) for s in passed_on(source))
        return self._offered[path]


def _is_html_tag(mention: Occurrence) -> bool:
    return position(mention.node).endswith("_element.name") and mention.name[0].islower()
