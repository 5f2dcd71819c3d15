"""Read source code with tree-sitter.

A query marks a definition with its kind (`@function`) and its `@name`, and may add the `@owner`
it belongs to. `@import` goes with a `@source`, and `@reference` marks a name in use. Where two
patterns mark the same name, the earlier pattern wins.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from context_loom.parsing.components import COMPONENT_LANGUAGES, scripts_only
from context_loom.parsing.languages import GRAMMARS, Grammar, language_of
from context_loom.parsing.structure import Import, Outline, Symbol

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Tree

MAX_DEFINITIONS = 120_000

_KINDS = frozenset({"function", "class", "type", "impl", "module", "constant", "variable", "field"})
_HAVE_METHODS = ("class", "type", "impl")
_UNLABELLED_BODIES = ("function_body", "class_body", "accessor_list")
_LONGEST_SIGNATURE = 200
# Generated expressions nest thousands deep, where a query slows down and finds nothing of use.
_DEEPEST_MATCH = 60


class _Match(NamedTuple):
    kind: str
    node: Node
    name: Node
    owner: str


def syntax_tree(path: str, text: str) -> Tree | None:
    """The tree of the text in UTF-8, an undecodable byte read as `?`; None without a grammar."""
    language = language_of(path)
    return _parse(*_code(language, text)) if language in GRAMMARS else None


def syntax_trees(path: str, text: str) -> Iterator[tuple[range, Tree]]:
    """Like `syntax_tree` in bounded memory: a very long text comes as several trees.

    Each comes with the lines that are its own. Its others repeat the blocks around those.
    """
    language = language_of(path)
    return _trees(*_code(language, text)) if language in GRAMMARS else iter(())


def syntax_errors(path: str, text: str) -> list[int]:
    """The lines that the grammar cannot read. A compiler may refuse more than it does."""
    lines: set[int] = set()
    for _, tree in syntax_trees(path, text):
        lines.update(_error_lines(tree))
        del tree
    return sorted(lines)


def _error_lines(tree: Tree) -> Iterator[int]:
    pending = [tree.root_node] if tree.root_node.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or not faulty:
            yield node.start_point[0] + 1
        pending += faulty


def code_outline(language: str, text: str) -> Outline:
    """The outline of a text in a language that has a grammar."""
    language, text = _code(language, text)
    symbols: list[Symbol] = []
    imports: list[Import] = []
    references: set[str] = set()
    for lines, tree in _trees(language, text):
        found = _outline_of(language, tree)
        del tree
        for symbol in found.symbols:
            if symbol.start < lines.start:
                _extend_earlier(symbols, symbol)
            elif len(symbols) < MAX_DEFINITIONS:
                symbols.append(symbol)
        imports += found.imports[: MAX_DEFINITIONS - len(imports)]
        references.update(sorted(found.references)[: MAX_DEFINITIONS - len(references)])
    return Outline(tuple(symbols), tuple(imports), frozenset(references))


def _extend_earlier(symbols: list[Symbol], continued: Symbol) -> None:
    """A definition that began in an earlier slice ends where the last one says."""
    for place, symbol in enumerate(symbols):
        if symbol.qualified == continued.qualified and symbol.end >= continued.start:
            symbols[place] = replace(symbol, end=continued.end)


def _code(language: str, text: str) -> tuple[str, str]:
    """The grammar for a text, and the text as that grammar is to see it."""
    if language in COMPONENT_LANGUAGES:
        return "typescript", scripts_only(text)
    # One function out of a PHP file has no `<?php`, without which it would count as HTML.
    if language == "php" and "<?" not in text and not text.lstrip("\ufeff \t\r\n").startswith("<"):
        return "php-untagged", text
    return language, text


def _trees(language: str, text: str) -> Iterator[tuple[range, Tree]]:
    """The tree of each slice, with the slice's lines. Let each go before the next."""
    from context_loom.parsing.slices import possible_slices

    start = 0
    while start < len(text):
        longest = None
        for piece in possible_slices(text, start):
            longest = longest or piece
            tree = _parse(language, piece.text)
            if piece.end == len(text) or not tree.root_node.has_error:
                break
            del tree
        else:
            assert longest
            piece, tree = longest, _parse(language, longest.text)
        last_line = piece.first_line + text.count("\n", start, piece.end - 1)
        yield range(piece.first_line, last_line + 1), tree
        del tree
        start = piece.end


def _matches(language: str, tree: Tree) -> Iterator[dict[str, list[Node]]]:
    from tree_sitter import QueryCursor

    cursor = QueryCursor(_query(language))
    cursor.set_max_start_depth(_DEEPEST_MATCH)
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
            owner = _text(captures["owner"][0]).replace("::", ".") if "owner" in captures else ""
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
        # Two versions of a file share their strings, which halves the memory of the second.
        span, signature = _span(match.node, grammar), intern(_signature(match))
        symbol = Symbol(intern(name), intern(qualified), kind, *span, signature)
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
    if grammar.overruns:
        end = _lines(_last_token(node))[1]
    while grammar.prefixes and (before := node.prev_named_sibling):
        if before.type in grammar.prefixes:
            start = _lines(before)[0]
        elif not before.is_extra:
            break
        node = before
    return start, end


def _last_token(node: Node) -> Node:
    while code := [c for c in node.children if not (c.is_extra or c.start_byte == c.end_byte)]:
        node = code[-1]
    return node


def _lines(node: Node) -> tuple[int, int]:
    row, column = node.end_point
    # A preprocessor line takes in its line feed, and so ends at the start of the next row.
    return node.start_point[0] + 1, row + 1 if column else row


def _signature(match: _Match) -> str:
    """From the line with the name up to the body, or to that line's end where there is no body."""
    source, offset = match.node.text or b"", match.node.start_byte
    start = source.rfind(b"\n", 0, match.name.start_byte - offset) + 1
    bodies = (child for child in match.node.children if child.type in _UNLABELLED_BODIES)
    if body := match.node.child_by_field_name("body") or next(bodies, None):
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
