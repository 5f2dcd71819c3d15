"""Find the files behind a Python module's name, without knowing the import path."""

from __future__ import annotations

import sys
from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from agents.patterns import regex
from agents.workspace.symbols.lookup import SymbolSearch
from agents.workspace.symbols.nodes import field, inside, text_of
from agents.workspace.symbols.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

DOTTED = regex(r"\w+(?:\.\w+)*")


def import_around(node: Node) -> Node | None:
    return inside(node, "import_statement", "import_from_statement")


class Modules:
    def __init__(self, project: SymbolSearch) -> None:
        self._project = project

    def find(self, importer: str, module: str) -> list[str]:
        """Several files mean a module and its stub, or that the name does not settle it."""
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            folder = PurePosixPath(*PurePosixPath(importer).parts[:-dots], *name.split("."))
            files = (f"{folder}.py", f"{folder}.pyi", str(folder / "__init__.py"))
            return [path for path in files if path in self._project.paths]
        found = self._by_name.get(name, [])
        roots = [(top, path) for top, path in found if not self._is_package(top)]
        if above := [top for top, _ in roots if importer.startswith(top)]:
            return [path for top, path in roots if top == max(above, key=len)]
        if name.partition(".")[0] in sys.stdlib_module_names:
            return []
        # A script that is run inside a package sees the files beside it.
        beside = [(top, path) for top, path in found if top == importer[: importer.rfind("/") + 1]]
        return [path for _, path in roots or beside]

    def behind(self, source: Source, node: Node) -> str | None:
        """The full name that an expression such as `a.b` stands for, if it is imported."""
        if not DOTTED.fullmatch(dotted := text_of(node)):
            return None
        head, dot, rest = dotted.partition(".")
        for binding in source.bindings(head, node):
            if statement := import_around(binding.node):
                name = text_of(field(inside(binding.node, "aliased_import"), "name")) or head
                package = text_of(field(statement, "module_name"))
                return package + "." * bool(package.strip(".")) + name + dot + rest
        return None

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}__init__.py" in self._project.paths

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """Each name by which a file may be imported, with the folder that must be on the path."""
        names = defaultdict(list)
        for path in self._project.paths:
            parts = PurePosixPath(path.rpartition(".")[0].removesuffix("__init__")).parts
            if "__init__.py" in self._project.paths:
                names[".".join([self._project.workspace.root.name, *parts])].append(("", path))
            for depth in range(len(parts)):
                top = "".join(f"{part}/" for part in parts[:depth])
                names[".".join(parts[depth:])].append((top, path))
        return names
