"""The imports that an edit needs or no longer needs, and their place in the file."""

import ast
import posixpath
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import PurePosixPath

from agents.core.errors import ToolError
from agents.frozen import frozen
from agents.workspace.files import Workspace
from agents.workspace.symbols.dialects import SCRIPT, dialect_of
from context_loom import Loom
from context_loom.parsing import language_of, outline

_OPENING = r"""(?s)(?:#[^\n]*\n+)*(?:r?(\"\"\"|''').*?\1[^\n]*)?"""
_BRACE_OPENING = r"""(?ms)\A.*?^(?:package [^\n]*|["']use strict["'];?)|\A#![^\n]*"""
_VALUES = ("constant", "variable", "field")
_KEYWORDS = {"import", "as", "const", "let", "var", "use", "type", "static"}
_USUAL_MODULES = (
    *("collections", "typing", "abc", "functools", "dataclasses", "pathlib"),
    *("itertools", "decimal", "datetime", "math", "enum", "contextlib"),
)


@frozen
class ProjectImports:
    """Where the project's names are imported from, with the staged changes in view."""

    workspace: Workspace
    loom: Loom

    def needed(self, path: str, before: str, after: str, offers: str = "") -> list[str]:
        """Imports for what the new code uses: as the old file or `offers` had, or from its home."""
        own, offered = imports_of(path, before), imports_of(path, offers)
        if is_python(path):
            names = undefined_names(after)
            names -= undefined_names(before) if names else set()
            found = [self._for_name(path, name, after, own, offered) for name in sorted(names)]
        else:
            present = "\n".join(imports_of(path, after))
            used = identifiers("\n".join(set(after.split("\n")) - set(before.split("\n"))))
            used -= identifiers(present) | {s.name for s in outline(path, after).symbols}
            found = [s for s in own + offered if bound_by(s) & used or s.startswith("#include")]
            found = [statement for statement in found if statement not in present]
        return list(dict.fromkeys(filter(None, found)))

    def statement(self, importer: str, home: str, name: str) -> str:
        """Empty where the language needs none, or we cannot write one."""
        if is_python(importer):
            file = PurePosixPath(home)
            parts = [] if file.stem == "__init__" else [file.stem]
            for folder in file.parents[:-1]:
                is_root = folder.name in ("src", "lib") or importer.startswith(f"{folder}/")
                if is_root and not self.workspace.exists(f"{folder}/__init__.py"):
                    break
                parts.insert(0, folder.name)
            return f"from {'.'.join(parts)} import {name}"
        if dialect_of(importer) is not SCRIPT:
            return ""
        relative = posixpath.relpath(home, posixpath.dirname(importer) or ".")
        relative = re.sub(r"\.tsx?$", "", relative if relative.startswith(".") else f"./{relative}")
        if re.search(r"\brequire\(|module\.exports", self._text(importer) or self._text(home)):
            return f'const {{ {name} }} = require("{relative}");'
        return f'import {{ {name} }} from "{relative}";'

    def missing_modules(self, path: str, text: str) -> set[str]:
        """Those that the text imports from the project's Python packages, and that they lack."""
        names = re.findall(r"(?m)^\s*(?:from|import) (\w+\.[\w.]+)", text)
        paths = [*self.loom.files(), *self.workspace.staged] if names and is_python(path) else []
        files = "\n".join(f"/{each}" for each in paths)
        own = (name for name in names if f"/{name.partition('.')[0]}/__init__.py" in files)
        return {name for name in own if not re.search(rf"/{name.replace('.', '/')}[./]", files)}

    def _for_name(self, path: str, name: str, text: str, own: list[str], offered: list[str]) -> str:
        staged = self.workspace.staged
        paths = {found.path for found in self.loom.definitions(name)}.union(staged)
        homes = [p for p in filter(is_python, paths) if name in self._top_names(p)]
        offer = next((s for s in own + offered if name in bound_by(s)), "")
        if len(homes) == 1 and offer not in own:
            return self.statement(path, homes[0], name)
        modules = [p for p in self.loom.files() if f"/{p}".endswith(f"/{name}.py")]
        if len(modules) == 1 and not (offer or homes) and f"{name}." in text:
            package = self.statement(path, modules[0], name).split()[1].rpartition(".")[0]
            return f"from {package} import {name}" if package else f"import {name}"
        return _narrowed(offer, name) if offer else _usual_import(name, text)

    def _top_names(self, path: str) -> set[str]:
        return {symbol.qualified for symbol in outline(path, self._text(path)).symbols}

    def _text(self, path: str) -> str:
        try:
            return self.workspace.read(path)
        except ToolError:
            return ""


