"""The parts of some lines of code: comments, docstrings, statements, parameters and indentation."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from agents.deck.pipeline.view import is_python
from agents.patterns import regex
from agents.workspace.indentation import Reindenter, indent_of
from agents.workspace.symbols.nodes import STRINGS, descendants, text_of
from context_loom.parsing import syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

LONG_STATEMENT = 24
KEY = regex(r"""\s*["']?([\w.-]+)["']?\s*[=:]""")
_HASH_COMMENT = regex(r"""(?<=\S)\s+#\s[^"']*$""")


class CodeLine(NamedTuple):
    code: str
    comment: str = ""
    """What ends the line, with the space before it."""
    in_string: bool = False
    """Whether it holds a part of a string of several lines."""


def nodes(path: str, lines: Sequence[str]) -> Iterator[Node]:
    tree = syntax_tree(path, "\n".join(lines) + "\n")
    return descendants(tree.root_node) if tree else iter(())


def split_comments(path: str, lines: Sequence[str]) -> list[CodeLine]:
    """Each line's code and comment. Only a parser tells `a // b` and `"# Title"` from a comment."""
    if syntax_tree(path, "") is None:
        found = zip(lines, map(_HASH_COMMENT.search, lines), strict=True)
        return [CodeLine(x[: m.start()], m[0]) if m else CodeLine(x) for x, m in found]
    result = [CodeLine(line) for line in lines]
    for node in nodes(path, lines):
        (first, column), last = node.start_point, node.end_point[0]
        if node.type in STRINGS and first < last:
            for row in range(first, min(last + 1, len(lines))):
                result[row] = CodeLine(lines[row], in_string=True)
        elif node.is_extra and node.type.endswith("comment"):
            *above, ending = text_of(node).rstrip().split("\n")
            last = first + len(above)
            for row in range(first, last + 1) if lines[last].rstrip().endswith(ending) else ():
                code = lines[row].encode()[: column if row == first else 0].decode().rstrip()
                result[row] = CodeLine(code, lines[row][len(code) :])
    return result


def docstrings(path: str, lines: Sequence[str]) -> dict[str, slice]:
    """By name, each Python definition's docstring, or an empty slice at its place."""
    found: dict[str, slice] = {}
    for node in nodes(path, lines) if is_python(path) else ():
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if not (name and body and body.named_children):
            continue
        header_end = max((c.end_point[0] for c in node.children if c.type == ":"), default=0) + 1
        first = body.named_children[0]
        is_doc = first.type == "expression_statement" and first.children[0].type == "string"
        if first.start_point[0] >= header_end:
            key = text_of(name)
            while key in found:
                key += "'"
            rows = (first.start_point[0], first.end_point[0] + 1) if is_doc else (header_end,) * 2
            found[key] = slice(*rows)
    return found


def bare_code(path: str, lines: Sequence[str]) -> list[str]:
    """The lines that do something, without the differences that a model makes in passing."""
    docs = {row for doc in docstrings(path, lines).values() for row in range(doc.start, doc.stop)}
    kept = (line for row, line in enumerate(split_comments(path, lines)) if row not in docs)
    return [squeezed(line.code) for line in kept if line.code.strip()]


def squeezed(line: str) -> str:
    pieces = re.split(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)""", line.strip(" \t;"))
    pieces[::2] = ["".join(piece.split()) for piece in pieces[::2]]
    pieces[1::2] = [f'"{text[1:-1]}"' if text[0] == "'" else text for text in pieces[1::2]]
    return indent_of(line) + "".join(pieces)


class CallShape(NamedTuple):
    """What the callers of a function depend on."""

    parameters: tuple[str, ...]
    required: int
    is_async: bool


def call_shape(path: str, lines: Sequence[str]) -> CallShape | None:
    for node in nodes(path, lines):
        if listed := node.child_by_field_name("parameters"):
            written = [c for c in listed.named_children if not c.is_extra]
            named = [next(filter(_is_identifier, descendants(c)), c) for c in written]
            required = sum(not re.search(r"=|^\*|^/|\.\.\.|\?:", text_of(c)) for c in written)
            opening = text_of(node)[: listed.start_byte - node.start_byte]
            return CallShape(tuple(map(text_of, named)), required, "async" in opening.split())
    return None


def _is_identifier(node: Node) -> bool:
    return node.type == "identifier"


def statement_around(path: str, text: str, number: int, *, widest: bool = False) -> tuple[int, int]:
    """The statement that holds a line or, with `widest`, the largest such that is still short."""
    tree, line = syntax_tree(path, text), text.split("\n")[number - 1]
    point = (number - 1, len(line) - len(line.lstrip()))
    node = tree.root_node.descendant_for_point_range(point, point) if tree else None
    start = end = number
    while node and node.end_point[0] - node.start_point[0] < LONG_STATEMENT:
        start, end = node.start_point[0] + 1, node.end_point[0] + 1
        if not widest and re.search("statement|declaration", node.type):
            break
        node = node.parent
    return start, end


def repeated_literals(path: str, text: str) -> list[str]:
    """The strings and numbers that the file spells out more than once, the likeliest first."""
    kinds = (*STRINGS, "integer", "float", "number", "interpreted_string_literal", "int_literal")
    counts = Counter(text_of(node) for node in nodes(path, text.split("\n")) if node.type in kinds)
    found = [x for x, count in counts.items() if count > 1 and len(x) > 1 + 2 * (x[0] in "'\"")]
    return sorted(found, key=lambda literal: -counts[literal] * len(literal))


def renamed(path: str, lines: Sequence[str], old: str, new: str) -> list[str]:
    """Rename a variable, but no attribute, keyword argument or word in a string."""
    data = "\n".join(lines).encode()
    for node in reversed(list(filter(_is_identifier, nodes(path, lines)))):
        is_keyword = node.parent and node.parent.type == "keyword_argument" and node.next_sibling
        is_attribute = data[: node.start_byte].endswith(b".")
        if node.text == old.encode() and not is_keyword and not is_attribute:
            data = data[: node.start_byte] + new.encode() + data[node.end_byte :]
    return data.decode().split("\n")


def dedented(lines: Sequence[str]) -> str:
    return textwrap.dedent("\n".join(lines))


def reindent(lines: Sequence[str], model: Sequence[str], file: str) -> list[str]:
    """The lines, indented as `model` is in the file."""
    first, margin = next((x for x in lines if x.strip()), ""), indent_of(model[0])
    pairs = [(indent_of(first), margin)]
    # A line that the model copied with its indentation shows that it keeps the file's style.
    kept = set(lines) & set(model) if indent_of(first) == margin else ()
    pairs += [(indent_of(x), indent_of(x)) for x in kept if x.strip()]
    shift = Reindenter(pairs, "\n".join(lines), file)
    # A line that the file keeps left of its definition is inside a string.
    fixed = {line for line in model if len(indent_of(line)) < len(margin)}
    return [x if x in fixed else x.strip() and shift(indent_of(x)) + x.lstrip(" \t") for x in lines]
