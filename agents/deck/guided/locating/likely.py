"""The symbols that a request may be about when it describes them and names none."""

import re
from collections.abc import Sequence

from agents.deck.guided.project import VALUES, Project
from agents.deck.guided.wording import GLUE, Wording, identifiers
from context_loom import Definition
from context_loom.words import split_words

MOST_CANDIDATES = 4
CLEAR_LEAD = 5
"""How many times the runner-up's score makes the best match certain."""
_BEHAVIOUR = r"(?:when|if|unless|for an?)\b|empty|exact|crash|return|raises?\b.*error|round"


def likely(
    project: Project,
    wording: Wording,
    scope: Sequence[str],
    usable: Sequence[Definition],
    kinds: Sequence[str],
) -> list[Definition]:
    """Best first; a single one if the request spells out its name, or it leads well."""
    allowed = {found for found in usable if found.symbol.kind in kinds}
    # Among a few short functions, a word such as `out` is rare enough to decide the ranking.
    query = " ".join(word for word in wording.prose.split() if set(split_words(word)) - GLUE)
    scores = project.loom.rank_symbols(query, 24, paths=scope)
    ranked = [found for found, _ in scores if found in allowed]
    if not ranked:
        return []
    # A small model prefers any function to a constant, so it is not given that choice.
    if values := _values_set(project, wording, ranked, [d for d in usable if d in allowed]):
        return values[:MOST_CANDIDATES]
    spelt = [found for found in ranked if _shared(wording, found) == len(_words(found)) > 1]
    if spelt == ranked[:1]:
        return spelt
    score = dict(scores)
    close = [found for found in ranked if score[found] * CLEAR_LEAD > score[ranked[0]]]
    return list(dict.fromkeys([*spelt, *close]))[:MOST_CANDIDATES]


def _values_set(
    project: Project, wording: Wording, ranked: list[Definition], usable: list[Definition]
) -> list[Definition]:
    """For a request that gives a value and no condition: the best named constants of its type."""
    if not (wording.numbers or wording.literals) or wording.hints(_BEHAVIOUR):
        return []
    body = "\n".join(project.source(ranked[0]))
    if ranked[0].symbol.kind not in VALUES and _holds_number(wording, body):
        return []
    read = [d for d in usable if d.symbol.name.isupper() and d.symbol.name in identifiers(body)]
    shape = r"=\s*-?\d" if wording.numbers else r"""=\s*["']"""
    values = [
        found
        for found in dict.fromkeys([*read, *ranked[:8]])
        if found.symbol.kind in VALUES and re.search(shape, found.symbol.signature)
        if found in read or 2 * _shared(wording, found) >= len(_words(found)) > 0
    ]
    fit = {d: _shared(wording, d) + _holds_number(wording, d.symbol.signature) for d in values}
    return [found for found in values if fit[found] == max(fit.values())]


def _holds_number(wording: Wording, code: str) -> bool:
    """Whether the code itself has a number that the request gives, as the one to change."""
    return not set(wording.numbers).isdisjoint(Wording(code).numbers)


def _words(found: Definition) -> set[str]:
    return set(split_words(found.symbol.name)) - GLUE


def _shared(wording: Wording, found: Definition) -> int:
    """How many words of its name the request has, if only written out, as `maximum` for `MAX`."""
    return sum(any(w.startswith(part) for w in wording.words) for part in _words(found))
