"""Take out of rewritten code whatever the request did not ask for."""

import re
from collections.abc import Sequence

from agents.deck.guided.jobs import Job
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.replies.pairing import alike, paired
from agents.deck.guided.replies.signatures import with_old_signature
from agents.deck.guided.shapes import Line, docstring, fitted, is_hollow, parted
from agents.deck.guided.wording import identifiers
from agents.workspace.alignment import differences
from agents.workspace.indentation import indent_of
from agents.workspace.vetting import elision

DROPPED_LINES = 2
"""So many lines of code may go unnamed, as a rewrite often makes a line or two needless."""
_REPLACING = r"rewrite|refactor|simplif|shorten|instead|replace|turn|convert|us(?:e|ing)\b"
_STRING = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)""")


def restrained(job: Job, old: list[str], written: Sequence[str], name: str = "") -> list[str]:
    """The new lines of some statements, or of the definition `name`.

    Those that mean what an old line did keep its bytes.
    """
    new = fitted(written, old, job.text)
    if reason := elision(job.path, old, new):
        raise Rejected("It left code out.", reason)
    if name:
        new = with_old_signature(job, name, old, _old_docstring(job, old, new))
    if is_hollow(job.path, new) and not is_hollow(job.path, old):
        raise Rejected("It had no body.", "The body is missing. Keep the rest of the code.")
    lost = identifiers("\n".join(old)) - identifiers("\n".join(new))
    if "return" in lost and not (job.wording.removes or job.wording.hints(f"return|{_REPLACING}")):
        raise Rejected("It left code out.", "Keep the rest of the code, with its `return`.")
    return _old_lines(job, old, new)


def with_comment(job: Job, old: Line, new: Line) -> str:
    """A changed line keeps its comment, unless the reply or the request updates it."""
    is_asked = job.may_document and (new.comment or job.wording.removes)
    is_updated = new.comment and (old.code == new.code or alike(old.comment, new.comment))
    has_room = old.code and new.code and not new.in_string and not new.code.endswith("\\")
    return new.code + (old.comment if has_room and not (is_asked or is_updated) else new.comment)


def _old_docstring(job: Job, old: list[str], new: list[str]) -> list[str]:
    before, after = docstring(job.path, old), docstring(job.path, new)
    if before is None or after is None:
        return new
    if job.may_document and (new[after] or job.wording.removes):
        return new
    return [*new[: after.start], *old[before], *new[after.stop :]]


def _old_lines(job: Job, old: list[str], new: list[str]) -> list[str]:
    """Keep the old spelling, blank lines and comments, and take only changes of code."""
    before, after = parted(job.path, old), parted(job.path, new)
    ours, theirs = _keys(job, before), _keys(job, after)
    rows, new_rows, keys = list(ours), list(theirs), (list(ours.values()), list(theirs.values()))
    for block in differences(*keys):
        dropped = [old[row] for row in rows[block.start : block.end]]
        _check_dropped(job, dropped, block.new_end - block.new_start)
    result, blocks = list(old), list(paired(*keys))
    changed = {block.start for block in blocks if block.start < block.end}
    for block in reversed(blocks):
        gone, come = rows[block.start : block.end], new_rows[block.new_start : block.new_end]
        if not gone:
            # New lines go above the next line's comment, unless that line changes with them.
            above = rows[block.start - 1] + 1 if block.start else 0
            at = rows[block.start] if block.start in changed else above
            result[at:at] = [new[row] for row in come]
        elif len(gone) == len(come) == 1:
            result[gone[0]] = with_comment(job, before[gone[0]], after[come[0]])
        elif come:
            where = slice(gone[0], gone[-1] + 1)
            had, between = {line.strip() for line in old[where]}, range(come[0], come[-1] + 1)
            result[where] = [
                new[row] for row in between if row in theirs or new[row].strip() in had
            ]
        elif job.wording.removes or any(before[row].code or before[row].in_string for row in gone):
            del result[gone[0] : gone[-1] + 1]
    return result


def _check_dropped(job: Job, dropped: list[str], added: int) -> None:
    if job.wording.hints(_REPLACING):
        return
    unnamed = [line for line in dropped if not job.wording.relates_to(line)]
    if len(unnamed) > DROPPED_LINES + 3 * added and (
        len(unnamed) == len(dropped) or not job.wording.removes
    ):
        raise Rejected(
            "It left code out.", f"Keep the other lines, such as `{unnamed[0].strip()}`."
        )


def _keys(job: Job, lines: list[Line]) -> dict[int, str]:
    """By row, each line that counts, without the differences that a model makes in passing."""
    is_exact = job.wording.hints("quot|format|style|semicolon|indent")
    keys = {}
    for row, line in enumerate(lines):
        text = line.code + line.comment if job.may_document else line.code
        if line.in_string or text.strip():
            keys[row] = text.rstrip() if line.in_string or is_exact else _squeezed(text)
    return keys


def _squeezed(line: str) -> str:
    pieces = _STRING.split(line.strip().removesuffix(";"))
    pieces[::2] = ["".join(piece.split()) for piece in pieces[::2]]
    pieces[1::2] = [f'"{text[1:-1]}"' if text[0] == "'" else text for text in pieces[1::2]]
    return indent_of(line) + "".join(pieces)