def is_python(path: str) -> bool:
    return language_of(path) == "python"


def identifiers(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z_$][\w$]*", text, re.ASCII))


def imports_of(path: str, code: str) -> list[str]:
    """The import statements at the top level."""
    lines = code.split("\n")
    found = ("\n".join(lines[i.start - 1 : i.end]) for i in outline(path, code).imports)
    return list(dict.fromkeys(statement for statement in found if not statement[:1].isspace()))


def bound_by(statement: str) -> frozenset[str]:
    bound = re.sub(r"""^from \S+|(?:from|require\() ?["'].*""", "", statement)
    return identifiers(bound) - _KEYWORDS


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """Add the statements to the file's opening imports, or else after its opening comment."""
    for statement in statements:
        lines, found = text.split("\n"), outline(path, text)
        first = min((s.start for s in found.symbols if s.kind not in _VALUES), default=len(lines))
        top = [i for i in found.imports if i.end < first and not lines[i.start - 1][:1].isspace()]
        start = re.match(r"from \S+ import |import (?=[\w.]+$)", statement)
        alike = [i for i in top if start and lines[i.start - 1].startswith(start[0])]
        if (
            alike
            and statement.startswith("from")
            and re.fullmatch(r"[\w., ]+", lines[alike[0].start - 1])
        ):
            lines[alike[0].start - 1] += "," + statement.partition(" import")[2]
        elif top:
            lines.insert((alike or top)[-1].end, statement)
        else:
            opening = re.match(_OPENING if is_python(path) else _BRACE_OPENING, text)
            head = opening[0].rstrip("\n") if opening else ""
            rest = text[len(head) :].lstrip("\n")
            gap = "\n" if is_python(path) and re.match(r"@|(?:async|def|class) ", rest) else ""
            lines = ["\n\n".join(filter(None, [head, statement + gap, rest]))]
        text = "\n".join(lines)
    return text


def without_idle_imports(path: str, before: str, after: str) -> str:
    """Take out the Python imports whose last use the change removed, or that it brought unused."""
    if not is_python(path) or path.endswith("__init__.py"):
        return after
    idle = _unused(after) - _unused(before)
    for statement in imports_of(path, after) if idle else ():
        head, _, listed = statement.partition("import ")
        entries = [entry.strip() for entry in listed.split(",")]
        kept = [entry for entry in entries if entry.split(" ")[-1] not in idle]
        if kept != entries and re.fullmatch(r"[\w., ]+", listed):
            line = f"{head}import {', '.join(kept)}\n" if kept else ""
            gap = r"(?:(?<=\n\n)|\A)" + re.escape(statement) + r"\n\n(?!\n)|" if not kept else ""
            after = re.sub(rf"(?m){gap}^{re.escape(statement)}\n", line, after, count=1)
            after = re.sub(r"\A\n+|(?<=\n\n\n)\n+(?=def |class |@|async )", "", after)
    return after


def undefined_names(text: str) -> set[str]:
    kinds = ("UndefinedName", "UndefinedLocal")
    return {name for kind, name in _findings(text) if kind in kinds}


def _unused(text: str) -> set[str]:
    found = (name for kind, name in _findings(text) if kind == "UnusedImport")
    return {re.split(r"[. ]", name)[-1] for name in found}


def _findings(text: str) -> list[tuple[str, str]]:
    from pyflakes import checker

    try:
        with warnings.catch_warnings(action="ignore"):
            found = checker.Checker(ast.parse(text)).messages
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [(type(m).__name__, str(m.message_args[0])) for m in found if m.message_args]


def _narrowed(statement: str, name: str) -> str:
    module = re.match(r"from \S+ import ", statement)
    return module[0] + name if module and f"as {name}" not in statement else statement


def _usual_import(name: str, text: str) -> str:
    is_module = re.search(rf"(?<![\w.]){name}\.\w", text)
    if is_module and (name in sys.stdlib_module_names or name == "pytest"):
        return f"import {name}"
    is_value = not re.search(rf"(?<![\w.]){name}[(\[]|@{name}\b", text) and name.islower()
    homes = (m for m in _USUAL_MODULES if not is_value and name in vars(__import__(m)))
    return next((f"from {module} import {name}" for module in homes if name[0] != "_"), "")
