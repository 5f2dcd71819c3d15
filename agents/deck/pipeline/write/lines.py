"""Work a reply into a passage of prose, configuration or statements, line by line."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.view import is_code, stems
from agents.deck.pipeline.write.calls import replacing_call, with_call
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.placing import spliced
from agents.deck.pipeline.write.shapes import reindent, split_comments
from agents.workspace.alignment import Block, differences
from agents.workspace.indentation import indent_of

ALIKE = 0.6
MOST_PAIRS = 2_500
KEY = re.compile(r"""\s*["']?([\w.-]+)["']?\s*[=:]""")
_DEFINITION = re.compile(r"\s*(?:\w+ )*(?:def|function|func|fn) ")


class _Change(NamedTuple):
    rows: slice
    new: list[str]
    is_pair: bool = False
    """Whether it is one line and its new version."""


def merged(job: Job, code: str, *, literal: bool) -> str:
    """The file with the changes that the request accounts for. `literal` lets lines go."""
    old, new = job.lines[job.span], code.split("\n") if code.strip() else []
    if job.step.replaces:
        statement = replacing_call(job.path, "\n".join(old), code)
        return spliced(job.lines, [(job.span, reindent(statement.split("\n"), old, job.text))])
    if job.step.subject:
        return _calls_changed(job, old, new)
    if is_code(job.path) and new and 2 * len(new) > len(old):
        return spliced(job.lines, [(job.span, reindent(new, old, job.text))])
    changes = list(_changes(job, old, new))
    kept = _removals(job, old, changes) if literal else _edits(job, old, changes)
    if not kept and any(change.new for change in changes):
        raise Rejected("It did not fit the lines.", "Reply with the same lines, changed as asked.")
    passage = spliced(old, [(change.rows, change.new) for change in kept])
    return spliced(job.lines, [(job.span, passage.split("\n") if passage else [])])


def _edits(job: Job, old: list[str], changes: list[_Change]) -> list[_Change]:
    pairs = [change for change in changes if change.is_pair]
    asked = [c for c in pairs if job.relates_to(_words_changed(old[c.rows][0], c.new[0]))]
    asked = asked or [c for c in pairs if len(pairs) == 1 or job.relates_to(old[c.rows][0])]
    if asked and KEY.match(asked[0].new[0]):
        return asked
    endings = {c.new[0].removeprefix(old[c.rows][0]) for c in asked}
    if len(asked) > 1 and len(endings) == 1 and "--" in endings.pop():
        # Asked to mention an option, a model adds it to every example. One more example does it.
        return [_Change(slice(asked[-1].rows.stop, asked[-1].rows.stop), asked[0].new)]
    known = {line.strip() for line in job.lines} - {""}
    # The opening verb says nothing of the text, and a model's talk repeats it.
    topic = stems(job.step.instruction.partition(" ")[2])
    for change in changes:
        lines = [line for line in change.new if line.strip() not in known or "```" in line]
        if not change.is_pair and topic & stems("\n".join(lines)):
            asked.append(_addition(old, change.rows, lines, topic))
    return asked


def _calls_changed(job: Job, old: list[str], new: list[str]) -> str:
    """A reply about one call may hold the whole function, or the callee, around it."""
    if job.step.parameters is not None:
        statement = with_call("\n".join(old), "\n".join(new), job.step.subject, job.step.parameters)
        return spliced(job.lines, [(job.span, [statement])])
    call = f"{job.step.subject}("
    versions = [line for line in new if call in line and not _DEFINITION.match(line)]
    if len(old) == 1 and versions:
        best = max(
            versions, key=lambda line: (line.strip() != old[0].strip(), _likeness(old[0], line))
        )
        new = [_in_place_of(job.path, old[0], best)] if best.count("(") <= best.count(")") else new
    if not versions or any(map(_DEFINITION.match, new)):
        raise Rejected("It did not hold the call.", "Reply with that one statement, changed.")
    return spliced(job.lines, [(job.span, reindent(new, old, job.text))])


def _addition(old: list[str], rows: slice, lines: list[str], topic: frozenset[str]) -> _Change:
    """New lines replace only those that they reword. On their own they follow the passage."""
    now, was = stems(" ".join(lines)), stems(" ".join(old[rows]))
    if was and 2 * len(was & now) > len(was):
        return _Change(rows, lines)
    for row in range(rows.start, rows.stop) if len(lines) == 1 else ():
        own = stems(old[row])
        if own & topic - now and 2 * len(own & now) >= len(own):
            return _Change(slice(row, row + 1), lines)
    at = rows.start or rows.stop
    is_list = KEY.match(lines[0]) or old[at - 1].lstrip()[:2] == lines[0].lstrip()[:2] != "##"
    is_apart = rows == slice(0, len(old)) and not is_list and lines[0].strip()
    return _Change(slice(at, at), ["", *lines] if is_apart else lines)


def _removals(job: Job, old: list[str], changes: list[_Change]) -> list[_Change]:
    """Of the lines that the reply left out, those that the request is about."""
    rows = [row for c in changes if not c.new for row in range(c.rows.start, c.rows.stop)]
    shared = {row: len(stems(job.step.instruction) & stems(old[row])) for row in rows}
    best = [row for row in rows if shared[row] == max(shared.values()) > 0]
    if any(old[row].startswith(("#", "[")) for row in best):
        return [c for c in changes if not c.new and c.rows.start <= best[0] < c.rows.stop]
    return [_Change(slice(row, row + 1), []) for row in best]


def _changes(job: Job, old: list[str], new: list[str]) -> Iterator[_Change]:
    """The blocks that differ, where a line and its new version make a block of their own."""
    blocks = differences([line.strip() for line in old], [line.strip() for line in new])
    if not {line.strip() for line in old} & {line.strip() for line in new} - {""}:
        blocks = [Block(0, len(old), 0, len(new))]
    for start, end, new_start, new_end in blocks:
        is_small = (end - start) * (new_end - new_start) <= MOST_PAIRS
        for row in range(start, end) if is_small else ():
            scores = [_likeness(old[row], line) for line in new[new_start:new_end]]
            if (score := max(scores, default=0)) < ALIKE:
                continue
            best = new_start + scores.index(score)
            if any(_likeness(rival, new[best]) > score for rival in old[row + 1 : end]):
                continue
            if start < row or new_start < best:
                yield _Change(slice(start, row), new[new_start:best])
            yield _Change(slice(row, row + 1), [_in_place_of(job.path, old[row], new[best])], True)
            start, new_start = row + 1, best + 1
        if start < end or new_start < new_end:
            yield _Change(slice(start, end), new[new_start:new_end])


def _in_place_of(path: str, old: str, new: str) -> str:
    """A line shown alone loses its indentation, its comment and the comma that it needs."""
    before, after = (split_comments(path, [line.strip()])[0] for line in (old, new))
    comma = "," if before.code.endswith(",") and KEY.match(old) else ""
    comment = after.comment if after.code == before.code else before.comment or after.comment
    return indent_of(old) + after.code.removesuffix(comma) + comma + comment


def _words_changed(old: str, new: str) -> str:
    return " ".join(set(re.findall(r"[\w.]+", old)) ^ set(re.findall(r"[\w.]+", new)))


def _likeness(old: str, new: str) -> float:
    keys: Sequence[re.Match[str] | None] = KEY.match(old), KEY.match(new)
    if keys[0] and keys[1]:
        return float(keys[0][1] == keys[1][1])
    if not old.strip() or (len(stems(old)) > 1 and not stems(old) & stems(new)):
        return 0
    return SequenceMatcher(None, old.strip()[:500], new.strip()[:500], autojunk=False).ratio()
