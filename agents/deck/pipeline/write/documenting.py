"""Docstrings and the comments above definitions."""

import re

from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.view import CodeView, is_python, name_of, span
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.pieces import pieces_of
from agents.deck.pipeline.write.placing import spliced
from agents.deck.pipeline.write.shapes import docstrings, reindent
from agents.deck.places import Place
from agents.workspace.indentation import indent_of
from agents.workspace.symbols.spans import comment_start

COMMENT_LINE = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$)|#(?!\[)|--)")
"""A parser would not know a comment that is still being written."""


def is_documented(view: CodeView, place: Place) -> bool:
    if is_python(place.path):
        doc = docstrings(place.path, view.source(place).split("\n")).get(name_of(place))
        return doc is None or bool(doc.stop > doc.start)
    start = view.span(place).start + 1
    return bool(comment_start(place.path, view.text(place.path), start) < start)


def summary_in(reply: str) -> str:
    """A docstring's first sentence, once a blank line ends it. What follows is often made up."""
    found = re.search(r'''\A[^"]*"""\s*([^"\n\\]+)\n[ \t]*\n''', reply)
    return found[1].strip() if found else ""


def documented(job: Job, code: str) -> str:
    """Only the documentation is taken, and the code stays."""
    assert job.symbol
    old, name = job.lines[span(job.symbol)], job.symbol.name
    pieces = pieces_of(job.path, code)
    own = next((p for top in pieces for p in (top, *top.members) if p.name == name), None)
    start = job.symbol.start - 1
    if is_python(job.path):
        new = reindent(own.lines if own else code.split("\n"), old, job.text)
        place, written = docstrings(job.path, old).get(name), docstrings(job.path, new).get(name)
        lines = new[written] if place and written else []
        where = slice(start + place.start, start + place.stop) if place else slice(0, 0)
    else:
        new = code.split("\n")
        end = next((n for n, line in enumerate(new) if not COMMENT_LINE.match(line)), len(new))
        bare = (line.strip() for line in (own.comment if own and own.comment else new[:end]))
        lines = [indent_of(old[0]) + " " * line.startswith("*") + line for line in bare]
        where = slice(comment_start(job.path, job.text, job.symbol.start) - 1, start)
    if not re.search(r"\w", "".join(lines)):
        raise Rejected("The documentation is missing.")
    return spliced(job.lines, [(where, lines)])
