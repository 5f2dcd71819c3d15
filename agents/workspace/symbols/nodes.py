"""Small questions about tree-sitter's nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

STRINGS = (
    *("string", "template_string", "raw_string_literal", "string_literal", "raw_string"),
    *("verbatim_string_literal", "multiline_string_literal", "multi_line_string_literal"),
    *("interpolated_string", "encapsed_string", "heredoc", "nowdoc", "heredoc_body"),
)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def field(node: Node | None, *names: str) -> Node | None:
    """The first of these fields that the node has."""
    return next(filter(None, map(node.child_by_field_name, names)), None) if node else None


def position(node: Node) -> str:
    """`parent.field`, or the parent's type for a child without a field."""
    if not (parent := node.parent):
        return ""
    cursor = parent.walk()
    cursor.goto_first_child_for_byte(node.start_byte)
    while cursor.node != node and cursor.goto_next_sibling():
        pass
    return f"{parent.type}.{cursor.field_name}" if cursor.field_name else parent.type


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def descendants(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def inside(node: Node, *types: str) -> Node | None:
    """The nearest ancestor of one of these types."""
    return next((ancestor for ancestor in ancestors(node) if ancestor.type in types), None)


def previous(node: Node) -> Node | None:
    """The sibling before the node, comments aside."""
    sibling = node.prev_sibling
    while sibling and sibling.is_extra:
        sibling = sibling.prev_sibling
    return sibling


def contains(outer: Node | None, inner: Node) -> bool:
    return bool(outer and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte)
