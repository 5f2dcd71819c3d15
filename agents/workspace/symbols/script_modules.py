"""What JavaScript and TypeScript files load and export, as ES modules or through CommonJS."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.lookup import SymbolSearch
from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.source import Occurrence, Source

if TYPE_CHECKING:
    from tree_sitter import Node

EXPORTS = ("exports", "module.exports")
_REQUIRE = r"""(?:require|import)\(\s*["']([^"']+)["']\s*\)"""
_LOADED = regex(rf"\(?(?:await\s+)?{_REQUIRE}\)?")
_PASSED_ON = regex(
    rf"""export\s*\*\s*from\s*["']([^"']+)|(?:module\.exports\s*=\s*|\.\.\.){_REQUIRE}(?![.(])"""
)
_SUFFIX = regex(r"(?:\.d)?\.[cm]?[jt]sx?$")
_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", "")


def exported_entry(mention: Occurrence) -> Node | None:
    """The entry of `module.exports = {…}`, or the `exports.name = …`, that this name heads."""
    node, parent = mention.node, mention.node.parent
    if parent and text_of(mention.receiver) in EXPORTS:
        return parent.parent if position(parent) == "assignment_expression.left" else None
    entry = parent if mention.is_key else node
    holder = entry and entry.parent
    if holder and holder.type == "object" and text_of(field(holder.parent, "left")) in EXPORTS:
        return entry
    return None


def is_export(mention: Occurrence) -> bool:
    """Whether the module exports something under this name, here."""
    if position(mention.node) == "export_specifier.name":
        return not field(mention.node.parent, "alias")
    if mention.declarer and mention.scope == mention.source.root:
        return bool(inside(mention.node, "export_statement")) and not is_default_export(mention)
    return mention.is_token and exported_entry(mention) is not None


def is_default_export(mention: Occurrence) -> bool:
    statement = mention.declarer and mention.declarer.parent
    return text_of(statement).startswith("export default")


def passed_on(source: Source) -> list[str]:
    """The specifiers of the modules whose exports are all this one's too."""
    return ["".join(groups) for groups in _PASSED_ON.findall(source.text)]


def modules_behind(project: SymbolSearch, importer: str, specifier: str) -> list[str]:
    """The files that a specifier may load. An alias such as `@/lib/x` is matched by its end."""
    if specifier.startswith("."):
        stem = _SUFFIX.sub("", posixpath.normpath(posixpath.join(importer, "..", specifier)))
        index = posixpath.normpath(f"{stem}/index")
        files = (base + suffix for base in (stem, index) for suffix in _SUFFIXES)
        return [path for path in files if path in project.paths]
    tail = _SUFFIX.sub("", re.sub(r"^[@~#$]\w*/", "/", specifier)).lstrip("/")
    endings = (f"/{tail}", f"/{tail}/index") if "/" in specifier else ()
    alike = (path for path in project.paths if endings and tail in path)
    return [path for path in alike if _SUFFIX.sub("", f"/{path}").endswith(endings)]


def module_of(source: Source, node: Node) -> str | None:
    """The specifier of the module that an expression stands for as a whole."""
    loaded = [text_of(node)]
    for binding in source.bindings(text_of(node), node) if node.type == "identifier" else ():
        if position(binding.node) in ("namespace_import", "import_clause"):
            return specifier_around(binding.node)
        if position(binding.node) == "variable_declarator.name":
            loaded.append(text_of(field(binding.declarer, "value")))
    return next((match[1] for match in map(_LOADED.fullmatch, loaded) if match), None)


def specifier_around(node: Node) -> str:
    """The `from` of the import or export statement in which the node stands, if it has one."""
    statement = inside(node, "import_statement", "export_statement")
    return text_of(field(statement, "source"))[1:-1]
