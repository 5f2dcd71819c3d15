"""Which mentions mean a given top-level definition in Go, Rust, Java, C and C++.

Their compilers reject a name that nothing defines, so one that has no rival is the target.
"""

import posixpath
import re
from abc import ABC, abstractmethod
from functools import cached_property

from agents.patterns import regex
from agents.workspace.symbols.lookup import Target, enclosing_name
from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.source import Occurrence, Source
from agents.workspace.symbols.verdicts import Verdict, agreed
from context_loom.parsing import Symbol

IMPORTS = ("use_declaration", "import_declaration", "using_declaration")
_PACKAGE = regex(r"^[ \t]*package\s+([\w.]+)", re.MULTILINE)
_GO_IMPORT = regex(r'^[ \t]*(?:import +)?(\w*) *"([^"\s]+)"', re.MULTILINE)
_GO_MODULE = regex(r"^module\s+(\S+)", re.MULTILINE)
_RUST_PATH = regex(rb"::(?!<)")
_CRATE = regex(r"""^name\s*=\s*["']([\w-]+)""", re.MULTILINE)


def is_java_call(mention: Occurrence) -> bool:
    """Java keeps the names of methods apart from all others."""
    place = position(mention.node)
    referred = place == "method_reference" and mention.separator is not None
    return referred or place in ("method_invocation.name", "method_declaration.name")


def is_associated(mention: Occurrence) -> bool:
    """Whether this names an item that stands directly in a Rust `impl` or `trait`."""
    items = mention.node.parent and mention.node.parent.parent
    return bool(items and position(items) in ("impl_item.body", "trait_item.body"))


class CompiledNames(ABC):
    def __init__(self, target: Target) -> None:
        self._target, self._home = target, target.source
        self._members = [pair for pair in target.namesakes if pair[1].kind in ("method", "field")]
        self._rivals = [
            (source, symbol)
            for source, symbol in target.namesakes
            if symbol.kind not in ("method", "field", "impl") and not target.holds(source, symbol)
        ]

    def means_target(self, mention: Occurrence) -> Verdict:
        if not mention.is_token:
            return self._is_embedded(mention) and self._in_file(mention.source)
        if mention.is_key or is_java_call(mention):
            return False
        if (qualifier := _qualifier(mention)) is not None:
            return self._qualified(mention, qualifier)
        return mention.is_bare and self._bare(mention)

    @abstractmethod
    def _qualified(self, mention: Occurrence, qualifier: str) -> Verdict:
        """Whether `qualifier.name` or `qualifier::name` means the target."""

    def _is_embedded(self, mention: Occurrence) -> bool:
        """Whether this text, which the grammar leaves unparsed, is code."""
        return False

    def _namespace(self, source: Source, symbol: Symbol) -> str:
        """The name that stands right before the symbol's in a full path."""
        return enclosing_name(symbol)

    def _by_namespace(self, qualifier: str) -> Verdict:
        last = re.split(r"\.|::", qualifier)[-1]
        library = qualifier.startswith(("std::", "core::", "java."))
        if library or last != self._namespace(self._home, self._target.symbol):
            return False
        return None if any(last == self._namespace(*rival) for rival in self._rivals) else True

    def _bare(self, mention: Occurrence) -> Verdict:
        source, token = mention.source, self._target.token
        bindings = source.bindings(mention.name, mention.node)
        local = bindings and bindings[0].scope != source.root
        if token.scope != self._home.root or (local and mention.node.type != "type_identifier"):
            return bool(bindings) and source is self._home and bindings[0].scope == token.scope
        for file, member in self._members:
            own = source.dialect.implicit_this and enclosing_name(member) == mention.owner
            constructs = enclosing_name(member) == member.name
            if not constructs and (own or file.name_of(member) is mention):
                return False
        return self._in_file(source)

    def _in_file(self, source: Source) -> Verdict:
        """Whether the bare name means the target at this file's top level."""
        has_own = any(file is source for file, _ in self._rivals)
        if source is self._home:
            return None if has_own else True
        if has_own:
            return False
        imports = [m for m in source.mentions(self._target.name) if inside(m.node, *IMPORTS)]
        plain = [m for m in imports if _qualifier(m) and not inside(m.node, "use_as_clause")]
        return agreed(map(self.means_target, plain)) if plain else self._unimported(source)

    def _unimported(self, source: Source) -> Verdict:
        return None if self._rivals else True


class GoNames(CompiledNames):
    def means_target(self, mention: Occurrence) -> Verdict:
        verdict = super().means_target(mention)
        holder = inside(mention.node, "field_declaration")
        # An embedded type also names a field, whose uses turn on the type of each receiver.
        return None if verdict and holder and not field(holder, "name") else verdict

    def _qualified(self, mention: Occurrence, qualifier: str) -> Verdict:
        if mention.source.bindings(qualifier, mention.node):
            return False
        package, folder = _package(self._home), posixpath.dirname(self._home.path)
        imports = _GO_IMPORT.findall(mention.source.text)
        paths = [path for alias, path in imports if (alias or package) == qualifier]
        if self._import_path:
            return self._import_path in paths
        return any(f"/{path}".endswith(f"/{folder or package}") for path in paths)

    def _bare(self, mention: Occurrence) -> Verdict:
        # `T{name: 1}` sets a field, unless T is a map.
        is_key = mention.node.parent and position(mention.node.parent) == "keyed_element.key"
        if is_key and any(other.is_key for other in self._target.mentions):
            return None if self._target.symbol.kind in ("constant", "variable") else False
        return super()._bare(mention)

    def _in_file(self, source: Source) -> Verdict:
        if not self._shares_package(source):
            return False
        return None if any(self._shares_package(file) for file, _ in self._rivals) else True

    def _shares_package(self, source: Source) -> bool:
        together = posixpath.dirname(source.path) == posixpath.dirname(self._home.path)
        return together and _package(source) == _package(self._home)

    @cached_property
    def _import_path(self) -> str | None:
        for path, text in reversed(self._target.project.manifests("go.mod")):
            top, module = path.removesuffix("go.mod"), _GO_MODULE.search(text)
            if module and self._home.path.startswith(top):
                return posixpath.dirname(f"{module[1]}/{self._home.path.removeprefix(top)}")
        return None


