"""The point from which the rest of a reply is of no use."""

import re

from agents.deck.pipeline.view import VALUES, is_code, is_python, outermost
from agents.deck.pipeline.write.calls import calls_in
from agents.deck.pipeline.write.documenting import COMMENT_LINE, summary_in
from agents.deck.pipeline.write.fences import code_in
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.pieces import pieces_of
from agents.deck.pipeline.write.shapes import docstrings
from agents.deck.pipeline.write.testing import ASSERTION
from context_loom.parsing import syntax_errors

MOST_ASSERTIONS = 3
_DEFINED = re.compile(r"((?:\w+ )*)(\w+)\s*[(=:]")


def is_complete(job: Job, reply: str, prefill: str) -> bool:
    """Whether all that is wanted has been written, so that the model can be stopped."""
    if "SEARCH" in reply or "```" not in reply:
        return False
    code = code_in(reply[: reply.rfind("\n")], job.path, prefill)
    if not is_code(job.path):
        # In a document, a fence after a colon or a gap may open a block of its own.
        may_open = "```" in job.shown + code.text or re.search(r"[:\n]\n```\n", reply)
        return code.is_fenced and not may_open
    lines = code.text.split("\n")
    if job.step.parameters is not None and calls_in(code.text, job.step.subject):
        return True
    if code.is_fenced or job.step.kind == "create":
        return code.is_fenced
    if job.step.kind == "document":
        if not is_python(job.path):
            return bool(COMMENT_LINE.match(lines[0])) and not COMMENT_LINE.match(lines[-1])
        if job.step.is_terse and summary_in(reply):
            return True
        doc = next(iter(docstrings(job.path, lines).values()), None)
        return bool(doc and lines[doc]) and not syntax_errors(job.path, code.text)
    if job.step.kind == "test" and sum(map(bool, map(ASSERTION.match, lines))) >= MOST_ASSERTIONS:
        return not syntax_errors(job.path, code.text)
    if len(lines) < 3 or lines[-2].strip() or lines[-1][:1].isspace() or lines[-1][:1] == "@":
        return False
    written = "\n".join(lines[:-1])
    pieces = pieces_of(job.path, written)
    due = _names_due(job)
    if not due or not due <= {piece.name for piece in pieces} or syntax_errors(job.path, written):
        return False
    following = _DEFINED.match(lines[-1])
    if not following:
        return True
    needed = job.asked_names.union(*(piece.uses for piece in pieces))
    return not (following[2] in needed and (following[1] or following[2].isupper()))


def _names_due(job: Job) -> set[str]:
    if job.step.kind in ("add", "test"):
        return {job.step.name}
    if not job.is_whole_file:
        return {job.symbol.name} if job.symbol else set()
    outer = outermost(job.symbols)
    ends_plainly = outer and not "".join(job.lines[outer[-1].end :]).strip()
    return (
        {s.name for s in outer if s.kind not in VALUES or s is outer[-1]} if ends_plainly else set()
    )
