"""The parts of one definition's lines: its header, docstring, comment and parameters."""

from __future__ import annotations

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from agents.deck.guided.project import is_python
from agents.workspace.indentation import Reindenter, indent_of
from agents.workspace.symbols.dialects import dialect_of
from agents.workspace.symbols.nodes import STRINGS, descendants, text_of
from agents.workspace.symbols.source import Source
from agents.workspace.symbols.spans import comment_start
from context_loom import Symbol
from context_loom.parsing import syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

Function = ast.FunctionDef | ast.AsyncFunctionDef

_OPENS_BODY = re.compile(r":\s*(?:#.*)?$")
_EMPTY_BODY = re.compile(r"\s*(?:pass|\.\.\.)|[{}\s;]*")
_HASH_COMMENT = re.compile(r"""(?<=\S)\s+#\s[^"']*$""")
_HAS_HASH_COMMENTS = (".cfg", ".conf", ".ini", ".sh", ".toml", ".yaml", ".yml")


class Line(NamedTuple):
    code: str
    comment: str = ""
    """What ends the line, with the space before it."""
    in_string: bool = False
    """Whether it holds a part of a string of several lines."""


def parted(path: str, lines: Sequence[str]) -> list[Line]:
    """Each line's code and comment. Only a parser tells `a // b` and `"# Title"` from a comment."""
    tree = syntax_tree(path, "\n".join(lines) + "\n")
    if tree is None:
        found = (path.endswith(_HAS_HASH_COMMENTS) and _HASH_COMMENT.search(x) for x in lines)
        return [
            Line(line[: match.start()], match[0]) if match else Line(line)
            for line, match in zip(lines, found, strict=True)
        ]
    result = [Line(line) for line in lines]
    for node in descendants(tree.root_node):
        (first, column), last = node.start_point, node.end_point[0]
        if node.type in STRINGS and first < last:
            result[first : last + 1] = [Line(x, in_string=True) for x in lines[first : last + 1]]
        elif node.is_extra and node.type.endswith("comment"):
            *above, ending = text_of(node).rstrip().split("\n")
            last = first + len(above)
            for row in range(first, last + 1) if lines[last].rstrip().endswith(ending) else ():
                code = lines[row].encode()[: column if row == first else 0].decode().rstrip()
                result[row] = Line(code, lines[row][len(code) :])
    return result


def comment_above(path: str, text: str, symbol: Symbol) -> slice:
    """The lines of the comment that stands right above a definition."""
    return slice(comment_start(path, text, symbol.start) - 1, symbol.start - 1)


def docstring(path: str, lines: Sequence[str]) -> slice | None:
    """A Python definition's docstring; an empty slice at its place if it has none."""
    definition = _first(path, lines, "body") if is_python(path) else None
    body = definition.child_by_field_name("body") if definition else None
    if not definition or not body or not body.named_children:
        return None
    header_end = max(c.end_point[0] for c in definition.children if c.type == ":") + 1
    first = body.named_children[0]
    if first.start_point[0] < header_end:
        return None
    if first.type == "expression_statement" and first.children[0].type == "string":
        return slice(first.start_point[0], first.end_point[0] + 1)
    return slice(header_end, header_end)


def is_hollow(path: str, lines: Sequence[str]) -> bool:
    """Whether a definition's body does nothing."""
    doc = docstring(path, lines)
    body = parted(path, lines)[doc.stop if doc else 1 :]
    return len(lines) > 1 and all(_EMPTY_BODY.fullmatch(line.code) for line in body)


def header(lines: Sequence[str]) -> tuple[Function, int] | None:
    """The Python function that the lines open, without its body, and the lines that this takes."""
    for end, line in enumerate(lines, 1):
        if _OPENS_BODY.search(line):
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                node = ast.parse(dedented(lines[:end]) + "\n pass").body[0]
                return (node, end) if isinstance(node, Function) else None
    return None


def unannotated(lines: Sequence[str]) -> list[str]:
    """The parameters of a Python function that lack a type, and `return` if its result does."""
    found = header(lines)
    if found is None:
        return []
    names = [a.arg for a in ast.walk(found[0]) if isinstance(a, ast.arg) and not a.annotation]
    names += [] if found[0].returns else ["return"]
    return [name for name in names if name not in ("self", "cls")]


