"""Work a reply into a passage of prose, configuration or statements, line by line."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import is_code
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.replies.fences import Code
from agents.deck.guided.replies.pairing import KEY, alike, paired
from agents.deck.guided.replies.restraint import restrained, with_comment
from agents.deck.guided.shapes import parted
from agents.deck.guided.wording import Wording
from agents.workspace.alignment import differences
from agents.workspace.indentation import indent_of


class _Change(NamedTuple):
    """`old[start:end]` is to become `new`."""

    start: int
    end: int
    new: list[str]
    is_pair: bool = False
    """Whether it is one line and its new version."""


def merged(job: Job, code: Code) -> str:
    """The file with the changes that the request accounts for. A reply may leave lines out."""
    old, new = job.lines[job.span], code.text.split("\n") if code.text.strip() else []
    if is_code(job.path) and (len(old) > 1 or job.wording.adds) and new and code.is_fenced:
        result = restrained(job, old, new)
    else:
        result = list(old)
        for change in reversed(_wanted(job, old, new, code.is_fenced)):
            result[change.start : change.end] = change.new
    return "\n".join([*job.lines[: job.span.start], *result, *job.lines[job.span.stop :]])


def _wanted(job: Job, old: list[str], new: list[str], is_fenced: bool) -> list[_Change]:
    wording, changes = job.wording, list(_changes(job, old, new))
    edits = [change for change in changes if change.is_pair]
    others = [change for change in changes if not change.is_pair and is_fenced]
    keys = Counter(key[1] for key in map(KEY.match, old) if key)
    if len(new) == 1 and (key := KEY.match(new[0])) and keys[key[1]] > 1:
        raise _misfit()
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
        raise _misfit()
    return kept


def _misfit() -> Rejected:
    return Rejected("It did not fit the lines.", "Reply with the same lines, changed as asked.")


def _changes(job: Job, old: list[str], new: list[str]) -> Iterator[_Change]:
    for block in paired([line.strip() for line in old], [line.strip() for line in new]):
        lines = new[block.new_start : block.new_end]
        is_pair = block.end - block.start == len(lines) == 1 and alike(old[block.start], lines[0])
        if is_pair:
            lines = [_in_place_of(job, old[block.start], lines[0])]
        yield _Change(block.start, block.end, lines, is_pair)


def _in_place_of(job: Job, old: str, new: str) -> str:
    """A line shown alone loses its indentation, its comment and the comma that it needs."""
    before, after = (parted(job.path, [line.strip()])[0] for line in (old, new))
    comma = "," if before.code.endswith(",") and KEY.match(old) else ""
    line = with_comment(job, before, after._replace(code=after.code.removesuffix(comma) + comma))
    return _only_the_word(job.wording, old, indent_of(old) + line + old[len(old.rstrip()) :])


def _only_the_word(wording: Wording, old: str, new: str) -> str:
    """Where a request is about one quoted word, the rest of its line stays."""
    words = [text for text in wording.sought if text.isalpha() and text in old]
    if not words or wording.adds or not wording.hints("typo|(?:mis)?spel|the word"):
        return new
    before, after = (re.findall(r"\w+|\W", line) for line in (old, new))
    for block in reversed(differences(before, after)):
        gone = re.findall(r"\w+", "".join(before[block.start : block.end]))
        if gone and all(any(word in found for word in words) for found in gone):
            before[block.start : block.end] = after[block.new_start : block.new_end]
    return "".join(before)


def _words_changed(old: str, new: str) -> str:
    return " ".join(set(re.findall(r"[\w.]+", old)) ^ set(re.findall(r"[\w.]+", new)))


def _addition(old: list[str], change: _Change) -> _Change:
    """New lines replace nothing. A reply that holds only them belongs after the passage."""
    new = change.new
    if change.start == 0 and change.end == len(old):
        is_list = KEY.match(new[0]) or old[-1].lstrip()[:2] == new[0].lstrip()[:2] != "##"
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
