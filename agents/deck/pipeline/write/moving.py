"""Move a definition or a file, and mend the imports on every side."""

import posixpath
import re

from agents.deck.pipeline.steps import Unclear
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_python, outermost
from agents.deck.pipeline.write.imports import (
    bound_by,
    import_statement,
    imports_of,
    with_imports,
    without_idle_imports,
)
from agents.deck.places import Place
from agents.workspace.symbols.delete import without_listings
from agents.workspace.symbols.dialects import GO, PYTHON, SCRIPT, dialect_of
from agents.workspace.symbols.spans import comment_start, without_lines
from context_loom.parsing import language_of


def move_definition(view: CodeView, place: Place, to: str) -> None:
    path, name, dialect = place.path, place.symbol or "", dialect_of(place.path)
    if "/" not in to and not view.workspace.exists(to):
        to = posixpath.join(posixpath.dirname(path), to)
    in_package = dialect is GO and posixpath.dirname(to) == posixpath.dirname(path)
    if (
        "." in name
        or dialect_of(to) is not dialect
        or not (dialect in (PYTHON, SCRIPT) or in_package)
    ):
        raise Unclear(f"{name} cannot be moved to {to} without a larger model.")
    before, target = view.text(path), view.text(to)
    uses_require = bool(re.search(r"module\.exports", before))
    for user, text in without_listings(view.workspace, path, name).items():
        view.workspace.write(user, text)
        if user not in (path, to):
            _import(view, user, to, name)
    text, where = view.text(path), view.span(place)
    first = comment_start(path, text, where.start + 1)
    code = "\n".join(text.split("\n")[first - 1 : where.stop])
    rest = without_lines(text, first, where.stop, needs_body=False)
    view.workspace.write(path, without_idle_imports(path, text, rest))
    used = identifiers(code) - identifiers("\n".join(imports_of(to, target))) - {name}
    needed = [s for s in imports_of(path, before) if bound_by(s) & used or "__future__" in s]
    left = [s.name for s in outermost(view.symbols(path)) if s.name in used]
    if left and name in identifiers(rest) and not in_package:
        raise Unclear(f"{name} and `{left[0]}` need each other's files. Move both, or neither.")
    needed += filter(None, (import_statement(view, to, path, other) for other in left))
    if dialect is SCRIPT and uses_require:
        code += f"\n\nmodule.exports.{name} = {name};"
    elif dialect is SCRIPT and not re.search(r"(?m)^export ", code):
        code = re.sub(r"(?m)^(?=async |function |class |const |let )", "export ", code, count=1)
    opening = view.text(to) or "".join(re.findall(r"(?m)^package .*\n", before)[:1])
    moved = f"{opening.rstrip()}{chr(10) * (2 + is_python(to))}{code}\n".lstrip("\n")
    view.workspace.write(to, without_idle_imports(to, opening, with_imports(to, moved, needed)))
    if name in identifiers(rest):
        _import(view, path, to, name)
    _mend_qualified_uses(view, path, to, name)


def move_file(view: CodeView, path: str, to: str) -> None:
    """The imports follow in Python. A file of another language moves only if nothing names it."""
    old_stem, new_stem = (posixpath.splitext(posixpath.basename(p))[0] for p in (path, to))
    users = [
        p for p in view.files_mentioning(old_stem) if p != path and is_code(p) and is_code(path)
    ]
    if users and not (is_python(path) and language_of(to) == "python"):
        raise Unclear(f"{path} may still be needed: see {', '.join(users[:5])}.")
    for user in users:
        old, new = (import_statement(view, user, home, "").split()[1] for home in (path, to))
        text = view.text(user)
        after = re.sub(rf"(?m)^(\s*from ){re.escape(old)}(?= import)", rf"\g<1>{new}", text)
        after = re.sub(rf"(?m)^(\s*from )\.{old_stem}(?= import)", rf"\g<1>{new}", after)
        if (
            any(old_stem in identifiers(s) for s in imports_of(user, after))
            and old_stem != new_stem
        ):
            raise Unclear(f"{user} uses {path} as a whole. Change that import first.")
        if after != text:
            view.workspace.write(user, after)
    view.workspace.move(path, to)


def _import(view: CodeView, user: str, home: str, name: str) -> None:
    if statement := import_statement(view, user, home, name):
        view.workspace.write(user, with_imports(user, view.text(user), [statement]))


def _mend_qualified_uses(view: CodeView, path: str, to: str, name: str) -> None:
    """`module.name` becomes `name`, imported from its new home."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    qualified = re.compile(rf"(?<![\w.])(?:\w+\.)*{re.escape(stem)}\.{name}\b")
    for user in filter(is_code, view.files_mentioning(name)):
        text = view.text(user)
        if (after := qualified.sub(name, text)) != text:
            view.workspace.write(user, without_idle_imports(user, text, after))
            if user != to:
                _import(view, user, to, name)