def parameters(path: str, lines: Sequence[str]) -> dict[str, str] | None:
    """A function's parameters as written, by name; None where they cannot be read."""
    function = _first(path, lines, "parameters")
    listed = function.child_by_field_name("parameters") if function else None
    if listed is None:
        return None
    named = ((next(_identifiers(child), None), child) for child in listed.named_children)
    return {text_of(name): text_of(child) for name, child in named if name}


def call_statements(path: str, lines: Sequence[str]) -> Iterator[tuple[str, slice]]:
    """Each call that is a statement on lines of its own: what it calls, and where it is."""
    tree = syntax_tree(path, "\n".join(lines) + "\n")
    code = [line.code for line in parted(path, lines)]
    for node in descendants(tree.root_node) if tree else ():
        if node.type != "expression_statement":
            continue
        where, text = slice(node.start_point[0], node.end_point[0] + 1), text_of(node)
        callee = re.match(r"[\w.:]+(?=!?\()", text)
        is_alone = "\n".join(code[where]).strip() == text
        if callee and is_alone:
            yield callee[0], where


def is_local(path: str, text: str, function: Symbol, name: str) -> bool:
    """Whether the function declares the name, and every use in it is one that `renamed` finds."""
    dialect = dialect_of(path)
    found = Source(path, text, dialect).mentions(name) if dialect else []
    uses = [m for m in found if function.start <= m.line <= function.end and m.is_bare]
    return bool(uses) and all(
        use.node.type == "identifier"
        and any(own in uses for own in use.source.bindings(name, use.node))
        for use in uses
    )


def renamed(path: str, lines: Sequence[str], old: str, new: str) -> list[str]:
    """Rename a variable, but no attribute, keyword argument or word in a string."""
    data = "\n".join(lines).encode()
    tree = syntax_tree(path, data.decode())
    for node in reversed(list(_identifiers(tree.root_node))) if tree else ():
        is_keyword = node.parent and node.parent.type == "keyword_argument" and node.next_sibling
        is_attribute = data[: node.start_byte].endswith(b".")
        if node.text == old.encode() and not is_keyword and not is_attribute:
            data = data[: node.start_byte] + new.encode() + data[node.end_byte :]
    return data.decode().split("\n")


def fitted(lines: Sequence[str], model: Sequence[str], file: str) -> list[str]:
    """The lines, indented as `model` is in the file. Those that equal a line of it pair up."""
    first = next((line for line in lines if line.strip()), "")
    ours = {line.strip(): indent_of(line) for line in reversed(model)}
    pairs = [(indent_of(first), indent_of(model[0]))]
    theirs, files = _step(lines), _step(model) or _step(file.split("\n"))
    if theirs and files:
        pairs.append((pairs[0][0] + theirs, pairs[0][1] + files))
    if all(written == wanted for written, wanted in pairs):
        return list(lines)
    reindent = Reindenter(pairs, "\n".join(lines), file)

    def fit(line: str) -> str:
        # A line that the file keeps left of its definition is inside a string.
        in_string = len(ours.get(line.strip(), pairs[0][1])) < len(pairs[0][1])
        return line if in_string else reindent(indent_of(line)) + line.lstrip(" \t")

    return [fit(line) if line.strip() else "" for line in lines]


def dedented(lines: Sequence[str]) -> str:
    return textwrap.dedent("\n".join(lines))


def _step(lines: Sequence[str]) -> str:
    """What the line after the first opening of a block adds to the indentation."""
    code = [line for line in lines if line.strip()]
    for opening, line in pairwise(code):
        if opening.rstrip().endswith((":", "{")) and not opening.lstrip().startswith(("*", "/")):
            outer = min(indent_of(opening), indent_of(code[0]), key=len)
            if opening == code[0] or indent_of(opening) == outer:
                return indent_of(line).removeprefix(outer)
    return ""


def _first(path: str, lines: Sequence[str], field: str) -> Node | None:
    tree = syntax_tree(path, "\n".join(lines) + "\n")
    nodes = descendants(tree.root_node) if tree else iter(())
    return next((node for node in nodes if node.child_by_field_name(field)), None)


def _identifiers(node: Node) -> Iterator[Node]:
    return (found for found in descendants(node) if found.type == "identifier")


def bare_header(lines: list[str]) -> str:
    """A function's header without its annotations, in a form that can be compared."""
    found = header(lines)
    if found is None:
        return ""
    found[0].returns = None
    for node in ast.walk(found[0]):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.dump(found[0])
