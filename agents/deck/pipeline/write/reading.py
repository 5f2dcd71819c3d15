"""Turn a reply into the file's new text, and tell when the rest of it is of no use."""

import re

from agents.core.errors import ToolError
from agents.deck.pipeline.outlines import VALUES, outermost, span
from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.syntax import docstrings, reindent
from agents.deck.pipeline.view import CodeView, is_code, is_python
from agents.deck.pipeline.write.calls import calls_in, new_statement, with_call
from agents.deck.pipeline.write.grafting import grafted, pieces_of, without_examples
from agents.deck.pipeline.write.jobs import Job, spliced
from agents.deck.pipeline.write.lines import in_place_of, merged
from agents.deck.pipeline.write.replies import code_in, replacements
from agents.deck.pipeline.write.testing import ASSERTION, appended
from agents.patterns import regex
from agents.workspace.imports import with_imports, without_idle_imports
from agents.workspace.indentation import indent_of
from agents.workspace.symbols.spans import comment_start
from context_loom.parsing import syntax_errors

MOST_ASSERTIONS = 3
_COMMENT = regex(r"(?m)(?:^[ \t]*(?://|/\*|\*(?=\s|/)|#(?!\[)|--).*\n)+")
"""A parser would not know a comment that is still being written."""
_SUMMARY = regex(r'''\A[^"]*"""\s*([^"\n\\]+?)[ \t]*\n[ \t]*\n''')


def new_text(view: CodeView, job: Job, reply: str, prefill: str, *, literal: bool = False) -> str:
    """What the reply leaves out of the shown lines stays, unless it is taken as `literal`."""
    code, is_fenced = code_in(reply, job.path, prefill)
    if job.text and (pairs := replacements(reply)):
        return _patched(view, job, pairs)
    pieces = pieces_of(job.path, code) if is_code(job.path) else []
    if job.wants_only_a_summary and (summary := _SUMMARY.match(reply)):
        return _documented(job, f'{prefill.removeprefix(job.fence)}{summary[1]}"""')
    if not (is_fenced or pieces):
        raise Rejected("It held no code block.", "Reply with one code block.")
    if job.step.kind == "document":
        return _documented(job, code)
    is_line = not pieces and 2 * code.count("\n") < job.shown.count("\n")
    is_passage = job.step.place.lines and not job.symbol and job.unseen
    if job.step.kind == "test":
        after = appended(view, job, code)
    elif not job.text.strip():
        lines = code.rstrip().split("\n")
        if any(piece.name in job.asked_names for piece in pieces):
            lines = without_examples(job, lines)
        after = code.strip() and "\n".join(lines) + "\n"
    elif job.step.kind == "rewrite" and (job.step.subject or job.step.replaces):
        after = spliced(job.lines, (job.span, _call_changed(job, code)))
    elif is_passage or not is_code(job.path) or (is_line and job.step.kind == "rewrite"):
        old, new = job.lines[job.span], code.split("\n") if code.strip() else []
        is_whole = is_code(job.path) and 2 * len(new) > len(old)
        new = reindent(new, old, job.text) if is_whole else merged(job, new, literal=literal)
        after = spliced(job.lines, (job.span, new))
    else:
        after = grafted(job, code, literal=literal)
    if not is_code(job.path) or after == job.text:
        return after
    after = with_imports(job.path, after, view.imports.needed(job.path, job.text, after, code))
    return without_idle_imports(job.path, job.text, after)


def _patched(view: CodeView, job: Job, pairs: list[tuple[str, str]]) -> str:
    draft = view.workspace.draft()
    try:
        for old, new in pairs:
            draft.edit(job.path, old, new)
    except ToolError as error:
        raise Rejected("Its patch does not apply.", str(error)) from None
    return draft.read(job.path)


def _call_changed(job: Job, code: str) -> list[str]:
    step, old = job.step, job.lines[job.span]
    if step.parameters is not None:
        return [with_call(step, "\n".join(old), code)]
    new = new_statement(step, "\n".join(old), code).split("\n")
    return reindent(new, old, job.text) if new[1:] else [in_place_of(job.path, old[0], new[0])]


def _documented(job: Job, code: str) -> str:
    """Only the documentation is taken, and the code stays."""
    assert job.symbol
    old, name, start = job.lines[span(job.symbol)], job.symbol.name, job.symbol.start - 1
    if is_python(job.path):
        new, place = code.split("\n"), docstrings(job.path, old).get(name, slice(0, 0))
        lines = new[docstrings(job.path, new).get(name, slice(0, 0))] if place.stop else []
        lines = reindent(lines, [x for x in old[place.start :] if x.strip()][:1], job.text)
        where = slice(start + place.start, start + place.stop)
    else:
        comment = _COMMENT.search(code + "\n")
        bare = (line.strip() for line in (comment[0].splitlines() if comment else ()))
        lines = [indent_of(old[0]) + " " * line.startswith("*") + line for line in bare]
        where = slice(comment_start(job.path, job.text, job.symbol.start) - 1, start)
    if not re.search(r"\w", "".join(lines)):
        raise Rejected("The documentation is missing.")
    return spliced(job.lines, (where, lines))


def is_complete(job: Job, reply: str, prefill: str) -> bool:
    """Whether all that is wanted has been written, so that the model can be stopped."""
    if "SEARCH" in reply or "```" not in reply:
        return False
    code, is_fenced = code_in(reply[: reply.rfind("\n")], job.path, prefill)
    step, lines = job.step, code.split("\n")
    if job.new_option and job.new_option in code:
        return True
    if not is_code(job.path):
        # In a document, a fence after a colon or a gap may open a block of its own.
        return is_fenced and not ("```" in job.shown + code or re.search(r"[:\n]\n```\n", reply))
    if is_fenced or step.kind == "create":
        return is_fenced
    if step.parameters is not None:
        return bool(calls_in(code, step.subject))
    if step.kind == "document" and not is_python(job.path):
        return bool(_COMMENT.match(code + "\n")) and not _COMMENT.fullmatch(code + "\n")
    if step.kind == "document":
        is_summed_up = job.wants_only_a_summary and _SUMMARY.match(reply)
        return bool(is_summed_up) or (code.count('"""') > 1 and not syntax_errors(job.path, code))
    if step.kind == "test" and sum(map(bool, map(ASSERTION.match, lines))) >= MOST_ASSERTIONS:
        return not syntax_errors(job.path, code)
    has_moved_on = len(lines) > 2 and not lines[-2].strip() and re.match(r"[^\s@]", lines[-1])
    return bool(has_moved_on) and _holds_all(job, "\n".join(lines[:-1]), lines[-1])


def _holds_all(job: Job, code: str, next_line: str) -> bool:
    """Whether the definitions that are due are written, and the next line starts none they need."""
    pieces, outer = pieces_of(job.path, code), outermost(job.symbols)
    due = {job.step.name if job.step.kind in ("add", "test") else job.step.place.name}
    if not job.unseen and job.step.kind not in ("add", "test"):
        if not outer or "".join(job.lines[outer[-1].end :]).strip():
            return False
        due = {s.name for s in outer if s.kind not in VALUES or s is outer[-1]}
    needed = job.asked_names.union(*(piece.uses for piece in pieces))
    following = re.match(r"((?:\w+ )*)(\w+)\s*[(=:]", next_line)
    is_needed = following and following[2] in needed and (following[1] or following[2].isupper())
    is_written = due <= {piece.name for piece in pieces} and not syntax_errors(job.path, code)
    return is_written and not is_needed
