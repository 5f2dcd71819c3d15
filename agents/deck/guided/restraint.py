"""Take out of a rewritten definition whatever the request did not ask for."""

import ast
import re
from collections.abc import Sequence

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import is_python
from agents.deck.guided.replies import Rejected
from agents.deck.guided.shapes import (
    TRAILING_COMMENT,
    docstring,
    fitted,
    header,
    is_comment,
    parameters,
    renamed,
)
from agents.deck.guided.wording import identifiers
from agents.workspace.alignment import differences
from agents.workspace.vetting import objection

DROPPED_LINES = 2
"""So many lines of code may go unnamed, as a rewrite often makes a line or two needless."""
_EMPTY_BODY = re.compile(r"\s*(?:pass|\.\.\.|[{}\s;]*)")


def restrained(job: Job, old: list[str], written: Sequence[str]) -> list[str]:
    """The new lines of a definition. Those that mean what an old line did keep its bytes."""
    new = fitted(written, old, job.text)
    reason = objection(job.path, "\n".join(old), "\n".join(new))
    if reason and "stands in for code" in reason:
        raise Rejected("It left code out.", reason)
    new = _old_parameters(job, old, new)
    if is_python(job.path):
        new = _old_header(job, old, _old_docstring(job, old, new))
    if _is_gutted(job.path, new) and not _is_gutted(job.path, old):
        raise Rejected("It had no body.", "The body is missing. Keep the rest of the code.")
    return _old_lines(job, old, new)


def _old_parameters(job: Job, old: list[str], new: list[str]) -> list[str]:
    """Callers depend on a parameter's name and place."""
    before, after = parameters(job.path, old), parameters(job.path, new)
    if before is None or after is None:
        return new
    asked, used = job.wording.identifiers, identifiers("\n".join(old))
    for was, now in zip(before, after, strict=True) if len(before) == len(after) else ():
        if now not in before and now not in asked - used and was not in after:
            new = renamed(job.path, new, now, was)
    differing = set(before) ^ set(parameters(job.path, new) or ())
    unasked = [name for name in differing if not job.wording.relates_to(name) and name not in asked]
    if unasked and not job.wording.hints("param|arg|option|flag|accept|static"):
        advice = f"Keep the parameters as they are: ({', '.join(before)})."
        raise Rejected("It changed parameters unasked.", advice)
    return new


def _old_docstring(job: Job, old: list[str], new: list[str]) -> list[str]:
    before, after = docstring(job.path, old), docstring(job.path, new)
    if before is None or after is None:
        return new
    if job.may_document and (new[after] or job.wording.removes):
        return new
    return [*new[: after.start], *old[before], *new[after.stop :]]


def _old_header(job: Job, old: list[str], new: list[str]) -> list[str]:
    """Put back the decorators, and a signature that differs only in unasked annotations."""
    named = job.wording.identifiers
    decorators = [line for line in old[: _decorated(old)] if not named & identifiers(line)]
    if not _decorated(new) and not job.wording.hints("decorator"):
        new = [*decorators, *new]
    before, after = header(old), header(new)
    if before is None or after is None or job.wording.touches_types:
        return new
    is_same = bare_header(old) == bare_header(new)
    return [*old[: before[1]], *new[after[1] :]] if is_same else new


def _decorated(lines: list[str]) -> int:
    """How many lines come before `def` or `class`."""
    starts = (n for n, line in enumerate(lines) if re.match(r"\s*(?:async|def|class)\b", line))
    return next(starts, 0)


def bare_header(lines: list[str]) -> str:
    """A function's header without its annotations, in a form that can be compared."""
    found = header(lines)
    if found is None:
        return ""
    found[0].returns = None
    for node in ast.walk(found[0]):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.dump(found[0])


def _is_gutted(path: str, lines: list[str]) -> bool:
    doc = docstring(path, lines)
    body = lines[doc.stop if doc else 1 :]
    return len(lines) > 1 and all(_EMPTY_BODY.fullmatch(x) or is_comment(path, x) for x in body)


def _old_lines(job: Job, old: list[str], new: list[str]) -> list[str]:
    """Keep the old spelling, blank lines and comments, and take only changes of code."""

    def is_code(line: str) -> bool:
        return bool(line.strip()) and (job.may_document or not is_comment(job.path, line))

    ours = [index for index, line in enumerate(old) if is_code(line)]
    theirs = [line for line in new if is_code(line)]
    keys = ([_key(job, x) for x in side] for side in ([old[i] for i in ours], theirs))
    blocks = differences(*keys)
    result = list(old)
    for block in reversed(blocks):
        added = theirs[block.new_start : block.new_end]
        if block.start == block.end:
            start = end = ours[block.start - 1] + 1 if block.start else 0
        else:
            start, end = ours[block.start], ours[block.end - 1] + 1
        dropped = [line for line in old[start:end] if is_code(line)]
        if not added and all(is_comment(job.path, line) for line in dropped) and len(blocks) > 1:
            continue
        _check_dropped(job, dropped, added)
        result[start:end] = added
    return result


def _check_dropped(job: Job, dropped: list[str], added: list[str]) -> None:
    if job.wording.hints(
        r"rewrite|refactor|simplif|shorten|instead|replace|turn|convert|us(?:e|ing)\b"
    ):
        return
    unnamed = [line for line in dropped if not job.wording.relates_to(line)]
    if len(unnamed) > DROPPED_LINES + 3 * len(added) and (
        len(unnamed) == len(dropped) or not job.wording.removes
    ):
        raise Rejected(
            "It left code out.", f"Keep the other lines, such as `{unnamed[0].strip()}`."
        )


def _key(job: Job, line: str) -> str:
    """A line without the differences that a model makes in passing."""
    if job.wording.hints("quot|format|style|semicolon|indent"):
        return line
    line = line if job.may_document else TRAILING_COMMENT.sub("", line)
    pieces = re.split(r"""("[^"]*"|'[^']*')""", line.strip().removesuffix(";"))
    pieces[::2] = ["".join(piece.split()) for piece in pieces[::2]]
    pieces[1::2] = [f'"{piece[1:-1]}"' for piece in pieces[1::2]]
    return f"{len(line) - len(line.lstrip())}:{''.join(pieces)}"
