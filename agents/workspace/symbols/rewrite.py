"""Replace one definition, or one section of a document, with new text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.files import Workspace
from agents.workspace.indentation import Reindenter, indent_of
from agents.workspace.symbols.dialects import dialect_of
from agents.workspace.symbols.lookup import defined_twice, find_symbols
from agents.workspace.symbols.nodes import STRINGS, inside, position
from agents.workspace.symbols.spans import check_own_lines, comment_start
from agents.workspace.text import encode, plain
from context_loom.parsing import Symbol, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

_FENCED = regex(r"\s*```\w*\n(.*)\n\s*```\s*", re.DOTALL)
_COMMENT = regex(r"\s*(?://|/\*|# |-- |---)")


def rewrite_symbol(workspace: Workspace, path: str, symbol: str, code: str) -> None:
    path = workspace.locate(path)
    text, code = workspace.read(path), plain(code)
    encode(path, code)
    if not code.strip():
        raise ToolError("The code is empty. To remove a definition, use delete_symbol.")
    if dialect_of(path) and (fenced := _FENCED.fullmatch(code)):
        code = fenced[1]
    found = _the_one(path, find_symbols(path, text, symbol), code)
    check_own_lines(path, text, found)
    start = comment_start(path, text, found.start) if _COMMENT.match(code) else found.start
    lines = text.split("\n")
    old, new = lines[start - 1 : found.end], re.sub(r"\A\s*\n", "", code).rstrip().split("\n")
    if dialect_of(path):
        new = _fitted(path, new, old, text)
        # An entry of an object literal needs its comma.
        new[-1] += "," if old[-1].endswith("},") and new[-1].endswith("}") else ""
    lines[start - 1 : found.end] = new
    workspace.write(path, "\n".join(lines))


def _the_one(path: str, symbols: list[Symbol], code: str) -> Symbol:
    """Among overloads, the one whose signature the code repeats."""
    squeezed = "".join(code.split())
    alike = [symbol for symbol in symbols if "".join(symbol.signature.split()) in squeezed]
    for choice in (symbols, alike, [symbol for symbol in symbols if symbol.kind != "impl"]):
        if len(choice) == 1:
            return choice[0]
    raise defined_twice(path, symbols)


def _fitted(path: str, new: list[str], old: list[str], file: str) -> list[str]:
    """The new lines at the old ones' depth, and in the file's style."""
    written, real = indent_of(new[0]), indent_of(old[0])
    if real and not written and len(old) > 1 and _margin(new[1:]) == _margin(old[1:]):
        # Only the first line has lost its indentation.
        return [real + new[0], *new[1:]]
    code = "\n".join(new)
    reindent, tree = Reindenter([(written, real)], code, file), syntax_tree(path, code)

    def fitted(row: int, line: str) -> str:
        string = tree and _string_running_into(tree.root_node, row)
        is_data = string and (line in old or position(string) != "expression_statement")
        return (
            line if is_data or not line.strip() else reindent(indent_of(line)) + line.lstrip(" \t")
        )

    return [fitted(row, line) for row, line in enumerate(new)]


def _string_running_into(root: Node, row: int) -> Node | None:
    node = root.descendant_for_point_range((row, 0), (row, 0))
    string = node and inside(node, *STRINGS)
    return string if string and string.start_point[0] < row else None


def _margin(lines: list[str]) -> str:
    return min((indent_of(line) for line in lines if line.strip()), key=len, default="")