class RustNames(CompiledNames):
    def means_target(self, mention: Occurrence) -> Verdict:
        # Modules and types have a namespace of their own, and only they can begin a path.
        begins_a_path = _RUST_PATH.match(mention.source.data, mention.end)
        if begins_a_path and self._target.symbol.kind in ("function", "constant"):
            return False
        return super().means_target(mention)

    def _qualified(self, mention: Occurrence, qualifier: str) -> Verdict:
        if text_of(mention.separator) == ".":
            return False
        if (direct := self._by_namespace(qualifier)) is not False:
            return direct
        # Any module of the project may pass the name on.
        first, last = qualifier.partition("::")[0], qualifier.rpartition("::")[2]
        elsewhere = any(last == self._namespace(*rival) for rival in self._rivals)
        if elsewhere or first not in self._roots or not last.islower():
            return False
        return None if self._rivals else True

    def _namespace(self, source: Source, symbol: Symbol) -> str:
        return enclosing_name(symbol) or _rust_module(source.path)

    def _is_embedded(self, mention: Occurrence) -> bool:
        """As in `println!("{name}")`."""
        around = mention.source.data[mention.start - 1 : mention.end + 1]
        braced = around.startswith(b"{") and around.endswith((b"}", b":"))
        shadowed = mention.source.bindings(mention.name, mention.node)
        return braced and bool(inside(mention.node, "token_tree")) and not shadowed

    @cached_property
    def _roots(self) -> set[str]:
        """How a path into this project can begin."""
        project = self._target.project
        manifests = "\n".join(text for _, text in project.manifests("Cargo.toml"))
        crates = (name.replace("-", "_") for name in _CRATE.findall(manifests))
        return {"crate", "super", "self", *crates, *map(_rust_module, project.paths)}


class JavaNames(CompiledNames):
    def _qualified(self, mention: Occurrence, qualifier: str) -> Verdict:
        return self._by_namespace(qualifier)

    def _namespace(self, source: Source, symbol: Symbol) -> str:
        return enclosing_name(symbol) or _package(source).rpartition(".")[2]

    def _unimported(self, source: Source) -> Verdict:
        return _package(source) == _package(self._home) or super()._unimported(source)


class CNames(CompiledNames):
    def _qualified(self, mention: Occurrence, qualifier: str) -> Verdict:
        if text_of(mention.separator) != "::":
            return False
        constructor = qualifier == mention.name
        return self._in_file(mention.source) if constructor else self._by_namespace(qualifier)

    def _is_embedded(self, mention: Occurrence) -> bool:
        """As in the body of a macro."""
        node = mention.node
        before = mention.source.data[node.start_byte : mention.start]
        parameters = re.findall(r"\w+", text_of(field(node.parent, "parameters")))
        other = before.count(b'"') % 2 or b"//" in before or before.endswith((b".", b"->"))
        return node.type == "preproc_arg" and not other and mention.name not in parameters

    def _in_file(self, source: Source) -> Verdict:
        if source is self._home:
            return super()._in_file(source)
        if _is_private(self._home, self._target.symbol):
            return False
        if any(file is source and _is_private(file, symbol) for file, symbol in self._rivals):
            return False
        return super()._in_file(source) if all(_is_private(*r) for r in self._rivals) else None

    def _unimported(self, source: Source) -> Verdict:
        return True


def _qualifier(mention: Occurrence) -> str | None:
    """The path before the name: `a::b` for `a::b::name`, and for `use a::b::{name}`."""
    if mention.separator:
        return text_of(mention.receiver)
    if position(mention.node) in ("use_list", "use_as_clause.path"):
        return text_of(field(inside(mention.node, "scoped_use_list"), "path"))
    return None


def _package(source: Source) -> str:
    return found[1] if (found := _PACKAGE.search(source.text)) else ""


def _rust_module(path: str) -> str:
    return posixpath.basename(path.removesuffix(".rs").removesuffix("/mod"))


def _is_private(source: Source, symbol: Symbol) -> bool:
    """Whether a C definition is out of every other file's sight."""
    local = symbol.signature.startswith(("static ", "#")) or symbol.kind in ("type", "class")
    if not local and symbol.kind == "function":
        # `static` may stand on a line of its own, above the name.
        local = source.text.split("\n")[symbol.start - 1].lstrip().startswith("static")
    return local and source.path.endswith((".c", ".cc", ".cpp", ".cxx"))
