"""Put a new constant, or a new function of one expression, in the place of that expression."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from agents.deck.pipeline.outlines import outline_of, span
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.syntax import bare_code, call_shape, nodes, squeezed
from agents.deck.pipeline.view import CodeView, identifiers
from agents.workspace.imports import imports_of, with_imports
from agents.workspace.symbols.nodes import STRINGS, field, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def value_of(view: CodeView, name: str) -> Node | None:
    """The one expression that a definition stands for."""
    for home in (place for place in view.definitions(name) if place.symbol == name):
        lines = view.source(home).split("\n")
        found = list(nodes(home.path, lines))
        if not call_shape(home.path, lines):
            return next(filter(None, (field(node, "right", "value") for node in found)), None)
        body = [line for line in bare_code(home.path, lines)[1:] if line.strip() != "}"]
        results = [n.named_children for n in found if n.type == "return_statement"]
        if len(body) == len(results) == 1 and results[0] and results[0][0].children:
            return results[0][0]
    return None


def with_uses(view: CodeView, step: Step, text: str) -> str:
    """The text of the step's file, with `step.uses` wherever the step's place spells it out."""
    if not (pattern := value_of(view, step.uses)):
        return text
    home, path = view.definitions(step.uses)[0], step.place.path
    shape, module = (
        call_shape(home.path, view.source(home).split("\n")),
        PurePosixPath(home.path).stem,
    )
    is_qualified = f"{module}." in text and module in identifiers("\n".join(imports_of(path, text)))
    spans = {symbol.qualified: span(symbol) for symbol in outline_of(path, text).symbols}
    own = spans.get(step.uses, slice(0, 0))
    # What runs on import cannot use a name that is defined below it.
    rows = spans.get(step.place.symbol or "", slice(own.stop, len(text)))
    data, pieces, end = text.encode(), [], 0
    for node in nodes(path, text.split("\n")):
        given = dict.fromkeys(shape.parameters if shape else (), "")
        is_free = node.is_named and node.start_byte >= end
        is_due = is_free and rows.start <= node.start_point[0] < rows.stop
        if is_due and _matches(pattern, node, given) and all(given.values()):
            arguments = f"({', '.join(given.values())})" * bool(shape)
            pieces += [data[end : node.start_byte].decode(), f"{module}." * is_qualified]
            pieces.append(step.uses + arguments)
            end = node.end_byte
    after = "".join(pieces) + data[end:].decode()
    offer = view.imports.statement(path, home.path, step.uses) * (home.path != path)
    return with_imports(path, after, view.imports.needed(path, text, after, offer))


def _matches(pattern: Node, node: Node, given: dict[str, str]) -> bool:
    """`given` gains the text that stands for each parameter."""
    name = text_of(pattern)
    if name in given and text_of(pattern.prev_sibling) != ".":
        given[name] = given[name] or text_of(node)
        return given[name] == text_of(node)
    if pattern.type != node.type or pattern.type in STRINGS or not pattern.children:
        return pattern.type == node.type and squeezed(name) == squeezed(text_of(node))
    pairs = zip(pattern.children, node.children, strict=False)
    return pattern.child_count == node.child_count and all(_matches(*p, given) for p in pairs)
