"""Turn a reply into the file's new text."""

import re

from agents.core.errors import ToolError
from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.view import VALUES, CodeView, is_code, outline_of
from agents.deck.pipeline.write.documenting import documented
from agents.deck.pipeline.write.fences import code_in
from agents.deck.pipeline.write.grafting import grafted
from agents.deck.pipeline.write.imports import with_needed_imports, without_idle_imports
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.lines import merged
from agents.deck.pipeline.write.patches import replacements
from agents.deck.pipeline.write.pieces import pieces_of
from agents.deck.pipeline.write.testing import appended


def new_text(view: CodeView, job: Job, reply: str, prefill: str, *, literal: bool = False) -> str:
    """What the reply leaves out of the shown lines stays, unless it is taken as `literal`."""
    code = code_in(reply, job.path, prefill)
    if job.text and (pairs := replacements(reply)):
        return _patched(view, job, pairs)
    if not code.is_fenced and not (is_code(job.path) and pieces_of(job.path, code.text)):
        raise Rejected("It held no code block.", "Reply with one code block.")
    if job.step.kind == "document":
        return documented(job, code.text)
    if job.step.kind == "test":
        after = appended(view, job, code.text)
    elif not job.text.strip():
        after = _created(job, code.text)
    elif is_code(job.path) and _is_by_definition(job, code.text):
        after = grafted(job, code.text, literal=literal)
    else:
        after = merged(job, code.text, literal=literal)
    if not is_code(job.path) or after == job.text:
        return after
    after = with_needed_imports(view, job.path, job.text, after, code.text)
    return without_idle_imports(job.path, job.text, after)


def _is_by_definition(job: Job, code: str) -> bool:
    if (
        job.step.place.lines
        and not job.symbol
        and (job.step.subject or job.step.replaces or not job.is_whole_file)
    ):
        return False
    is_bare_line = not pieces_of(job.path, code) and 2 * code.count("\n") < job.shown.count("\n")
    return not (is_bare_line and job.step.kind == "rewrite")


def _patched(view: CodeView, job: Job, pairs: list[tuple[str, str]]) -> str:
    draft = view.workspace.draft()
    try:
        for old, new in pairs:
            draft.edit(job.path, old, new)
    except ToolError as error:
        raise Rejected("Its patch does not apply.", str(error)) from None
    return draft.read(job.path)


def _created(job: Job, code: str) -> str:
    """Where the request names the new file's definitions, examples of their use are left out."""
    lines = code.rstrip().split("\n")
    found = outline_of(job.path, code).symbols if is_code(job.path) else ()
    blocks = [symbol for symbol in found if symbol.kind not in VALUES]
    if any(symbol.name in job.asked_names for symbol in blocks):
        end = max(s.end for s in found if s in blocks or s.name.isupper())
        exports = [x for x in lines[end:] if re.match(r"(?:module\.)?exports?\b.*[^{]$", x)]
        lines = [*lines[:end], *(["", *exports] if exports else ())]
    return "\n".join(lines) + "\n" if code.strip() else ""
