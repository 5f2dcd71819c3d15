"""The whole lines that a definition takes up, and how to take lines out neatly."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.indentation import indent_of
from agents.workspace.symbols.dialects import SCALA, dialect_of
from agents.workspace.symbols.nodes import ancestors, field, text_of
from agents.workspace.symbols.source import Occurrence, Source
from context_loom.parsing import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_FILE_HEADER = regex(r"#!|//!|/\*!|coding[:=]|copyright|licen[cs]e|go:build", re.IGNORECASE)
_CONTAINER = regex(
    r"(?!expression_list|variable_list)(?:\w*(?:block|_body|_list)|object|preproc_(?:if|el)\w*"
    r"|statements|body_statement|compound_statement|table_constructor)"
)
_OPENS_BLOCK = regex(r":\s*(?:#.*)?$")
_LEADING = regex(rb"\s*(?:(?:@|#\[).*)?")
_TRAILING = regex(rb"[\s;,]*(?:(?://|/\*|#|--).*)?")


def check_own_lines(path: str, text: str, symbol: Symbol) -> None:
    """Refuse a definition whose lines hold other code, which replacing them would lose."""
    dialect = dialect_of(path)
    token = Source(path, text, dialect).name_of(symbol) if dialect else None
    if token and (_has_neighbours(token, symbol) or _is_one_of_several(token, symbol)):
        raise ToolError(f"`{symbol.name}` shares a line of {path} with other code. Use edit_file.")


def comment_start(path: str, text: str, line: int) -> int:
    """The first line of the comment that stands right above `line`; without one, `line`."""
    if not (dialect := dialect_of(path)):
        return line
    root, lines = Source(path, text, dialect).root, text.split("\n")
    while line > 1 and (comment := _comment_filling(root, line - 2, lines[line - 2])):
        row, column = comment.start_point
        if lines[row][:column].strip() or _FILE_HEADER.search(text_of(comment)):
            break
        line = row + 1
    return line


def without_lines(text: str, first: int, last: int, *, needs_body: bool) -> str:
    """The text without these lines, and with one gap where there were two.

    With `needs_body`, a block that they leave empty gets a `pass`.
    """
    lines = text.removesuffix("\n").split("\n")
    above, below, indent = lines[: first - 1], lines[last:], indent_of(lines[first - 1])
    gap_above, gap_below = _take_blanks(above, -1), _take_blanks(below, 0)
    opens = not above or len(indent_of(above[-1])) < len(indent)
    closes = not below or len(indent_of(below[0])) < len(indent)
    if opens and closes and needs_body and above and _OPENS_BLOCK.search(above[-1]):
        above.append(f"{indent}pass")
    if closes or opens:
        gap = gap_below if closes else gap_above
    else:
        gap = max(gap_above, gap_below, key=len)
    kept = "\n".join(above + gap + below)
    return kept + "\n" if kept and text.endswith("\n") else kept


def _has_neighbours(token: Occurrence, symbol: Symbol) -> bool:
    source, node = token.source, token.node
    for outer in ancestors(node):
        begins_earlier = outer.start_point[0] + 1 < symbol.start
        if outer == source.root or begins_earlier or _CONTAINER.fullmatch(outer.type):
            break
        node = outer
    before = source.data[: node.start_byte].rpartition(b"\n")[2]
    # A preprocessor line takes in its own line feed, and a Scala block the lines after it.
    overruns = node.end_point[0] >= symbol.end and source.dialect is SCALA
    ends_line = overruns or not node.end_point[1]
    after = b"" if ends_line else source.data[node.end_byte :].partition(b"\n")[0]
    return not (_LEADING.fullmatch(before) and _TRAILING.fullmatch(after))


def _is_one_of_several(token: Occurrence, symbol: Symbol) -> bool:
    """As in `int a, b;` and `a = b = 0`."""
    value = field(token.declarer, "right")
    return bool(value and value.type == "assignment") or any(
        (other.start, other.end) == (symbol.start, symbol.end)
        and other.qualified.count(".") == symbol.qualified.count(".")
        and other.name != symbol.name
        and other.kind != "type"
        for other in token.source.symbols
    )


def _comment_filling(root: Node, row: int, line: str) -> Node | None:
    column = len(indent_of(line))
    first = root.descendant_for_point_range((row, column), (row, column + 1))
    around = (first, *ancestors(first)) if first and line.strip() else ()
    comment = next((n for n in around if n.is_extra and n.type.endswith("comment")), None)
    return comment if text_of(comment).rstrip().endswith(line.strip()) else None


def _take_blanks(lines: list[str], end: int) -> list[str]:
    blanks = []
    while lines and not lines[end].strip():
        blanks.append(lines.pop(end))
    return blanks
