"""Keep what a model drops or respells in passing: comments, docstrings, decorators and style."""

import re

from agents.deck.pipeline.syntax import (
    CodeLine,
    call_shape,
    docstrings,
    renamed,
    split_comments,
    squeezed,
)
from agents.deck.pipeline.view import identifiers, stems
from agents.deck.pipeline.write.jobs import SHORT_DOCSTRING, Job
from agents.patterns import regex
from agents.workspace.alignment import differences
from agents.workspace.indentation import indent_of

_DECORATOR = regex(r"\s*(?:@|#\[)([\w.]+)")
_VISIBILITY = regex(r"\s*(?:export(?: default)?|pub(?:\(\w+\))?|public|private|protected) ")


def preserved(job: Job, old: list[str], new: list[str], *, literal: bool) -> list[str]:
    """The new lines. With `literal`, only what the model was not shown is put back."""
    before, new = docstrings(job.path, old), list(new)
    for name, place in reversed(docstrings(job.path, new).items()):
        had = old[before[name]] if name in before else []
        was_cut = job.is_brief and len(had) > SHORT_DOCSTRING and 2 * len(new[place]) < len(had)
        if had and (was_cut or not (literal or new[place])):
            margin = indent_of(next(line for line in new[place.start :] if line.strip()))
            new[place] = [margin + had[0].lstrip(), *had[1:]]
    if literal:
        return new
    new = _with_old_parameters(job, old, _with_old_opening(job, old, new))
    return _with_old_spelling(job.path, old, [_with_old_wording(job, old, x) for x in new])


def _with_old_opening(job: Job, old: list[str], new: list[str]) -> list[str]:
    """A model often starts at `def` or `function`, and leaves out what stood before."""
    name = new[0].partition("(")[0].split()[-1:]
    row = next((n for n, x in enumerate(old) if x.partition("(")[0].split()[-1:] == name), None)
    if row is None or _DECORATOR.match(new[0]):
        return new
    word = _VISIBILITY.match(old[row])
    if word and not _VISIBILITY.match(new[0]) and not job.relates_to(word[0]):
        new = [word[0] + new[0].lstrip(), *new[1:]]
    is_decorated = _DECORATOR.match(old[0]) and not job.relates_to(old[0].partition("(")[0])
    return [*old[:row], *new] if is_decorated else new


def _with_old_parameters(job: Job, old: list[str], new: list[str]) -> list[str]:
    """Callers may pass them by name."""
    was, now = call_shape(job.path, old), call_shape(job.path, new)
    if job.step.kind == "repair" or not (was and now) or len(was.parameters) != len(now.parameters):
        return new
    for before, after in zip(was.parameters, now.parameters, strict=True):
        is_free = before not in identifiers("\n".join(new)) and after not in was.parameters
        is_asked = job.relates_to(after) or after in job.asked_names
        if is_free and after.isidentifier() and not is_asked:
            new = renamed(job.path, new, after, before)
    return new


def _with_old_wording(job: Job, old: list[str], line: str) -> str:
    """In copying a line, a model may cut a message short."""
    start, quote, end = line.rpartition('"' if '"' in line else "'")
    for was in old if quote and line not in old and job.step.kind == "rewrite" else ():
        lost = was.removeprefix(start).removesuffix(quote + end)
        is_cut = was == start + lost + quote + end and re.fullmatch(r"[\w ,.!]*[ ][\w ,.!]*", lost)
        if is_cut and stems(lost) and not job.relates_to(lost):
            return was
    return line


def _with_old_spelling(path: str, old: list[str], new: list[str]) -> list[str]:
    """Only changes of code are taken. Comments and blank lines come along inside them."""
    before, after, result = split_comments(path, old), split_comments(path, new), list(old)
    ours, theirs = _code_rows(before), _code_rows(after)
    rows, new_rows = list(ours), list(theirs)
    for block in reversed(differences(list(ours.values()), list(theirs.values()))):
        gone, come = rows[block.start : block.end], new_rows[block.new_start : block.new_end]
        written = range(come[0], come[-1] + 1) if come else range(0)
        if not gone:
            at = rows[block.start - 1] + 1 if block.start else 0
            gap = next((n for n, line in enumerate(reversed(new[: come[0]])) if line.strip()), 0)
            result[at:at] = [*[""] * gap, *(new[n] for n in written)]
        elif len(gone) == len(come):
            for row, line in zip(gone, (after[n] for n in come), strict=True):
                # A changed line keeps its comment, unless the reply updates it.
                may_end = before[row].comment and not (line.in_string or line.code.endswith("\\"))
                result[row] = line.code + ((line.comment or before[row].comment) if may_end else "")
        else:
            has_own = not come or any(after[n].comment for n in written[:-1])
            between = (n for n in range(gone[0], gone[-1]) if n not in gone and not has_own)
            comments = [old[n] for n in between if before[n].comment]
            result[gone[0] : gone[-1] + 1] = [*comments, *(new[n] for n in written)]
    return result


def _code_rows(lines: list[CodeLine]) -> dict[int, str]:
    rows = ((row, line) for row, line in enumerate(lines) if line.in_string or line.code.strip())
    return {row: x.code.rstrip() if x.in_string else squeezed(x.code) for row, x in rows}
