"""Rename a definition and all that refers to it, or refuse."""

import keyword
import posixpath
import re
from itertools import groupby

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.files import Workspace
from agents.workspace.language_servers.servers import SandboxFromThread
from agents.workspace.symbols.cautious_names import CautiousNames
from agents.workspace.symbols.dialects import BASH, GO, JAVA, PHP, PYTHON, RUBY, C
from agents.workspace.symbols.fixed_names import name_is_fixed_externally, name_may_be_implicit
from agents.workspace.symbols.inferred import with_inferred_types
from agents.workspace.symbols.lookup import Target, find_target, places
from agents.workspace.symbols.member_names import MemberNames
from agents.workspace.symbols.nodes import position, text_of
from agents.workspace.symbols.receivers import SELVES
from agents.workspace.symbols.references import References, find_references, left_behind
from agents.workspace.symbols.script_modules import exported_entry
from agents.workspace.symbols.shell_names import ShellNames
from agents.workspace.symbols.source import Occurrence
from context_loom.parsing import syntax_tree

# The grammars know these as keywords, though the languages allow them as names.
_SOFT_KEYWORDS = regex(
    "get|set|of|from|type|as|async|module|open|record|to|with|default|union|target|meta|object"
    "|string|number|symbol|any|is|global|require|requires|exports|uses|provides|when|final|item"
    "|path|block|expr|ident|literal|raw|defined"
)


def rename_symbol(
    workspace: Workspace, path: str, symbol: str, to: str, sandbox: SandboxFromThread | None = None
) -> str:
    """Stage the rename. Returns a note on where the old name still stands, or nothing.

    Without a sandbox, only Python's language server helps.
    """
    target = find_target(workspace, path, symbol)
    to = to.strip().removesuffix("()").rpartition(".")[2]
    if target.symbol.kind == "impl":
        raise ToolError(f"{path} only adds to `{symbol}`. Name the file that defines it.")
    _check_name(target, to)
    references = with_inferred_types(target, find_references(target), sandbox)
    if _is_fixed(target, references):
        raise ToolError(f"`{symbol}` may be used implicitly, or by a base type. Use edit_file.")
    if references.unsure:
        raise ToolError(
            f"The rename is ambiguous: these may or may not be tied to `{target.symbol.qualified}`."
            f" Use edit_file.\n{places(references.unsure)}"
        )
    if clashes := _clashes(target, references, to):
        raise ToolError(f"`{to}` is taken. Choose another name.\n{places(clashes)}")
    _check_still_exported(target, references, to)
    for source, group in groupby(references.sure, key=lambda mention: mention.source):
        edits = ((mention.start, mention.end, _spelling(mention, to)) for mention in group)
        workspace.write(source.path, source.edited(edits))
    folder, file = posixpath.split(target.source.path)
    name, suffix = posixpath.splitext(file)
    if _is_found_by_file(target) and name == target.symbol.qualified:
        workspace.move(target.source.path, posixpath.join(folder, to + suffix))
    return left_behind(target, references)


def _is_fixed(target: Target, references: References) -> bool:
    if isinstance(references.names, MemberNames):
        return name_is_fixed_externally(target, references.sure)
    return isinstance(references.names, CautiousNames) and name_may_be_implicit(target)


def _is_found_by_file(target: Target) -> bool:
    """Java's compiler and PHP's autoloader look for a class in the file of its name."""
    if target.source.dialect is PHP:
        file = posixpath.basename(target.source.path)
        return target.symbol.kind in ("class", "type") and not target.project.spelling(file)
    return target.source.dialect is JAVA


def _check_name(target: Target, to: str) -> None:
    source = target.source
    if to == target.name:
        raise ToolError(f"That changes nothing: it is called `{to}` already.")
    if source.dialect is PYTHON:
        valid = to.isidentifier() and not keyword.iskeyword(to)
    else:
        tree = syntax_tree(source.path, "")
        plain = to.removeprefix("#").replace("$", "_")
        if target.symbol.kind in ("function", "method") and source.dialect in (RUBY, BASH):
            plain = re.sub("[?!]$" if source.dialect is RUBY else "(?<=.)[-:]", "_", to)
        # In Ruby, the first letter says whether a name is a constant.
        same_case = source.dialect is not RUBY or to[:1].isupper() == target.name[0].isupper()
        valid = plain.isidentifier() and same_case
        if valid and tree and not _SOFT_KEYWORDS.fullmatch(to):
            valid = not tree.language.id_for_node_kind(to, False)
    if not valid:
        raise ToolError(f"{to!r} cannot be a name in {source.path}.")


def _clashes(target: Target, references: References, to: str) -> list[Occurrence]:
    """What already has the new name where the old one is used."""
    bare = [mention for mention in references.sure if mention.is_bare]
    capturing = [
        binding
        for mention in bare
        for binding in mention.source.bindings(to, mention.node)
        if not mention.declarer or binding.scope == mention.scope
    ]
    spelt = [m for source in target.project.spelling(to) for m in source.mentions(to) if m.is_token]
    if isinstance(references.names, CautiousNames | ShellNames):
        files = {mention.source for mention in references.sure}
        rivals = [m for m in spelt if _defines(m) and m.owner in ("", target.token.owner)]
        unqualified = [m for m in spelt if m.is_bare and position(m.node) != "variable_name"]
        return rivals + [m for m in unqualified if m.source in files]
    if isinstance(references.names, MemberNames):
        members = (m for m in spelt if m.is_key or text_of(m.receiver) in SELVES or _defines(m))
        return capturing + [m for m in members if m.owner in references.names.relatives]
    files = {mention.source for mention in bare} | {target.source}
    captured = [m for m in spelt if m.source in files and (_is_free(m) or exported_entry(m))]
    neighbours = [m for m in spelt if _shares_package(target, m) and not m.owner and _defines(m)]
    return capturing + captured + neighbours


def _is_free(mention: Occurrence) -> bool:
    """Whether the name comes from outside its file, as a built-in does."""
    return mention.is_bare and not mention.source.bindings(mention.name, mention.node)


def _defines(mention: Occurrence) -> bool:
    source = mention.source
    return any(s.name == mention.name and source.name_of(s) is mention for s in source.symbols)


def _shares_package(target: Target, mention: Occurrence) -> bool:
    beside = posixpath.dirname(mention.source.path) == posixpath.dirname(target.source.path)
    return target.source.dialect is C or (target.source.dialect in (GO, JAVA) and beside)


def _check_still_exported(target: Target, references: References, to: str) -> None:
    folder = posixpath.dirname(target.source.path)
    outside = [m for m in references.sure if posixpath.dirname(m.source.path) != folder]
    if target.source.dialect is GO and outside and not to[0].isupper():
        raise ToolError(f"Other packages use it, so its name needs a capital.\n{places(outside)}")


def _spelling(mention: Occurrence, to: str) -> str:
    """In `{ name }` the name is also a key, which must stay unless it is the export itself."""
    shorthand = mention.node.type == "shorthand_property_identifier" and not exported_entry(mention)
    if shorthand or position(mention.node) == "shorthand_field_initializer":
        return f"{mention.name}: {to}"
    return to
