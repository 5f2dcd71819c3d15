"""Keep what a model drops or respells in passing: comments, docstrings, decorators and style."""

import re
from collections.abc import Sequence

from agents.deck.pipeline.view import identifiers, stems
from agents.deck.pipeline.write.jobs import SHORT_DOCSTRING, Job
from agents.deck.pipeline.write.shapes import (
    CodeLine,
    call_shape,
    docstrings,
    renamed,
    split_comments,
    squeezed,
)
from agents.workspace.alignment import differences

_DECORATOR = re.compile(r"\s*(?:@|#\[)([\w.]+)")
_VISIBILITY = re.compile(r"\s*(?:export(?: default)?|pub(?:\(\w+\))?|public|private|protected) ")


def preserved(job: Job, old: list[str], new: list[str], *, literal: bool) -> list[str]:
    """The new lines. With `literal`, only what the model was not shown is put back."""
    before = docstrings(job.path, old)
    new = list(new)
    for name, place in reversed(docstrings(job.path, new).items()):
        had = old[before[name]] if name in before else []
        was_cut = job.is_brief and len(had) > SHORT_DOCSTRING and 2 * len(new[place]) < len(had)
        if had and (was_cut or not (literal or new[place])):
            margin = re.match(r"\s*", next(x for x in new[place.start :] if x.strip()))
            new[place] = [(margin[0] if margin else "") + had[0].lstrip(), *had[1:]]
    if literal:
        return new
    new = _with_old_parameters(job, old, _with_old_opening(job, old, new))
    return _with_old_spelling(job.path, old, [_with_old_wording(job, old, x) for x in new])


def _with_old_opening(job: Job, old: list[str], new: list[str]) -> list[str]:
    """A model often starts at `def` or `function`, and leaves out what stood before."""
    if not (old and new) or _DECORATOR.match(new[0]):
        return new
    name = new[0].partition("(")[0].split()[-1:]
    row = next((n for n, x in enumerate(old) if x.partition("(")[0].split()[-1:] == name), None)
    if row is None:
        return new
    word = _VISIBILITY.match(old[row])
    if word and not _VISIBILITY.match(new[0]) and not job.relates_to(word[0]):
        new = [word[0] + new[0].lstrip(), *new[1:]]
    is_decorated = _DECORATOR.match(old[0]) and not job.relates_to(old[0].partition("(")[0])
    return [*old[:row], *new] if is_decorated else new


def _with_old_spelling(path: str, old: list[str], new: list[str]) -> list[str]:
    """Only changes of code are taken. Comments and blank lines come along inside them."""
    before, after = split_comments(path, old), split_comments(path, new)
    ours, theirs = _code_rows(before), _code_rows(after)
    rows, new_rows, result = list(ours), list(theirs), list(old)
    for block in reversed(differences(list(ours.values()), list(theirs.values()))):
        gone, come = rows[block.start : block.end], new_rows[block.new_start : block.new_end]
        written = new[come[0] : come[-1] + 1] if come else []
        if not gone:
            at = rows[block.start - 1] + 1 if block.start else 0
            result[at:at] = [*_gap_above(new, come[0]), *written]
            continue
        between = [row for row in range(gone[0], gone[-1]) if row not in ours]
        if len(gone) == len(come):
            for row, new_row in zip(gone, come, strict=True):
                result[row] = _with_comment(before[row], after[new_row])
        else:
            has_comments = (
                any(after[row].comment for row in range(come[0], come[-1])) if come else False
            )
            comments = [
                old[row] for row in between if before[row].comment and come and not has_comments
            ]
            result[gone[0] : gone[-1] + 1] = [*comments, *written]
    return result


def _with_comment(old: CodeLine, new: CodeLine) -> str:
    """A changed line keeps its comment, unless the reply updates it."""
    if new.in_string or new.code.endswith("\\"):
        return new.code
    return new.code + ((old.comment and new.comment) or old.comment)


def _with_old_parameters(job: Job, old: list[str], new: list[str]) -> list[str]:
    """Callers may pass them by name."""
    was, now = call_shape(job.path, old), call_shape(job.path, new)
    if job.step.kind == "repair" or not (was and now) or len(was.parameters) != len(now.parameters):
        return new
    for before, after in zip(was.parameters, now.parameters, strict=True):
        is_free = before not in identifiers("\n".join(new)) and after not in was.parameters
        if (
            is_free
            and after.isidentifier()
            and not job.relates_to(after)
            and after not in job.asked_names
        ):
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


def _gap_above(lines: Sequence[str], row: int) -> list[str]:
    gap = 0
    while row - gap > 0 and not lines[row - gap - 1].strip():
        gap += 1
    return [""] * gap


def _code_rows(lines: Sequence[CodeLine]) -> dict[int, str]:
    return {
        row: line.code.rstrip() if line.in_string else squeezed(line.code)
        for row, line in enumerate(lines)
        if line.in_string or line.code.strip()
    }
