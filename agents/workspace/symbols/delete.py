"""Delete a definition with its imports and exports, or refuse while it is in use."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from agents.core.errors import ToolError
from agents.workspace.files import Workspace
from agents.workspace.symbols.dialects import GO, PYTHON, SCRIPT, Dialect, dialect_of
from agents.workspace.symbols.listings import Span, listing_of, removal
from agents.workspace.symbols.nodes import field, inside, text_of
from agents.workspace.symbols.project import Target, find_symbols, find_target, places
from agents.workspace.symbols.references import find_references
from agents.workspace.symbols.script_names import modules_behind
from agents.workspace.symbols.source import Mention, Source
from agents.workspace.symbols.spans import check_own_lines, comment_start, without_lines
from context_loom.parsing import Symbol, outline

if TYPE_CHECKING:
    from tree_sitter import Node


def delete_symbol(workspace: Workspace, path: str, symbol: str) -> None:
    path = workspace.locate(path)
    text, dialect = workspace.read(path), dialect_of(path)
    found = find_symbols(path, text, symbol)
    if sum(other.kind != "impl" for other in found) > 1:
        lines = ", ".join(str(other.start) for other in found)
        raise ToolError(f"{path} defines `{found[0].qualified}` at lines {lines}. Use edit_file.")
    for part in found:
        check_own_lines(path, text, part)
    with workspace.all_or_nothing():
        if dialect:
            for source, entries in _listings(find_target(workspace, path, symbol)).items():
                if source.path == path:
                    text = _without_entries(source, entries)
                else:
                    workspace.write(source.path, _without_entries(source, entries))
        for part in sorted(find_symbols(path, text, symbol), key=lambda s: -s.start):
            text = _without_definition(path, text, part, dialect)
        if dialect is GO:
            text = _without_idle_imports(path, workspace.read(path), text)
        workspace.write(path, text)


def _listings(target: Target) -> dict[Source, list[Node]]:
    """The entries that only list the target, by file. Raises ToolError if anything uses it."""
    references = find_references(target)
    uses, entries = _default_importers(target), dict[Source, list["Node"]]()
    for mention in references.sure + references.unsure:
        if mention.source is target.source and any(
            s.start <= mention.line <= s.end for s in target.symbols
        ):
            continue
        entry = listing_of(mention) if mention not in references.unsure else None
        if entry is None:
            uses.append(mention)
        else:
            uses += _uses_of_alias(mention, entry)
            entries.setdefault(mention.source, []).append(entry)
    if uses:
        raise ToolError(
            f"`{target.symbol.qualified}` is still in use. Change these first:\n{places(uses)}"
        )
    return entries


def _uses_of_alias(mention: Mention, entry: Node) -> list[Mention]:
    alias = field(entry, "alias", "value")
    if not alias or text_of(alias) == mention.name or alias.type != "identifier":
        return []
    # An export under another name has users who cannot be found by this one.
    if entry.type == "export_specifier":
        return [mention]
    return [m for m in mention.source.mentions(text_of(alias)) if m.is_bare and m.node != alias]


def _default_importers(target: Target) -> list[Mention]:
    """A default export is imported under any name."""
    statement = inside(target.token.node, "export_statement")
    if (
        target.source.dialect is not SCRIPT
        or target.token.owner
        or not text_of(statement).startswith("export default")
    ):
        return []
    project, home = target.project, target.source.path
    return [
        mention
        for source in project.spelling("import")
        for found in outline(source.path, source.text).imports
        if home in modules_behind(project, source.path, found.module)
        for mention in source.mentions("import")
        if mention.line == found.start
        and not re.match(r"import\s+(type\s+)?\{", text_of(mention.node.parent))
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
    idle = []
    for declaration in source.root.children:
        specs = [
            n
            for c in declaration.named_children
            for n in (c, *c.named_children)
            if n.type == "import_spec"
        ]
        for spec in specs:
            name = text_of(field(spec, "name")) or posixpath.basename(
                text_of(field(spec, "path")).strip('"')
            )
            if _uses_package(earlier, name) and not _uses_package(source, name):
                idle.append(spec)
        if specs and all(spec in idle for spec in specs):
            idle = [*(node for node in idle if node not in specs), declaration]
    return _without_entries(source, idle)


def _uses_package(source: Source, name: str) -> bool:
    return any(m.is_token and source.data[m.end : m.end + 1] == b"." for m in source.mentions(name))
