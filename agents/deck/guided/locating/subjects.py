"""Which of the functions and values that a request names it is to change."""

import re
from collections.abc import Sequence
from itertools import pairwise

from agents.deck.guided.locating.names import Mention, is_member
from agents.deck.guided.project import FUNCTIONS, VALUES
from agents.deck.guided.wording import Name, Wording
from context_loom import Definition


def subjects(
    wording: Wording, mentions: Sequence[Mention], classes: Sequence[Definition]
) -> list[Sequence[Definition]]:
    """The candidates for each edit. `classes` are those that the request names."""
    listed = [mention for pair in pairwise(mentions) if _are_listed(*pair) for mention in pair]
    named = [
        mention
        for mention in mentions
        if mention.is_certain
        or any(is_member(d, c) for d in mention.definitions for c in classes)
        or (mention.kind in FUNCTIONS and (_stands_out(mention.name) or mention in listed))
    ]
    functions = [mention for mention in named if mention.kind in FUNCTIONS]
    values = [mention for mention in named if mention.kind in VALUES]
    if values and not functions and wording.hints(r"and\b"):
        return [mention.definitions for mention in values]
    if values and values[0].name.precedes(r"(?:to|=|should be|from) *\W?\d\S*"):
        return [values[0].definitions]
    groups = _lists(functions or values)
    groups = [group for group in groups if group[0].name.is_setting] or groups
    if len(groups) > 1 and not _is_subject(groups[0][0]):
        return [[found for group in groups for found in group[0].definitions]]
    return [mention.definitions for mention in groups[0]] if groups else []


def _stands_out(name: Name) -> bool:
    """Whether a plain word stands where only a name can: without an article, as a noun."""
    as_object = name.follows(r"in|to|from|of|for|and|make|have|let|fix|rename|call|^\w+")
    as_subject = not name.before.strip() and name.precedes(r"should|must|is|has|\w+s")
    ends = name.precedes(r"in|to|so|and|should|\w+s") or not re.match(r" \w", name.after)
    return as_subject or (as_object and (ends or name.follows("make|have|let|call|^in")))


def _are_listed(first: Mention, second: Mention) -> bool:
    """Two functions' names with only a comma or `and` between them are no ordinary words."""
    is_next = re.match(rf"(?:,|,? and) {re.escape(second.name.text)}\b", first.name.after)
    return bool(is_next) and first.kind in FUNCTIONS and second.kind in FUNCTIONS


def _lists(named: Sequence[Mention]) -> list[list[Mention]]:
    """Group the names that are listed together, as in `a, b and c`."""
    groups: list[list[Mention]] = []
    for mention in named:
        name = mention.name
        if groups and name.follows(r"(?:\w*,|and|&|und|et|y)(?: (?:the|to|in|for|from))?"):
            opening = name.before.rstrip().endswith(",") and groups[-1][-1].name.follows("^in")
            if not opening:
                groups[-1].append(mention)
                continue
        groups.append([mention])
    return groups


def _is_subject(mention: Mention) -> bool:
    name = mention.name
    return not name.before.strip() or name.follows(r"^\W*(?:make|have|let|change|rewrite|rename)")
