"""Work a reply into a passage of prose, configuration or statements, line by line."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import is_code
from agents.deck.guided.replies import Code, Rejected
from agents.deck.guided.restraint import restrained
from agents.deck.guided.wording import Wording
from agents.workspace.alignment import differences
from agents.workspace.indentation import indent_of

ALIKE = 0.6
MOST_PAIRS = 2_500
_KEY = re.compile(r"""\s*["']?([\w.-]+)["']?\s*[=:]""")


class _Change(NamedTuple):
    """`old[start:end]` is to become `new`."""

    start: int
    end: int
    new: list[str]


def merged(job: Job, code: Code) -> str:
    """The file with the changes that the request accounts for. A reply may leave lines out."""
    old, new = job.lines[job.span], code.text.split("\n") if code.text.strip() else []
    if is_code(job.path) and (len(old) > 1 or job.wording.adds) and new and code.is_fenced:
        result = restrained(job, old, new)
    else:
        result = list(old)
        for change in reversed(_wanted(job.wording, old, new, code.is_fenced)):
            result[change.start : change.end] = change.new
    return "\n".join([*job.lines[: job.span.start], *result, *job.lines[job.span.stop :]])


def _wanted(wording: Wording, old: list[str], new: list[str], is_fenced: bool) -> list[_Change]:
    changes = list(_changes(old, new))
    edits = [
        c for c in changes if c.end - c.start == len(c.new) == 1 and _alike(old[c.start], c.new[0])
    ]
    others = [change for change in changes if change not in edits and is_fenced]
    asked = [c for c in edits if wording.relates_to(_words_changed(old[c.start], c.new[0]))]
    asked = asked or [c for c in edits if wording.relates_to(old[c.start])]
    # The opening verb says nothing of the text, and a model's talk repeats it.
    topic = Wording(wording.prose.partition(" ")[2])
    written = [c for c in others if topic.relates_to("\n".join(c.new))]
    if wording.adds and written:
        return [_addition(old, change) for change in written]
    if wording.removes and not asked and (removed := _removals(wording, old, others)):
        return removed
    reworded = [c for c in others if c.new and c.start < c.end and _rewords(old, c)]
    blocks = [_focused(topic, old, c) for c in others if c in written or c in reworded]
    kept = asked or sorted([*edits, *blocks])
    if changes and not kept:
        raise Rejected("It did not fit the lines.", "Reply with the same lines, changed as asked.")
    return kept


def _changes(old: list[str], new: list[str]) -> Iterator[_Change]:
    """Each line's new version where it has one, and the blocks that come and go between them."""
    for block in differences([line.strip() for line in old], [line.strip() for line in new]):
        start, pending = block.start, new[block.new_start : block.new_end]
        for index in range(block.start, block.end):
            if (block.end - block.start) * len(pending) > MOST_PAIRS:
                break
            scores = [_likeness(old[index], line) for line in pending]
            best = scores.index(max(scores)) if scores else None
            rivals = old[index + 1 : block.end]
            if best is None or scores[best] < ALIKE:
                continue
            if any(_likeness(rival, pending[best]) > scores[best] for rival in rivals):
                continue
            if start < index or best:
                yield _Change(start, index, pending[:best])
            yield _Change(index, index + 1, [_in_place_of(old[index], pending[best])])
            start, pending = index + 1, pending[best + 1 :]
        if start < block.end or pending:
            yield _Change(start, block.end, pending)


def _likeness(old: str, new: str) -> float:
    keys = _KEY.match(old), _KEY.match(new)
    if keys[0] and keys[1]:
        return 1.0 if keys[0][1] == keys[1][1] else min(_ratio(keys[0][1], keys[1][1]) - 0.2, 0.9)
    return _ratio(old.strip(), new.strip())


def _ratio(old: str, new: str) -> float:
    return SequenceMatcher(None, old[:500], new[:500], autojunk=False).ratio()


def _alike(old: str, new: str) -> bool:
    return _likeness(old, new) >= ALIKE


def _in_place_of(old: str, new: str) -> str:
    """A line shown alone loses the indentation and the comma that its neighbours call for."""
    comma = "," if old.rstrip().endswith(",") and _KEY.match(old) else ""
    return indent_of(old) + new.strip().removesuffix(comma) + comma + old[len(old.rstrip()) :]


def _words_changed(old: str, new: str) -> str:
    return " ".join(set(re.findall(r"[\w.]+", old)) ^ set(re.findall(r"[\w.]+", new)))


def _addition(old: list[str], change: _Change) -> _Change:
    """New lines replace nothing. A reply that holds only them belongs after the passage."""
    new = change.new
    if change.start == 0 and change.end == len(old):
        is_list = _KEY.match(new[0]) or old[-1].lstrip()[:2] == new[0].lstrip()[:2] != "##"
        new = new if is_list or len(old[-1].split()) == len(new[0].split()) == 1 else ["", *new]
    at = change.start or change.end
    return _Change(at, at, new)


def _focused(topic: Wording, old: list[str], change: _Change) -> _Change:
    """A reply shorter than the lines that it stands for replaces those that were asked about."""
    meant = [i for i in range(change.start, change.end) if topic.relates_to(old[i])]
    is_short = len(change.new) < change.end - change.start
    return _Change(meant[0], meant[-1] + 1, change.new) if meant and is_short else change


def _removals(wording: Wording, old: list[str], changes: list[_Change]) -> list[_Change]:
    """Of the lines that the reply left out, those that the request is about."""
    gone = [c for c in changes if not c.new and wording.relates_to("\n".join(old[c.start : c.end]))]
    if wording.hints("section|paragraph|block|table|lines"):
        return gone
    indexes = [index for change in gone for index in range(change.start, change.end)]
    shared = {index: len(wording.words & Wording(old[index]).words) for index in indexes}
    return [_Change(i, i + 1, []) for i in indexes if shared[i] == max(shared.values())]


def _rewords(old: list[str], change: _Change) -> bool:
    return Wording(" ".join(old[change.start : change.end])).relates_to(" ".join(change.new))
