"""Documentation and annotations: of the reply, only they are taken, and the code stays."""

import re

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import is_python, span
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.replies.fences import Code
from agents.deck.guided.replies.grafting import own_version
from agents.deck.guided.replies.pieces import pieces_of
from agents.deck.guided.replies.placing import comment_at, spliced
from agents.deck.guided.shapes import (
    bare_header,
    docstring,
    fitted,
    header,
    parameters,
    unannotated,
)
from agents.workspace.indentation import indent_of

COMMENT_LINE = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$))")
"""Of a brace language. A parser would not know a comment that is still being written."""


def documented(job: Job, code: Code) -> str:
    assert job.symbol
    old, new = job.lines[span(job.symbol)], code.text.split("\n")
    own = own_version(job, job.symbol, pieces_of(job.path, code.text))
    if is_python(job.path):
        new = fitted(own.lines if own else new, old, job.text)
        place, written = docstring(job.path, old), docstring(job.path, new)
        assert place
        start, lines = job.symbol.start - 1 + place.start, new[written] if written else []
    else:
        end = next((n for n, line in enumerate(new) if not COMMENT_LINE.match(line)), len(new))
        comment = own.comment if own and own.comment else new[:end]
        start, lines = job.symbol.start - 1, comment_at(comment, indent_of(old[0]))
    if not re.search(r"\w", "".join(lines)):
        raise Rejected("The documentation is missing.")
    return spliced(job, [(slice(start, start), lines)])


def annotated(job: Job, code: Code) -> str:
    assert job.symbol
    old, new = job.lines[span(job.symbol)], from_def(code.text, job.symbol.name)
    start = len(old) - len(from_def("\n".join(old), job.symbol.name))
    before, after = header(old[start:]), header(new)
    if before is None or after is None or bare_header(old[start:]) != bare_header(new):
        raise Rejected(
            "It was not the same signature.", f"Add only types to `{job.symbol.signature}`."
        )
    singled_out = job.wording.identifiers & {"return", *(parameters(job.path, old) or ())}
    if (missing := unannotated(new)) and not singled_out:
        raise Rejected("It left types out.", f"Give a type for {' and '.join(missing)} too.")
    start += job.symbol.start - 1
    lines = fitted(new[: after[1]], job.lines[start : job.symbol.end], job.text)
    return spliced(job, [(slice(start, start + before[1]), lines)])


def from_def(code: str, name: str) -> list[str]:
    """The lines from the function's `def` on."""
    match = re.search(rf"^[ \t]*(?:async )?def {re.escape(name)}\b", code, re.MULTILINE)
    return code[match.start() :].split("\n") if match else []
