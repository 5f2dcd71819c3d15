"""Python names that an edit uses and nothing defines: they are imported, or refused."""

import ast
import re
import sys
import warnings
from pathlib import PurePosixPath

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import Project, is_python
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.replies.imports import with_imports
from agents.deck.guided.wording import identifiers

_TYPING = {"Any", "Callable", "Dict", "Iterable", "List", "Optional", "Set", "Tuple", "Union"}


def resolved(project: Project, job: Job, after: str) -> str:
    """The text with the imports that it lacks. Raises Rejected for a name that is made up."""
    missing = sorted(_undefined(after) - _undefined(job.text))
    statements = [_import_of(project, job, name, after) for name in missing]
    for name, statement in zip(missing, statements, strict=True):
        if not statement:
            raise _made_up(f"`{name}` is not defined.")
    after = with_imports(job.path, after, statements)
    known = identifiers(job.text) | job.wording.identifiers | sys.stdlib_module_names
    for name in sorted(_borrowed(project, after) - known):
        if not project.loom.files_mentioning(name):
            raise _made_up(f"There is no `{name}` in this project.")
    return after


def _made_up(fault: str) -> Rejected:
    return Rejected(fault, f"{fault} Use only names that exist.")


def _parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _undefined(text: str) -> set[str]:
    from pyflakes import checker, messages

    found = checker.Checker(_parsed(text)).messages
    kinds = (messages.UndefinedName, messages.UndefinedLocal)
    return {message.message_args[0] for message in found if isinstance(message, kinds)}


def _import_of(project: Project, job: Job, name: str, text: str) -> str:
    is_module = re.search(rf"(?<![\w.]){name}\.\w", text)
    if name in _TYPING:
        return f"from typing import {name}"
    own = [p for p in project.paths if is_python(p) and PurePosixPath(p).stem == name]
    if is_module and name in sys.stdlib_module_names and not own:
        return f"import {name}"
    # Any other import might close a cycle, so it has to be one that the request calls for.
    homes = [d.path for d in project.definitions(name) if d.symbol.qualified == name]
    if name in job.wording.identifiers and len(homes) == 1 and is_python(homes[0]):
        return f"from {_module(project, homes[0])} import {name}"
    if name in job.wording.identifiers and is_module and len(own) == 1:
        package = _module(project, own[0]).rpartition(".")[0]
        return f"from {package} import {name}" if package else f"import {name}"
    return ""


def _module(project: Project, path: str) -> str:
    file = PurePosixPath(path)
    parts = [] if file.stem == "__init__" else [file.stem]
    for folder in file.parents:
        if f"{folder}/__init__.py" not in project.paths:
            break
        parts.insert(0, folder.name)
    return ".".join(parts)


def _borrowed(project: Project, text: str) -> set[str]:
    """What the text imports from outside Python, or reads from `self` or a project's module."""
    nodes = list(ast.walk(_parsed(text)))
    owners = {"self", *(PurePosixPath(path).stem for path in project.paths if is_python(path))}
    owners -= sys.stdlib_module_names
    read: set[str] = set()
    given = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner in owners:
                (given if isinstance(node.ctx, ast.Store) else read).add(name)
            case ast.Import(names=aliases):
                read |= {alias.name.partition(".")[0] for alias in aliases}
            case ast.ImportFrom(module=str(module), names=aliases):
                package = module.partition(".")[0]
                if package not in sys.stdlib_module_names:
                    read |= {package, *(alias.name for alias in aliases)} - {"*"}
    return {name for name in read - given - owners if not name.startswith("__")}
