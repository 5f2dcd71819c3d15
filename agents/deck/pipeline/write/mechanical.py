"""The edits that need no code from the model: delete, rename, move, and use a constant."""

import re
from pathlib import PurePosixPath

from agents.core.errors import ToolError
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.view import (
    VALUES,
    CodeView,
    is_code,
    is_python,
    name_of,
    outline_of,
    span,
    stems,
)
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.moving import move_definition, move_file
from agents.deck.pipeline.write.placing import spliced
from agents.deck.pipeline.write.shapes import call_shape, nodes, renamed, repeated_literals
from agents.workspace.symbols import delete_symbol, rename_symbol
from agents.workspace.symbols.nodes import text_of
from agents.workspace.symbols.spans import without_lines

MECHANICAL = ("delete", "rename", "move")


def carry_out(view: CodeView, step: Step) -> str:
    """Make the change, or nothing of it. Returns an account. Raises Unclear."""
    draft = view.draft()
    try:
        account = _carry_out(draft, step)
    except ToolError as error:
        raise Unclear(str(error).replace(" Use edit_file.", "")) from None
    view.workspace.restage(draft.workspace.staged)
    return account.strip()


def _carry_out(view: CodeView, step: Step) -> str:
    place, workspace = step.place, view.workspace
    path, symbol = place.path, place.symbol
    if step.kind == "move":
        if symbol:
            move_definition(view, place, step.name)
        else:
            move_file(view, path, step.name)
        return f"Moved {symbol or path} to {step.name}."
    if place.lines:
        workspace.write(
            path, without_lines(view.text(path), *place.lines, needs_body=is_python(path))
        )
        return f"Edited {path}."
    if not symbol:
        users = view.files_mentioning(PurePosixPath(path).stem) if is_code(path) else []
        if users := [user for user in users if user != path and is_code(user)]:
            raise Unclear(f"{path} may still be needed: see {', '.join(users[:5])}.")
        workspace.delete(path)
        return f"Deleted {path}."
    if step.kind == "delete":
        return f"Deleted {symbol}. {delete_symbol(workspace, path, symbol)}"
    if step.subject == name_of(place):
        note = rename_symbol(workspace, path, symbol, step.name)
        return f"Renamed {symbol} to {step.name}. {note}"
    lines, where = view.text(path).split("\n"), view.span(place)
    if (
        re.search(rf"[{{,]\s*{step.subject}\s*[,}}]", "\n".join(lines[where]))
        and "{" in lines[where][0]
    ):
        raise Unclear(f"`{step.subject}` may also be a key in {symbol}. Rename it by hand.")
    workspace.write(
        path, spliced(lines, [(where, renamed(path, lines[where], step.subject, step.name))])
    )
    return f"Renamed {step.subject} to {step.name} in {symbol}."


def without_calls(job: Job, what: str) -> str:
    """The file without the statements that only make the call named, such as a print."""
    named, fits = stems(what.replace("_", " ")) & stems(job.step.instruction), {}
    named -= stems(job.symbol.qualified if job.symbol else "")
    lines = job.lines[job.span]
    for node in nodes(job.path, lines):
        callee = node.type == "expression_statement" and re.match(r"[\w.:]+(?=!?\()", text_of(node))
        rows = node.start_point[0], node.end_point[0] + 1
        if callee and named & stems(callee[0]) and lines[rows[0]].strip().startswith(callee[0]):
            fits[rows] = len(named & stems(text_of(node)))
    best = [rows for rows, shared in fits.items() if shared == max(fits.values())]
    at = job.span.start
    return spliced(job.lines, [(slice(at + first, at + last), []) for first, last in best])


def with_constants_used(job: Job, after: str) -> str:
    """A new constant takes the place of the literal that the file had several times."""
    old = {symbol.name for symbol in job.symbols}
    for symbol in outline_of(job.path, after).symbols:
        if symbol.kind not in VALUES or symbol.name in old or symbol.name not in job.asked_names:
            continue
        value = after.split("\n")[symbol.start - 1].partition("=")[2].strip(" ;").replace("'", '"')
        same = [x for x in repeated_literals(job.path, job.text) if x.replace("'", '"') == value]
        if not same or re.search(rf"{symbol.name}\s*=", job.step.instruction):
            continue
        data = after.encode()
        for node in reversed(list(nodes(job.path, after.split("\n")))):
            is_whole = node.is_named and not (node.parent and text_of(node.parent) in same)
            if is_whole and text_of(node) in same and node.start_point[0] >= symbol.end:
                data = data[: node.start_byte] + symbol.name.encode() + data[node.end_byte :]
        after = data.decode()
    return after


def new_default(job: Job, after: str) -> tuple[str, str] | None:
    """The parameter with a default that the job's function gains, and the file without that."""
    new = [
        s
        for s in outline_of(job.path, after).symbols
        if job.symbol and s.qualified == job.symbol.qualified
    ]
    if not (job.symbol and new):
        return None
    lines = after.split("\n")
    was, now = (
        call_shape(job.path, job.lines[span(job.symbol)]),
        call_shape(job.path, lines[span(new[0])]),
    )
    if not (was and now) or not len(now.parameters) - 1 == now.required == len(was.parameters):
        return None
    name = now.parameters[-1]
    default = (
        rf"(\b{re.escape(name)}\b(?:: [^=]+?)?)\s*=\s*(?:[\w.-]+|\"[^\"]*\"|'[^']*')(?=,?\s*\))"
    )
    code, count = re.subn(default, r"\1", "\n".join(lines[span(new[0])]), count=1)
    return (name, spliced(lines, [(span(new[0]), [code])])) if count else None
