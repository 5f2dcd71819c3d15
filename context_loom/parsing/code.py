"""Read source code with tree-sitter.

A query marks a definition with its kind (`@function`) and its `@name`, and may add the `@owner`
it belongs to. `@import` goes with a `@source`, and `@reference` marks a name in use. Where two
patterns mark the same name, the earlier pattern wins.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from context_loom.parsing.languages import GRAMMARS, Grammar, language_of
from context_loom.parsing.structure import Import, Outline, Symbol

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Tree

_KINDS = frozenset({"function", "class", "type", "impl", "module", "constant", "variable", "field"})
_HAVE_METHODS = ("class", "type", "impl")
_LONGEST_SIGNATURE = 200
# Generated expressions nest thousands deep, where a query slows down and finds nothing of use.
_DEEPEST_MATCH = 60
# A tree takes 40 to 80 bytes of memory for each character.
_SLICE_CHARACTERS = 100_000
# A line that is no decorator or attribute, above one that begins a statement at the margin.
_STATEMENT_START = re.compile(
    r"^(?![@#)\]]).*\n(?=[\w@])(?!(?:else|elif|except|finally|catch|while)\b)", re.MULTILINE
)

_Located = TypeVar("_Located", Symbol, Import)


class _Match(NamedTuple):
    kind: str
    node: Node
    name: Node
    owner: str


def syntax_tree(path: str, text: str) -> Tree | None:
    """The tree of the text in UTF-8, an undecodable byte read as `?`; None without a grammar."""
    language = language_of(path)
    return _parse(language, text) if language in GRAMMARS else None


def syntax_errors(path: str, text: str) -> list[int]:
    """The lines that the grammar cannot read. A compiler may refuse more than it does."""
    tree = syntax_tree(path, text)
    pending = [tree.root_node] if tree and tree.root_node.has_error else []
    lines = set()
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or not faulty:
            lines.add(node.start_point[0] + 1)
        pending += faulty
    return sorted(lines)


def code_outline(language: str, text: str) -> Outline:
    """The outline of a text in a language that has a grammar."""
    symbols: list[Symbol] = []
    imports: list[Import] = []
    references: set[str] = set()
    for above, tree in _slices(language, text):
        found = _outline_of(language, tree)
        symbols += (_moved(symbol, above) for symbol in found.symbols)
        imports += (_moved(each, above) for each in found.imports)
        references |= found.references
    return Outline(tuple(symbols), tuple(imports), frozenset(references))


def _moved(item: _Located, lines: int) -> _Located:
    return replace(item, start=item.start + lines, end=item.end + lines) if lines else item


def _slices(language: str, text: str) -> Iterator[tuple[int, Tree]]:
    """A long text's trees, a few top-level statements at a time, with the lines above each."""
    start, above, size = 0, 0, _SLICE_CHARACTERS
    while start < len(text):
        cut = _STATEMENT_START.search(text, start + size)
        end = cut.end() if cut else len(text)
        tree = _parse(language, text[start:end])
        if tree.root_node.has_error and end < len(text):
            size = 4 * (end - start)  # The cut may lie inside a string or a block.
        else:
            yield above, tree
            start, above, size = end, above + text.count("\n", start, end), _SLICE_CHARACTERS
        del tree


def _matches(language: str, tree: Tree) -> Iterator[dict[str, list[Node]]]:
    """A stretch at a time, since a large tree's matches take more memory than the tree."""
    from tree_sitter import QueryCursor

    for start in range(0, tree.root_node.end_byte, 2 * _SLICE_CHARACTERS):
        cursor = QueryCursor(_query(language))
        cursor.set_max_start_depth(_DEEPEST_MATCH)
        cursor.set_byte_range(start, start + 2 * _SLICE_CHARACTERS)
        for _, captures in sorted(cursor.matches(tree.root_node), key=lambda match: match[0]):
            yield captures


