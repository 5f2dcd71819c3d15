"""The parts of some lines of code: comments, docstrings, parameters and indentation."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from agents.deck.pipeline.view import is_python
from agents.workspace.indentation import Reindenter, indent_of
from agents.workspace.symbols.nodes import STRINGS, descendants, text_of
from context_loom.parsing import syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node

_EMPTY_BODY = re.compile(r"\s*(?:pass|\.\.\.)|[{}\s;]*")
_HASH_COMMENT = re.compile(r"""(?<=\S)\s+#\s[^"']*$""")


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
            result[first : last + 1] = [
                CodeLine(x, in_string=True) for x in lines[first : last + 1]
            ]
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


def is_hollow(path: str, lines: Sequence[str]) -> bool:
    """Whether a definition's body does nothing."""
    return len(lines) > 1 and all(map(_EMPTY_BODY.fullmatch, bare_code(path, lines)[1:]))


class CallShape(NamedTuple):
    """What the callers of a function depend on."""

    parameters: tuple[str, ...]
    required: int
    is_async: bool

    def breaks_calls_to(self, old: CallShape) -> bool:
        has_lost = len(self.parameters) < len(old.parameters)
        return self.is_async != old.is_async or self.required > old.required or has_lost


def call_shape(path: str, lines: Sequence[str]) -> CallShape | None:
    for node in nodes(path, lines):
        if listed := node.child_by_field_name("parameters"):
            written = [c for c in listed.named_children if not c.is_extra]
            named = (
                next((n for n in descendants(c) if n.type == "identifier"), c) for c in written
            )
            required = sum(not re.search(r"=|^\*|^/|\.\.\.|\?:", text_of(c)) for c in written)
            opening = text_of(node)[: listed.start_byte - node.start_byte]
            return CallShape(tuple(map(text_of, named)), required, "async" in opening.split())
    return None


def repeated_literals(path: str, text: str) -> list[str]:
    """The strings and numbers that the file spells out more than once, the likeliest first."""
    kinds = (*STRINGS, "integer", "float", "number", "interpreted_string_literal", "int_literal")
    counts = Counter(text_of(node) for node in nodes(path, text.split("\n")) if node.type in kinds)
    found = [x for x, count in counts.items() if count > 1 and len(x) > 1 + 2 * (x[0] in "'\"")]
    return sorted(found, key=lambda literal: -counts[literal] * len(literal))


def renamed(path: str, lines: Sequence[str], old: str, new: str) -> list[str]:
    """Rename a variable, but no attribute, keyword argument or word in a string."""
    data = "\n".join(lines).encode()
    for node in reversed([n for n in nodes(path, lines) if n.type == "identifier"]):
        is_keyword = node.parent and node.parent.type == "keyword_argument" and node.next_sibling
        is_attribute = data[: node.start_byte].endswith(b".")
        if node.text == old.encode() and not is_keyword and not is_attribute:
            data = data[: node.start_byte] + new.encode() + data[node.end_byte :]
    return data.decode().split("\n")


def dedented(lines: Sequence[str]) -> str:
    return textwrap.dedent("\n".join(lines))


def reindent(lines: Sequence[str], model: Sequence[str], file: str) -> list[str]:
    """The lines, indented as `model` is in the file. Those that equal a line of it pair up."""
    first = next((line for line in lines if line.strip()), "")
    ours = {line.strip(): indent_of(line) for line in reversed(model)}
    pairs = [(indent_of(first), indent_of(model[0]))]
    theirs, files = _step(lines), _step(model) or _step(file.split("\n"))
    if theirs and files:
        pairs.append((pairs[0][0] + theirs, pairs[0][1] + files))
    if all(written == wanted for written, wanted in pairs):
        return list(lines)
    shift = Reindenter(pairs, "\n".join(lines), file)

    def fit(line: str) -> str:
        # A line that the file keeps left of its definition is inside a string.
        in_string = len(ours.get(line.strip(), pairs[0][1])) < len(pairs[0][1])
        return line if in_string else shift(indent_of(line)) + line.lstrip(" \t")

    return [fit(line) if line.strip() else "" for line in lines]


def _step(lines: Sequence[str]) -> str:
    """What the line after the first opening of a block adds to the indentation."""
    code = [line for line in lines if line.strip()]
    for opening, line in pairwise(code):
        if opening.rstrip().endswith((":", "{")) and not opening.lstrip().startswith(("*", "/")):
            outer = min(indent_of(opening), indent_of(code[0]), key=len)
            if opening == code[0] or indent_of(opening) == outer:
                return indent_of(line).removeprefix(outer)
    return ""
