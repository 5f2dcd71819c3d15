"""Which mentions mean a given top-level definition in Go, Rust, Java, C and C++.

These compilers see a whole package at once, so a name that nothing else defines is the target.
"""

import posixpath
import re
from functools import cached_property

from agents.workspace.symbols.dialects import GO, JAVA, RUST, C
from agents.workspace.symbols.nodes import field, inside, position, text_of
from agents.workspace.symbols.project import Target
from agents.workspace.symbols.source import Mention, Source
from agents.workspace.symbols.verdicts import Verdict, agreed
from context_loom.parsing import Symbol

IMPORTS = ("use_declaration", "import_declaration", "using_declaration")
_PACKAGE = re.compile(r"^\s*package\s+([\w.]+)", re.MULTILINE)
_CRATE = re.compile(r"""^name\s*=\s*["']([\w-]+)""", re.MULTILINE)


def is_java_call(mention: Mention) -> bool:
    """Java keeps the names of methods apart from all others."""
    place = position(mention.node)
    referred = place == "method_reference" and mention.separator is not None
    return referred or place in ("method_invocation.name", "method_declaration.name")


def package_of(source: Source) -> str:
    return next(iter(_PACKAGE.findall(source.text)), "")


class PackageNames:
    def __init__(self, target: Target) -> None:
        self._target, self._dialect = target, target.source.dialect
        others = [(file, s) for file, s in target.namesakes if s.kind != "impl"]
        self._rivals = [
            (f, s)
            for f, s in others
            if s.kind not in ("method", "field") and not self._is_part(f, s)
        ]
        self._members = {s.qualified for _, s in others if s.kind in ("method", "field")}

    def means_target(self, mention: Mention) -> Verdict:
        if mention is self._target.token:
            return True
        if not mention.is_token:
            return _is_embedded_use(mention) and self._in_file(mention.source)
        if mention.is_key or is_java_call(mention):
            return False
        if (qualifier := self._qualifier(mention)) is not None:
            return self._qualified(mention, qualifier)
        return mention.is_bare and self._bare(mention)

    def _is_part(self, source: Source, symbol: Symbol) -> bool:
        """As the tag in `typedef struct cart {…} cart` is."""
        own = self._target.symbol
        return source is self._target.source and own.start <= symbol.start and symbol.end <= own.end

    def _bare(self, mention: Mention) -> Verdict:
        source, token = mention.source, self._target.token
        bindings = source.bindings(mention.name, mention.node)
        local = bindings and bindings[0].scope != source.root
        if token.scope != token.source.root or (local and mention.node.type != "type_identifier"):
            return bool(bindings) and source is token.source and bindings[0].scope == token.scope
        member = f".{mention.owner}.{mention.name}"
        if mention.owner != mention.name and any(f".{m}".endswith(member) for m in self._members):
            defines = position(mention.node).endswith(".name") and self._dialect is RUST
            if defines or self._dialect.implicit_this:
                return False
        if mention.node.parent and position(mention.node.parent) == "keyed_element.key":
            # In Go, `T{name: 1}` sets a field, unless T is a map.
            if any(other.is_key for other in self._target.mentions):
                return None if self._target.symbol.kind in ("constant", "variable") else False
        return self._in_file(source)

    def _in_file(self, source: Source) -> Verdict:
        """Whether the bare name means the target at this file's top level."""
        home = self._target.source
        own = [symbol for file, symbol in self._rivals if file is source]
        if self._dialect is GO:
            twice = any(_same_package(file, home) for file, _ in self._rivals)
            return _same_package(source, home) and (None if twice else True)
        if source is home:
            return None if own else True
        if own:
            apart = self._dialect is not C or any(map(_is_static, [*own, self._target.symbol]))
            return False if apart else None
        imports = [
            m
            for m in source.mentions(self._target.name)
            if m.is_token and inside(m.node, *IMPORTS) and self._qualifier(m) is not None
        ]
        if imports:
            return agreed(not _is_aliased(m) and self.means_target(m) for m in imports)
        if self._dialect is JAVA and package_of(source) == package_of(home):
            return True
        if (
            self._dialect is C
            and _is_static(self._target.symbol)
            and home.path.endswith((".c", ".cc", ".cpp"))
        ):
            return False
        return None if any(not _is_static(symbol) for _, symbol in self._rivals) else True

    def _qualifier(self, mention: Mention) -> str | None:
        """The path before the name: `a::b` for `a::b::name`, and for `use a::b::{name}`."""
        if mention.separator:
            return text_of(mention.receiver)
        if position(mention.node) in ("use_list", "use_as_clause.path"):
            return text_of(field(inside(mention.node, "scoped_use_list"), "path"))
        return None

    def _qualified(self, mention: Mention, qualifier: str) -> Verdict:
        source, last = mention.source, re.split(r"\.|::", qualifier)[-1]
        if self._dialect is GO:
            shadowed = mention.receiver and source.bindings(qualifier, mention.receiver)
            return not shadowed and self._imports_package(source, qualifier)
        if self._dialect is not JAVA and mention.separator and mention.separator.type != "::":
            return False
        if self._dialect is C and last == mention.name:
            return self._in_file(source)
        elsewhere = any(last in _homes(file, symbol) for file, symbol in self._rivals)
        if last in _homes(self._target.source, self._target.symbol):
            return None if elsewhere else not qualifier.startswith(("std::", "java."))
        if (
            self._dialect is RUST
            and not elsewhere
            and qualifier.partition("::")[0] in self._rust_roots
            and last.islower()
        ):
            return None if self._rivals else True
        return False

    def _imports_package(self, source: Source, qualifier: str) -> Verdict:
        home = self._target.source
        folder, package = posixpath.dirname(home.path), package_of(home)
        imports = re.findall(r'^\s*(?:import\s+)?(\w*)\s*"([^"\s]+)"', source.text, re.MULTILINE)
        paths = [path for alias, path in imports if (alias or package) == qualifier]
        if module := self._go_module:
            return (
                posixpath.normpath(f"{module[1]}/{posixpath.relpath(folder or '.', module[0])}")
                in paths
            )
        return any(f"/{path}".endswith(f"/{folder or package}") for path in paths)

    @cached_property
    def _go_module(self) -> tuple[str, str] | None:
        """The folder and the name of the target's module."""
        for path, text in reversed(self._manifests("go.mod")):
            name = re.search(r"^module\s+(\S+)", text, re.MULTILINE)
            if name and self._target.source.path.startswith(path.removesuffix("go.mod")):
                return posixpath.dirname(path) or ".", name[1]
        return None

    @cached_property
    def _rust_roots(self) -> set[str]:
        """How a path into this project can begin."""
        crates = [
            name for _, text in self._manifests("Cargo.toml") for name in _CRATE.findall(text)
        ]
        modules = {_module_name(path) for path in self._target.project.paths}
        return {"crate", "super", "self", *modules, *(name.replace("-", "_") for name in crates)}

    def _manifests(self, name: str) -> list[tuple[str, str]]:
        project = self._target.project
        paths = sorted((p for p in project.all_paths if posixpath.basename(p) == name), key=len)
        return [(path, project.workspace.read(path)) for path in paths]


