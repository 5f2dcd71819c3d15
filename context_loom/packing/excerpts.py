"""Turn ranked passages into excerpts, each with the chance that it is needed."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from context_loom.packing.reasons import passage_reason
from context_loom.parsing import Symbol
from context_loom.ranking.ranker import ORDER_WEIGHT, Candidate, passage_shares, rank_targets

_MOST_EXCERPTS = 100
_LONGEST_WHOLE_SYMBOL = 80
_HAVE_BODIES = ("function", "method", "class", "type", "impl")


class Excerpt(NamedTuple):
    """Lines that might be shown, and why."""

    path: str
    start: int
    end: int
    reason: str
    symbol: Symbol | None = None
    worth: float = 0


def excerpts(candidates: Sequence[Candidate]) -> list[Excerpt]:
    """The worthiest passages, and the short definitions that hold them; best first."""
    targets = {(found.path, found.symbol): share for found, share in rank_targets(candidates)[:3]}
    parts: list[Excerpt] = []
    for candidate in candidates:
        for passage, worth in passage_shares(candidate).items():
            path, symbol = passage.path, passage.symbol
            worth += ORDER_WEIGHT * targets.pop((path, symbol), 0) if symbol else 0
            reason = passage_reason(candidate.passages[passage])
            parts.append(Excerpt(path, passage.start, passage.end, reason, symbol, worth))
    parts = _best_first(parts)
    wholes: dict[tuple[str, Symbol | None], Excerpt] = {}
    for part in parts:
        whole = widened(part)
        if whole != part and whole.end - whole.start < _LONGEST_WHOLE_SYMBOL:
            inside = (p for p in parts if p.path == part.path and whole.start <= p.end <= whole.end)
            worth = sum(p.worth for p in inside)
            wholes.setdefault((part.path, part.symbol), whole._replace(worth=worth))
    return _best_first([*wholes.values(), *parts])


def widened(excerpt: Excerpt) -> Excerpt:
    """The excerpt with all of the function or class that it is part of."""
    symbol = excerpt.symbol
    if not symbol or symbol.kind not in _HAVE_BODIES:
        return excerpt
    return excerpt._replace(start=min(excerpt.start, symbol.start), end=symbol.end)


def _best_first(found: list[Excerpt]) -> list[Excerpt]:
    return sorted(found, key=attrgetter("worth"), reverse=True)[:_MOST_EXCERPTS]
