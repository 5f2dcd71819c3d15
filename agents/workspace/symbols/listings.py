"""Mentions that only list a name (imports, exports, prototypes), and how to take one out."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from agents.patterns import regex
from agents.workspace.symbols.compiled_names import IMPORTS
from agents.workspace.symbols.dialects import KOTLIN, PHP, PYTHON, SCALA, SCRIPT, C
from agents.workspace.symbols.nodes import ancestors, field, inside, position, previous, text_of
from agents.workspace.symbols.python_names import in_all
from agents.workspace.symbols.script_modules import exported_entry
from agents.workspace.symbols.source import Occurrence, Source

if TYPE_CHECKING:
    from tree_sitter import Node

_IMPORT_LISTS = ("import_clause", "export_clause", "object_pattern", "use_list")
_COMMA = regex(rb"[ \t]*[,;][ \t]*")
_AFTER_ENTRY = regex(rb"[ \t]*,?[ \t]*(?:(?:#|//)[^\n]*)?(?:\n|\Z)")


class Span(NamedTuple):
    start: int
    end: int
    whole_lines: bool


def listing_of(mention: Occurrence) -> Node | None:
    """The entry or statement that lists the name, or None if the mention is a real use."""
    node, dialect = mention.node, mention.source.dialect
    if dialect is PYTHON:
        if inside(node, "import_from_statement"):
            return inside(node, "aliased_import") or node.parent
        return node.parent if in_all(mention) else None
    if dialect is SCRIPT:
        return _script_listing(mention)
    if dialect in (KOTLIN, PHP, SCALA):
        statement = inside(node, "import", "import_declaration", "namespace_use_declaration")
        alone = re.fullmatch(rf"[^,{{]*\b{re.escape(mention.name)};?\s*", text_of(statement))
        return statement if alone else None
    if statement := inside(node, *IMPORTS):
        leads_on = mention.source.data[mention.end :].startswith((b".", b"::"))
        listed = (outer for outer in (node, *ancestors(node)) if position(outer) == "use_list")
        return None if leads_on else next(listed, statement)
    return _prototype(mention) if dialect is C else None


def _prototype(mention: Occurrence) -> Node | None:
    declaration = inside(mention.node, "declaration", "field_declaration")
    if not declaration or len(declaration.children_by_field_name("declarator")) > 1:
        return None
    function = position(mention.node) == "function_declarator.declarator"
    variable = mention.declarer and text_of(declaration).startswith("extern")
    return declaration if function or variable else None


def _script_listing(mention: Occurrence) -> Node | None:
    node, place = mention.node, position(mention.node)
    if place in ("import_specifier.name", "export_specifier.name", "pair_pattern.key"):
        return node.parent
    if node.type == "shorthand_property_identifier_pattern":
        return node if place == "object_pattern" else None
    if place in ("pair.value", "assignment_expression.right"):
        key = field(node.parent, "key") or field(field(node.parent, "left"), "property")
        twin = next((m for m in mention.source.mentions(mention.name) if m.node == key), None)
        return _script_listing(twin) if twin else None
    if place == "function_signature.name":
        return inside(node, "export_statement") or node.parent
    entry = exported_entry(mention)
    return entry.parent if entry and entry.type == "assignment_expression" else entry


def removal(source: Source, entry: Node) -> Span:
    """The bytes to cut: the entry and its comma, or the statement that it alone fills."""
    while emptied := _emptied_by(entry):
        entry = emptied
    data, start, end = source.data, entry.start_byte, entry.end_byte
    line_start = data.rfind(b"\n", 0, start) + 1
    if not data[line_start:start].strip() and (rest := _AFTER_ENTRY.match(data, end)):
        return Span(line_start, rest.end(), whole_lines=True)
    if comma := _COMMA.match(data, end):
        ends_the_line = data[comma.end() :].startswith(b"\n")
        start = len(data[:start].rstrip(b" \t")) if ends_the_line else start
        return Span(start, comma.end(), whole_lines=False)
    before = previous(entry)
    if before and before.type == "," and before.start_byte >= line_start:
        # A tuple that is left with one item needs its comma.
        pair = position(entry) == "tuple" and entry.parent and entry.parent.named_child_count == 2
        start = before.end_byte if pair else before.start_byte
    return Span(start, end, whole_lines=False)


def _emptied_by(entry: Node) -> Node | None:
    """What is pointless once the entry has gone, and so goes in its place."""
    holder = entry.parent
    if not holder:
        return None
    if holder.type == "import_from_statement":
        return holder if len(holder.children_by_field_name("name")) == 1 else None
    if holder.type == "use_declaration":
        return holder
    if sum(not child.is_extra for child in holder.named_children) > 1:
        return None
    if holder.type in ("lexical_declaration", "variable_declaration", "named_imports"):
        return holder
    return holder.parent if holder.type in _IMPORT_LISTS else None
