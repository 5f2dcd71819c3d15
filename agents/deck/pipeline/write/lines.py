"""Work a reply into a passage of prose, configuration or statements, line by line."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.syntax import KEY, split_comments
from agents.deck.pipeline.view import stems
from agents.deck.pipeline.write.jobs import Job, Splice, spliced
from agents.workspace.alignment import Block, differences
from agents.workspace.indentation import indent_of

ALIKE = 0.6
MOST_PAIRS = 2_500


def merged(job: Job, new: list[str], *, literal: bool) -> list[str]:
    """The passage with the changes that the request accounts for. `literal` lets lines go."""
    old = job.lines[job.span]
    if job.new_option:
        return _with_option(job, old, new)
    changes = list(_changes(old, new))
    versions = ((rows.start, line) for rows, line in changes if isinstance(line, str))
    pairs = {row: in_place_of(job.path, old[row], line) for row, line in versions}
    blocks = [(rows, lines) for rows, lines in changes if isinstance(lines, list)]
    kept = _removals(job, old, blocks) if literal else _edits(job, old, pairs, blocks)
    if not kept and any(lines for _, lines in changes):
        raise Rejected("It did not fit the lines.", "Reply with the same lines, changed as asked.")
    passage = spliced(old, *kept)
    return passage.split("\n") if passage else []


def _with_option(job: Job, old: list[str], new: list[str]) -> list[str]:
    """One line is taken. Around it a model repeats the option, and invents others."""
    # A line that leads up to something is the model's talk about the document.
    lines = (x for x in new if job.new_option in x and not x.rstrip().endswith(":"))
    if not (line := next(lines, "")):
        raise Rejected(f"It does not mention `{job.new_option}`.", f"Mention `{job.new_option}`.")
    row = max(range(len(old)), key=lambda row: _likeness(old[row], line))
    is_alike, margin = _likeness(old[row], line) >= ALIKE, indent_of(old[row])
    if is_alike and old[row].endswith(".") and stems(old[row]) <= stems(line):
        return [*old[:row], margin + line.strip(), *old[row + 1 :]]
    if bullet := re.match(r"\s*[-*] ", old[-1]):
        return [*old, bullet[0] + re.sub(r"^\s*[-*] +", "", line)]
    return [*old, margin + line.strip()] if is_alike else [*old, "", line]


def _changes(old: list[str], new: list[str]) -> Iterator[tuple[slice, str | list[str]]]:
    """The blocks that differ. A line whose new version is known comes with that alone."""
    ours, theirs = ([line.strip() for line in side] for side in (old, new))
    is_related = set(ours) & set(theirs) - {""}
    blocks = differences(ours, theirs) if is_related else [Block(0, len(old), 0, len(new))]
    for start, end, new_start, new_end in blocks:
        is_small = (end - start) * (new_end - new_start) <= MOST_PAIRS
        for row in range(start, end) if is_small else ():
            scores = {n: _likeness(old[row], new[n]) for n in range(new_start, new_end)}
            best = max(scores, key=scores.__getitem__, default=0)
            rivals = (_likeness(line, new[best]) for line in old[row + 1 : end] if scores)
            if scores.get(best, 0) >= max([ALIKE, *rivals]):
                yield slice(start, row), new[new_start:best]
                yield slice(row, row + 1), new[best]
                start, new_start = row + 1, best + 1
        yield slice(start, end), new[new_start:new_end]


def _edits(job: Job, old: list[str], pairs: dict[int, str], blocks: list[Splice]) -> list[Splice]:
    words = {n: [set(re.findall(r"[\w.]+", x)) for x in (old[n], pairs[n])] for n in pairs}
    rows = [n for n, (was, now) in words.items() if job.relates_to(" ".join(was ^ now))]
    rows = rows or [n for n in pairs if len(pairs) == 1 or job.relates_to(old[n])]
    edits = [(slice(n, n + 1), [pairs[n]]) for n in rows]
    if rows and KEY.match(pairs[rows[0]]):
        return edits
    known = {line.strip() for line in job.lines} - {""}
    # The opening verb says nothing of the text, and a model's talk repeats it.
    topic = stems(job.step.instruction.partition(" ")[2])
    for where, lines in blocks:
        lines = [line for line in lines if line.strip() not in known or "```" in line]
        if topic & stems("\n".join(lines)):
            edits.append(_addition(old, where, lines, topic))
    return edits


def _addition(old: list[str], rows: slice, lines: list[str], topic: frozenset[str]) -> Splice:
    """New lines replace only those that they reword. On their own they follow the passage."""
    now, was = stems(" ".join(lines)), stems(" ".join(old[rows]))
    if was and 2 * len(was & now) > len(was):
        return rows, lines
    for row in range(rows.start, rows.stop) if len(lines) == 1 else ():
        own = stems(old[row])
        if own & topic - now and 2 * len(own & now) >= len(own):
            return slice(row, row + 1), lines
    at = rows.start or rows.stop
    is_list = KEY.match(lines[0]) or old[at - 1].lstrip()[:2] == lines[0].lstrip()[:2] != "##"
    is_apart = rows == slice(0, len(old)) and not is_list and lines[0].strip()
    return slice(at, at), ["", *lines] if is_apart else lines


def _removals(job: Job, old: list[str], blocks: list[Splice]) -> list[Splice]:
    """Of the lines that the reply left out, those that the request is about, or their section."""
    gone = {n: rows for rows, lines in blocks if not lines for n in range(rows.start, rows.stop)}
    shared = {row: len(stems(job.step.instruction) & stems(old[row])) for row in gone}
    best = [row for row in gone if shared[row] == max(shared.values()) > 0]
    if any(old[row].startswith(("#", "[")) for row in best):
        return [(gone[best[0]], [])]
    return [(slice(row, row + 1), []) for row in best]


def in_place_of(path: str, old: str, new: str) -> str:
    """A line shown alone loses its indentation, its comment and the comma that it needs."""
    before, after = (split_comments(path, [line.strip()])[0] for line in (old, new))
    comma = "," if before.code.endswith(",") and KEY.match(old) else ""
    comment = after.comment if after.code == before.code else before.comment or after.comment
    return indent_of(old) + after.code.removesuffix(comma) + comma + comment


def _likeness(old: str, new: str) -> float:
    if (ours := KEY.match(old)) and (theirs := KEY.match(new)):
        return float(ours[1] == theirs[1])
    if not old.strip() or (len(stems(old)) > 1 and not stems(old) & stems(new)):
        return 0
    return SequenceMatcher(None, old.strip()[:500], new.strip()[:500], autojunk=False).ratio()
