"""Which mentions in JavaScript and TypeScript mean a given definition: scopes, then modules."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.project import Project, Target
from agents.workspace.symbols.source import Mention, Source
from agents.workspace.symbols.verdicts import Verdict, agreed, any_of

if TYPE_CHECKING:
    from tree_sitter import Node

_REQUIRE = r"""(?:require|import)\(\s*["']([^"']+)["']\s*\)"""
_LOADED = re.compile(rf"\(?(?:await\s+)?{_REQUIRE}\)?")
_PASSED_ON = re.compile(
    rf"""export\s*\*\s*from\s*["']([^"']+)|(?:module\.exports\s*=\s*|\.\.\.){_REQUIRE}(?![.(])"""
)
_IS_MODULE = re.compile(r"^\s*(?:import|export)\b|\brequire\(|\bexports\b", re.MULTILINE)
_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_EXPORTS = ("exports", "module.exports")


def exported_entry(mention: Mention) -> Node | None:
    """The entry of `module.exports = {…}`, or the `exports.name = …`, that this name heads."""
    node, parent = mention.node, mention.node.parent
    if text_of(mention.receiver) in _EXPORTS:
        return (
            parent.parent if parent and position(parent) == "assignment_expression.left" else None
        )
    entry = parent if mention.is_key else node
    holder = entry and entry.parent
    if holder and holder.type == "object" and text_of(field(holder.parent, "left")) in _EXPORTS:
        return entry
    return None


def modules_behind(project: Project, importer: str, specifier: str) -> list[str]:
    """The files that a specifier may load. An alias such as `@/lib/x` is matched by its end."""
    if specifier.startswith("."):
        stem = _SUFFIX.sub("", posixpath.normpath(posixpath.join(importer, "..", specifier)))
        index = posixpath.normpath(f"{stem}/index")
        files = (base + suffix for base in (stem, index) for suffix in _SUFFIXES)
        return [path for path in files if path in project.paths]
    tail = _SUFFIX.sub("", re.sub(r"^[@~#$]\w*/", "/", specifier)).lstrip("/")
    endings = (f"/{tail}", f"/{tail}/index") if "/" in specifier else ()
    return [path for path in project.paths if _SUFFIX.sub("", f"/{path}").endswith(endings)]


def module_of(source: Source, node: Node) -> str | None:
    """The specifier of the module that an expression stands for as a whole."""
    loaded = [text_of(node)]
    for binding in source.bindings(text_of(node), node) if node.type == "identifier" else ():
        if position(binding.node) in ("namespace_import", "import_clause"):
            return _specifier(inside(binding.node, "import_statement"))
        if position(binding.node) == "variable_declarator.name":
            loaded.append(text_of(field(binding.declarer, "value")))
    return next((match[1] for match in map(_LOADED.fullmatch, loaded) if match), None)


def _specifier(statement: Node | None) -> str:
    return text_of(field(statement, "source"))[1:-1]


class ScriptNames:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._offered: dict[str, Verdict] = {}

    def means_target(self, mention: Mention) -> Verdict:
        source, node = mention.source, mention.node
        if not mention.is_token or self._is_html_tag(mention):
            return False
        if mention is self._target.token:
            return True
        if position(node) in ("import_specifier.name", "export_specifier.name") and (
            specifier := _specifier(inside(node, "import_statement", "export_statement"))
        ):
            return self._offers(source, specifier)
        if (entry := exported_entry(mention)) and entry != node:
            value = field(entry, "value", "right")
            return bool(value and text_of(value) == mention.name) and self._looked_up(source, value)
        if mention.receiver:
            return self._member(source, mention.receiver)
        if position(node) == "pair_pattern.key":
            return self._destructured(mention)
        return mention.is_bare and self._looked_up(source, node)

    def _is_html_tag(self, mention: Mention) -> bool:
        return (
            bool(re.fullmatch(r"jsx_\w+\.name", position(mention.node)))
            and mention.name[0].islower()
        )

    def _looked_up(self, source: Source, at: Node | None) -> Verdict:
        if bindings := source.bindings(self._target.name, at or source.root):
            return agreed(map(self._bound, bindings))
        # Plain scripts share their top-level names.
        token = self._target.token
        if _IS_MODULE.search(token.source.text) or token.scope != token.source.root:
            return False
        return None if self._target.namesakes else True

    def _bound(self, binding: Mention) -> Verdict:
        token = self._target.token
        if binding.source is token.source and binding.scope == token.scope:
            return token.declarer is not None
        if position(binding.node) == "import_specifier.name":
            return self.means_target(binding)
        if binding.node.type == "shorthand_property_identifier_pattern":
            return self._destructured(binding)
        return False

    def _destructured(self, mention: Mention) -> Verdict:
        pattern = inside(mention.node, "object_pattern")
        value = field(pattern and pattern.parent, "value")
        whole = pattern and position(pattern) == "variable_declarator.name"
        return self._member(mention.source, value) if whole and value else False

    def _member(self, source: Source, receiver: Node) -> Verdict:
        if specifier := module_of(source, receiver):
            return self._offers(source, specifier)
        if text_of(receiver) in _EXPORTS:
            return self._exports(source.path)
        if text_of(receiver) == "this" and source is self._target.source:
            return None if not self._target.token.declarer else False
        # A member of a TypeScript namespace.
        return self._target.symbol.qualified.split(".")[-2:-1] == [text_of(receiver).split(".")[-1]]

    def _offers(self, importer: Source, specifier: str) -> Verdict:
        paths = modules_behind(self._target.project, importer.path, specifier)
        if not paths and specifier.startswith(".") and not specifier.endswith(".json"):
            return None
        return agreed(map(self._exports, paths))

    def _exports(self, path: str) -> Verdict:
        """Whether the module exports the target under its own name."""
        if path not in self._offered:
            self._offered[path] = False
            source = self._target.project.source(path)
            named = [m for m in source.mentions(self._target.name) if _is_export(m)]
            passed_on = ("".join(groups) for groups in _PASSED_ON.findall(source.text))
            self._offered[path] = (
                agreed(map(self.means_target, named))
                if named
                else any_of(self._offers(source, specifier) for specifier in passed_on)
            )
        return self._offered[path]


def _is_export(mention: Mention) -> bool:
    if position(mention.node) == "export_specifier.name":
        return not field(mention.node.parent, "alias")
    if mention.declarer and mention.scope == mention.source.root:
        statement = inside(mention.node, "export_statement")
        return bool(statement) and not text_of(statement).startswith("export default")
    return mention.is_token and exported_entry(mention) is not None
