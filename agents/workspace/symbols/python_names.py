"""Which mentions in Python mean a given function, class or variable: scopes, then imports."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from agents.workspace.symbols.nodes import ancestors, field, inside, position, text_of
from agents.workspace.symbols.project import Project, Target
from agents.workspace.symbols.source import Mention, Source
from agents.workspace.symbols.verdicts import Verdict, agreed, any_of

if TYPE_CHECKING:
    from tree_sitter import Node

_STAR_IMPORT = re.compile(r"^\s*from\s+([\w.]+)\s+import\s+\*", re.MULTILINE)
_DOTTED = re.compile(r"\w+(?:\.\w+)*")
_BY_STRING = ("getattr", "setattr", "hasattr", "delattr", "object")


def in_all(mention: Mention) -> bool:
    """Whether this is an entry of `__all__`."""
    statement = inside(mention.node, "expression_statement")
    whole = mention.node.type == "string_content" and text_of(mention.node) == mention.name
    return whole and text_of(statement).startswith("__all__")


def named_by_string(mention: Mention) -> Node | None:
    """The object in `getattr(object, "name")`, `patch.object(object, "name")` and the like."""
    string = mention.node.parent
    if not string or text_of(mention.node) != mention.name or position(string) != "argument_list":
        return None
    callee = text_of(field(inside(string, "call"), "function"))
    return string.prev_named_sibling if callee.rpartition(".")[2] in _BY_STRING else None


class Modules:
    """Finds the files behind a module's name, without knowing the import path."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def find(self, importer: str, module: str) -> list[str]:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            folder = PurePosixPath(*PurePosixPath(importer).parts[:-dots], *name.split("."))
            files = (f"{folder}.py", f"{folder}.pyi", str(folder / "__init__.py"))
            return [path for path in files if path in self._project.paths]
        found = self._by_name.get(name, [])
        above = [top for top, _ in found if importer.startswith(top)]
        return [path for top, path in found if not above or top == max(above, key=len)]

    def behind(self, source: Source, node: Node) -> str | None:
        """The module's name that an expression such as `a.b` stands for, if it is imported."""
        if not _DOTTED.fullmatch(dotted := text_of(node)):
            return None
        head, dot, rest = dotted.partition(".")
        for binding in source.bindings(head, node):
            if statement := inside(binding.node, "import_statement", "import_from_statement"):
                name = text_of(field(inside(binding.node, "aliased_import"), "name")) or head
                package = text_of(field(statement, "module_name"))
                return package + "." * bool(package.strip(".")) + name + dot + rest
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """Each name by which a file may be imported, with the folder that must be on the path."""
        names = defaultdict(list)
        for path in self._project.paths:
            parts = path.rpartition(".")[0].removesuffix("__init__").rstrip("/").split("/")
            names[".".join(filter(None, [self._project.workspace.root.name, *parts]))].append(
                ("", path)
            )
            for depth in range(len(parts)):
                top = "".join(f"{part}/" for part in parts[:depth])
                # Pytest puts no package's own folder on the path, but running a script there does.
                if f"{top}__init__.py" not in self._project.paths or not depth:
                    names[".".join(parts[depth:])].append((top, path))
        return names


class PythonNames:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._modules = Modules(target.project)
        self._offered: dict[str, Verdict] = {}

    def means_target(self, mention: Mention) -> Verdict:
        source, node = mention.source, mention.node
        if not mention.is_token:
            return self._in_string(mention)
        if statement := inside(node, "import_statement", "import_from_statement"):
            return self._imported(mention, statement)
        if mention.receiver:
            return self._attribute(source, mention.receiver)
        return mention.is_bare and self._looked_up(source, node)

    def _looked_up(self, source: Source, at: Node) -> Verdict:
        if bindings := source.bindings(self._target.name, at):
            return agreed(map(self._bound, bindings))
        return self._starred(source)

    def _starred(self, source: Source) -> Verdict:
        return any_of(self._offers(source, module) for module in _STAR_IMPORT.findall(source.text))

    def _bound(self, binding: Mention) -> Verdict:
        if statement := inside(binding.node, "import_statement", "import_from_statement"):
            return self._imported(binding, statement)
        token = self._target.token
        if binding.source.path == f"{token.source.path}i":
            return binding.scope == binding.source.root and token.scope == token.source.root
        return binding.source is token.source and binding.scope == token.scope

    def _imported(self, mention: Mention, statement: Node) -> Verdict:
        module, aliased = field(statement, "module_name"), inside(mention.node, "aliased_import")
        if not module or mention.start < module.end_byte:
            return False
        if aliased and text_of(field(aliased, "name")) != mention.name:
            return False
        return self._offers(mention.source, text_of(module))

    def _attribute(self, source: Source, receiver: Node) -> Verdict:
        if module := self._modules.behind(source, receiver):
            return self._offers(source, module)
        # A module can also arrive through importlib, a fixture or another module's star import.
        head, _, _ = text_of(receiver).partition(".")
        if any(
            binding.declarer and "import" not in text_of(binding.declarer)
            for binding in source.bindings(head, receiver)
        ):
            return False
        return None if text_of(receiver) == PurePosixPath(self._target.source.path).stem else False

    def _offers(self, importer: Source, module: str) -> Verdict:
        """Whether the module has the target under its name, by definition or by import."""
        paths = self._modules.find(importer.path, module)
        for path in paths:
            if path not in self._offered:
                self._offered[path] = False
                source = self._target.project.source(path)
                bound = [
                    m
                    for m in source.mentions(self._target.name)
                    if m.declarer and m.scope == source.root
                ]
                self._offered[path] = (
                    agreed(map(self._bound, bound)) if bound else self._starred(source)
                )
        return agreed(self._offered[path] for path in paths)

    def _in_string(self, mention: Mention) -> Verdict:
        source, node = mention.source, mention.node
        if node.type != "string_content":
            return False
        if in_all(mention):
            return self._looked_up(source, node)
        if holder := named_by_string(mention):
            return self._attribute(source, holder)
        before = source.data[node.start_byte : mention.start].decode()
        if _DOTTED.fullmatch(text_of(node).replace(":", ".", 1)) and before:
            return self._offers(source, before[:-1])
        annotation = next((outer for outer in ancestors(node) if outer.type == "type"), None)
        quoted_type = annotation and not re.search(
            "Literal|Annotated", text_of(inside(annotation, "type") or annotation)
        )
        return bool(quoted_type) and not before.endswith(".") and self._looked_up(source, node)
