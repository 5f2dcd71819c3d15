"""The point from which the rest of a reply is of no use."""

import re

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import is_code, is_python
from agents.deck.guided.replies.fences import code_in
from agents.deck.guided.replies.headers import COMMENT_LINE, from_def
from agents.deck.guided.replies.pieces import pieces_of
from agents.deck.guided.shapes import docstring, header
from context_loom.parsing import syntax_errors

_DEFINED = re.compile(r"(?:\w+ )*(\w+)\s*[(=:]")


def is_complete(job: Job, reply: str, prefill: str) -> bool:
    """Whether all that is wanted has been written, so that the model can be stopped."""
    if not is_code(job.path) or "SEARCH" in reply:
        return False
    code = code_in(reply[: reply.rfind("\n")], job.path, prefill)
    if code.is_fenced or "```" not in reply or job.kind in ("create", "lines"):
        return code.is_fenced
    lines = code.text.split("\n")
    if job.kind == "annotate" and job.symbol:
        return header(from_def(code.text, job.symbol.name)) is not None
    if job.kind == "document":
        if not is_python(job.path):
            return bool(COMMENT_LINE.match(lines[0])) and not COMMENT_LINE.match(lines[-1])
        doc = docstring(job.path, lines)
        return bool(doc and lines[doc]) and not syntax_errors(job.path, code.text)
    if len(lines) < 3 or lines[-2].strip() or lines[-1][:1].isspace():
        return False
    written = "\n".join(lines[:-1])
    pieces = pieces_of(job.path, written)
    name = job.name or (job.symbol.name if job.symbol and job.kind == "rewrite" else "")
    if all(piece.name != name for piece in pieces) or syntax_errors(job.path, written):
        return False
    following = _DEFINED.match(lines[-1])
    wanted = job.wording.identifiers.union(*(piece.uses for piece in pieces)) - {name, "print"}
    return not (following and following[1] in wanted) and not lines[-1].startswith("@")