def _homes(source: Source, symbol: Symbol) -> list[str]:
    """The name that stands right before the symbol's in a full path."""
    if enclosing := symbol.qualified.split(".")[-2:-1]:
        return enclosing
    if source.dialect is RUST:
        return [_module_name(source.path)]
    return [package_of(source).rpartition(".")[2] if source.dialect is JAVA else ""]


def _module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix(".rs").removesuffix("/mod"))


def _same_package(one: Source, other: Source) -> bool:
    together = posixpath.dirname(one.path) == posixpath.dirname(other.path)
    return together and package_of(one) == package_of(other)


def _is_static(symbol: Symbol) -> bool:
    return symbol.signature.startswith("static ")


def _is_aliased(mention: Mention) -> bool:
    return inside(mention.node, "use_as_clause") is not None


def _is_embedded_use(mention: Mention) -> bool:
    """A name in the body of a C macro, or in the braces of a Rust format string."""
    before = mention.source.data[mention.node.start_byte : mention.start]
    if mention.node.type == "preproc_arg":
        parameters = text_of(field(mention.node.parent, "parameters"))
        quoted = before.count(b'"') % 2 or b"//" in before
        return not (
            quoted
            or before.endswith((b".", b"->"))
            or mention.name in re.findall(r"\w+", parameters)
        )
    braced = before.endswith(b"{") and mention.source.data[mention.end : mention.end + 1] in b"}:"
    shadowed = mention.source.bindings(mention.name, mention.node)
    return braced and bool(inside(mention.node, "token_tree")) and not shadowed
