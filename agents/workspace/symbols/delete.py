"""Delete a definition with its imports and exports, or refuse while it is in use."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.files import Workspace
from agents.workspace.symbols.dialects import GO, PYTHON, Dialect, dialect_of
from agents.workspace.symbols.listings import Span, listing_of, removal
from agents.workspace.symbols.lookup import (
    Target,
    defined_twice,
    find_symbols,
    find_target,
    places,
)
from agents.workspace.symbols.nodes import field, text_of
from agents.workspace.symbols.references import find_references, left_behind
from agents.workspace.symbols.script_modules import is_default_export, modules_behind
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.spans import check_own_lines, comment_start, without_lines
from context_loom.parsing import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_DEFAULT_IMPORT = regex(rb"""import(?!\s*(?:type\s*)?\{(?![^}]*default))[^"';]*["']([^"']+)""")


def delete_symbol(workspace: Workspace, path: str, symbol: str) -> str:
    """Stage the deletion. Returns a note on where the name still stands, or nothing."""
    path = workspace.locate(path)
    before, dialect = workspace.read(path), dialect_of(path)
    found = find_symbols(path, before, symbol)
    if sum(part.kind != "impl" for part in found) > 1:
        raise defined_twice(path, found)
    for part in found:
        check_own_lines(path, before, part)
    texts, note = _unlisted(find_target(workspace, path, symbol)) if dialect else ({}, "")
    text = texts.get(path, before)
    for part in sorted(find_symbols(path, text, symbol), key=lambda part: -part.start):
        text = _without_definition(path, text, part, dialect)
    texts[path] = _without_idle_imports(path, before, text) if dialect is GO else text
    for changed, text in texts.items():
        workspace.write(changed, text)
    return note


def without_listings(workspace: Workspace, path: str, symbol: str) -> dict[str, str]:
    """For a move: the text of each file that imports or exports the symbol, without that entry."""
    entries: dict[Source, list[Node]] = {}
    target = find_target(workspace, path, symbol)
    for mention in find_references(target).sure:
        if entry := listing_of(mention):
            if _uses_of_alias(mention, entry):
                raise ToolError(f"`{symbol}` goes by another name here:\n{places([mention])}")
            entries.setdefault(mention.source, []).append(entry)
    return {source.path: _without_entries(source, nodes) for source, nodes in entries.items()}


def _unlisted(target: Target) -> tuple[dict[str, str], str]:
    """The files without the entries that only list the target, and a note on what remains."""
    references = find_references(target)
    uses = [m for m in references.unsure if not target.holds(m.source, m)]
    uses += _default_imports(target)
    entries: dict[Source, list[Node]] = {}
    for mention in references.sure:
        if target.holds(mention.source, mention):
            continue
        if entry := listing_of(mention):
            uses += _uses_of_alias(mention, entry)
            entries.setdefault(mention.source, []).append(entry)
        else:
            uses.append(mention)
    if uses:
        name = target.symbol.qualified
        raise ToolError(f"`{name}` is still in use. Change these first:\n{places(uses)}")
    texts = {source.path: _without_entries(source, nodes) for source, nodes in entries.items()}
    return texts, left_behind(target, references)


def _uses_of_alias(mention: Occurrence, entry: Node) -> list[Occurrence]:
    alias = field(entry, "alias", "value")
    if not alias or text_of(alias) == mention.name or alias.type != "identifier":
        return []
    # An export under another name has users who cannot be found by this one.
    if entry.type == "export_specifier":
        return [mention]
    return [m for m in mention.source.mentions(text_of(alias)) if m.is_bare and m.node != alias]


def _default_imports(target: Target) -> list[Occurrence]:
    """A default export is imported under any name, or loaded whole."""
    if not is_default_export(target.token):
        return []
    project = target.project
    return [
        keyword
        for source in project.spelling("import")
        for keyword in source.mentions("import")
        if (loaded := _DEFAULT_IMPORT.match(source.data, keyword.start))
        and target.source.path in modules_behind(project, source.path, loaded[1].decode())
    ]


def _without_entries(source: Source, entries: list[Node]) -> str:
    spans = sorted({removal(source, entry) for entry in entries}, reverse=True)
    text = source.text
    for span in spans:
        text = _cut(text, span, source.dialect)
    return text


def _cut(text: str, span: Span, dialect: Dialect) -> str:
    data = text.encode()
    before, after = data[: span.start].decode(), data[span.end :].decode()
    if not span.whole_lines:
        return before + after
    first, last = before.count("\n") + 1, data.count(b"\n", 0, span.end - 1) + 1
    return without_lines(text, first, last, needs_body=dialect is PYTHON)


def _without_definition(path: str, text: str, symbol: Symbol, dialect: Dialect | None) -> str:
    following = "".join(text.split("\n")[symbol.end : symbol.end + 1]).strip()
    # A comment above a run of constants belongs to them all.
    heads_a_group = symbol.kind in ("constant", "variable", "field") and following.strip("});")
    start = symbol.start if heads_a_group else comment_start(path, text, symbol.start)
    return without_lines(text, start, symbol.end, needs_body=dialect is PYTHON)


def _without_idle_imports(path: str, before: str, text: str) -> str:
    """Go does not compile with an import that only the deleted code used."""
    source, earlier = Source(path, text, GO), Source(path, before, GO)

    def is_idle(spec: Node) -> bool:
        name = posixpath.basename(text_of(field(spec, "name", "path")).strip('"'))
        return _uses_package(earlier, name) and not _uses_package(source, name)

    entries = []
    for declaration in source.root.children:
        nodes = (n for child in declaration.children for n in (child, *child.children))
        specs = [node for node in nodes if node.type == "import_spec"]
        idle = list(filter(is_idle, specs))
        entries += [declaration] if idle and idle == specs else idle
    return _without_entries(source, entries)


def _uses_package(source: Source, name: str) -> bool:
    return any(m.is_token and source.data[m.end : m.end + 1] == b"." for m in source.mentions(name))