def _outline_of(language: str, tree: Tree) -> Outline:
    definitions: dict[int, _Match] = {}
    imports, references = set(), set()
    for captures in _matches(language, tree):
        if "reference" in captures:
            references.add(_text(captures["reference"][0]))
        elif "import" in captures:
            module = _text(captures["source"][0]).strip("\"'`<>")
            imports.add(Import(module, *_lines(captures["import"][0])))
        else:
            (kind,) = _KINDS.intersection(captures)
            name = captures["name"][0]
            owner = _text(captures["owner"][0]) if "owner" in captures else ""
            definitions.setdefault(name.start_byte, _Match(kind, captures[kind][0], name, owner))
    return Outline(
        tuple(_symbols(definitions.values(), GRAMMARS[language])),
        tuple(sorted(imports, key=lambda found: (found.start, found.module))),
        frozenset(references),
    )


def _symbols(matches: Iterable[_Match], grammar: Grammar) -> Iterator[Symbol]:
    enclosing: list[tuple[int, Symbol]] = []
    for match in sorted(matches, key=lambda m: (m.node.start_byte, -m.node.end_byte)):
        while enclosing and enclosing[-1][0] <= match.node.start_byte:
            enclosing.pop()
        parent = enclosing[-1][1] if enclosing else None
        name = _text(match.name).strip("\"'")
        qualified = ".".join(filter(None, (parent.qualified if parent else "", match.owner, name)))
        kind = _kind(match, name, parent)
        symbol = Symbol(name, qualified, kind, *_span(match.node, grammar), _signature(match))
        # Several variables can share one statement, and none of them holds the others.
        if match.kind not in ("constant", "variable", "field"):
            enclosing.append((match.node.end_byte, symbol))
        yield symbol


def _kind(match: _Match, name: str, parent: Symbol | None) -> str:
    if match.kind == "function" and (match.owner or (parent and parent.kind in _HAVE_METHODS)):
        return "method"
    return "constant" if match.kind == "variable" and name.isupper() else match.kind


def _span(node: Node, grammar: Grammar) -> tuple[int, int]:
    while (parent := node.parent) and parent.type in grammar.wrappers:
        node = parent
    start, end = _lines(node)
    while grammar.prefixes and (before := node.prev_named_sibling):
        if before.type in grammar.prefixes:
            start = _lines(before)[0]
        elif not before.is_extra:
            break
        node = before
    return start, end


def _lines(node: Node) -> tuple[int, int]:
    row, column = node.end_point
    # A preprocessor line takes in its line feed, and so ends at the start of the next row.
    return node.start_point[0] + 1, row + 1 if column else row


def _signature(match: _Match) -> str:
    """From the line with the name up to the body, or to that line's end where there is no body."""
    source, offset = match.node.text or b"", match.node.start_byte
    start = source.rfind(b"\n", 0, match.name.start_byte - offset) + 1
    if body := match.node.child_by_field_name("body"):
        before = body.prev_sibling
        while before and before.is_extra:
            before = before.prev_sibling
        head = source[start : (before.end_byte if before else body.start_byte) - offset]
    else:
        head = source[start:].partition(b"\n")[0]
    return " ".join(head.decode("utf-8", "replace").split()).rstrip(" {:")[:_LONGEST_SIGNATURE]


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _parse(language: str, text: str) -> Tree:
    from tree_sitter import Parser

    return Parser(_language(language)).parse(text.encode("utf-8", "replace"))


@cache
def _language(name: str) -> Language:
    from tree_sitter import Language

    grammar = GRAMMARS[name]
    return Language(getattr(import_module(grammar.module), grammar.loader)())


@cache
def _query(name: str) -> Query:
    from tree_sitter import Query

    folder = Path(__file__).with_name("queries")
    sources = ((folder / f"{file}.scm").read_text("utf-8") for file in GRAMMARS[name].queries)
    return Query(_language(name), "\n".join(sources))
