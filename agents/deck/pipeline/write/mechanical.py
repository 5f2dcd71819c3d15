"""The edits that need no code from the model: delete, rename and move."""

import re
from pathlib import PurePosixPath

from agents.core.errors import ToolError
from agents.deck.pipeline.outlines import outermost
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.syntax import renamed
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_python
from agents.deck.pipeline.write.jobs import spliced
from agents.deck.places import Place
from agents.workspace.imports import (
    bound_by,
    imports_of,
    with_imports,
    without_idle_imports,
)
from agents.workspace.symbols import delete_symbol, rename_symbol
from agents.workspace.symbols.delete import without_listings
from agents.workspace.symbols.dialects import GO, PYTHON, SCRIPT, dialect_of
from agents.workspace.symbols.spans import comment_start, without_lines

MECHANICAL = ("delete", "rename", "move")


def carry_out(view: CodeView, step: Step) -> str:
    """Make the change, and return an account of it. Raises Unclear."""
    try:
        return _carry_out(view, step).strip()
    except ToolError as error:
        raise Unclear(str(error).replace(" Use edit_file.", "")) from None


def _carry_out(view: CodeView, step: Step) -> str:
    place, workspace = step.place, view.workspace
    path, symbol, text = place.path, place.symbol, view.text_or_nothing(place.path)
    if place.lines:
        workspace.write(path, without_lines(text, *place.lines, needs_body=is_python(path)))
        return f"Edited {path}."
    if not symbol:
        _move_file(view, path, step.name)
        return f"Moved {path} to {step.name}." if step.name else f"Deleted {path}."
    if step.kind == "move":
        _move_definition(view, place, step.name)
        return f"Moved {symbol} to {step.name}."
    if step.kind == "delete":
        return f"Deleted {symbol}. {delete_symbol(workspace, path, symbol)}"
    if step.subject == place.name:
        note = rename_symbol(workspace, path, symbol, step.name)
        return f"Renamed {symbol} to {step.name}. {note}"
    lines = view.source(place).split("\n")
    if "{" in lines[0] and re.search(rf"[{{,]\s*{step.subject}\s*[,}}]", "\n".join(lines)):
        raise Unclear(f"`{step.subject}` may also be a key in {symbol}. Rename it by hand.")
    lines = renamed(path, lines, step.subject, step.name)
    workspace.write(path, spliced(text.split("\n"), (view.span(place), lines)))
    return f"Renamed {step.subject} to {step.name} in {symbol}."


def _move_definition(view: CodeView, place: Place, to: str) -> None:
    path, name, dialect = place.path, place.symbol or "", dialect_of(place.path)
    if "/" not in to and not view.workspace.exists(to):
        to = str(PurePosixPath(path).with_name(to))
    in_package = dialect is GO and PurePosixPath(to).parent == PurePosixPath(path).parent
    is_supported = dialect_of(to) is dialect and (dialect in (PYTHON, SCRIPT) or in_package)
    if "." in name or not is_supported:
        raise Unclear(f"{name} cannot be moved to {to} without a larger model.")
    before, target = view.text(path), view.text(to)
    uses_require = bool(re.search(r"module\.exports", before))
    for user, text in without_listings(view.workspace, path, name).items():
        view.workspace.write(user, text)
        if user != path:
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
    needed += filter(None, (view.imports.statement(to, path, other) for other in left))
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


def _move_file(view: CodeView, path: str, to: str) -> None:
    """With no `to` it is deleted. Python's imports follow a move; any other use prevents it."""
    stem, may_follow = PurePosixPath(path).stem, is_python(path) and is_python(to)
    for user in filter(is_code, view.files_mentioning(stem)) if is_code(path) else ():
        after = text = view.text(user)
        if may_follow and is_python(user):
            old, new = (view.imports.statement(user, home, "").split()[1] for home in (path, to))
            after = re.sub(
                rf"(?m)^(\s*from )(?:{re.escape(old)}|\.{stem})(?= import)", rf"\g<1>{new}", text
            )
        is_left = stem in identifiers("\n".join(imports_of(user, after))) - {PurePosixPath(to).stem}
        if user != path and (is_left or not may_follow):
            raise Unclear(f"{path} may still be needed: see {user}.")
        if after != text:
            view.workspace.write(user, after)
    if to:
        view.workspace.move(path, to)
    else:
        view.workspace.delete(path)


def _import(view: CodeView, user: str, home: str, name: str) -> None:
    if user != home and (statement := view.imports.statement(user, home, name)):
        view.workspace.write(user, with_imports(user, view.text(user), [statement]))


def _mend_qualified_uses(view: CodeView, path: str, to: str, name: str) -> None:
    """`module.name` becomes `name`, imported from its new home."""
    stem = PurePosixPath(path).stem
    qualified = re.compile(rf"(?<![\w.])(?:\w+\.)*{re.escape(stem)}\.{name}\b")
    for user in filter(is_code, view.files_mentioning(name)):
        text = view.text(user)
        if (after := qualified.sub(name, text)) != text:
            view.workspace.write(user, without_idle_imports(user, text, after))
            _import(view, user, to, name)
