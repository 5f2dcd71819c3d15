"""Combine the signals: shortlist files, look inside them, then rank both."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import mul
from typing import NamedTuple

from context_loom.index.store import File, Passage
from context_loom.ranking import weights
from context_loom.ranking.corpus import Corpus, Scores, shares
from context_loom.ranking.documents import documented
from context_loom.ranking.files import (
    Hints,
    finding_signals,
    paths_within,
    refining_signals,
    role_signals,
)
from context_loom.ranking.history import history_signals
from context_loom.ranking.links import link_signals
from context_loom.ranking.passages import Signals, passage_signals, title_phrase_scores
from context_loom.ranking.query import Query
from context_loom.results import Definition

_CANDIDATES = 40
_FILE_WEIGHTS = weights.FILE | weights.FILE_BY_JUDGEMENT
# A file gets the highest value that any of its passages has for each of these.
_ALSO_FOR_FILES = ("phrase", "member", "name", "title_share", "prose_phrase")
_PASSAGE_SCALE = 4
# A further passage of a likely file is a better bet than the best one of an unlikely file.
_TRUST_IN_FILES, _TRUST_IN_PASSAGES = 1.3, 0.8
_CLEAR_TARGET = 0.5
# How far reading the request as a one-line order counts, beside reading it as a bug report.
ORDER_WEIGHT = 0.2


class Candidate(NamedTuple):
    """A file, its share of the belief that it is the one wanted, and the evidence."""

    file: File
    share: float
    signals: Signals
    passages: dict[Passage, Signals]


def rank(corpus: Corpus, query: Query, hints: Hints, within: Sequence[str] = ()) -> list[Candidate]:
    """The likely files, best first; with `within`, only those in these files or folders."""
    corpus.forget_terms()
    signals = finding_signals(corpus, query, hints)
    found = corpus.files.keys() & set().union(*signals.values())
    if within:
        found &= {corpus.listing[path].id for path in paths_within(corpus.listing, within)}
    signals |= role_signals(corpus, query, signals["named"])
    early = _totals(signals, weights.SHORTLIST, found)
    least = min(heapq.nlargest(_CANDIDATES, early.values()), default=0)
    leading = {id_: score for id_, score in early.items() if score >= least}
    first = dict(_best_first(corpus, leading)[:_CANDIDATES])
    signals |= refining_signals(corpus, query, hints, first)
    signals["documented"] = documented(corpus, first, signals)
    signals |= history_signals(corpus, query, first)
    passages: dict[int, dict[Passage, Signals]] = defaultdict(dict)
    for passage, evidence in passage_signals(corpus, query, first).items():
        passages[corpus.listing[passage.path].id][passage] = evidence
        evidence["score"] = weigh(evidence, weights.PASSAGE)
    signals |= _from_passages(passages)
    signals["title_phrase"] = title_phrase_scores(query, passages)
    alone = _totals(signals, _FILE_WEIGHTS, set(first))
    signals |= link_signals(corpus, dict(_best_first(corpus, shares(alone))), passages)
    totals = _totals(signals, _FILE_WEIGHTS, set(first))
    return [
        Candidate(
            corpus.files[id_],
            share,
            {name: scores.get(id_, 0) for name, scores in signals.items()},
            passages[id_],
        )
        for id_, share in _best_first(corpus, shares(totals))
    ]


def passage_shares(candidate: Candidate) -> dict[Passage, float]:
    """The file's worth, divided among its passages."""
    worth = candidate.share**_TRUST_IN_FILES
    scores = {
        passage: _TRUST_IN_PASSAGES * signals["score"]
        for passage, signals in candidate.passages.items()
    }
    return {passage: worth * share for passage, share in shares(scores).items()}


def rank_targets(candidates: Sequence[Candidate]) -> list[tuple[Definition, float]]:
    """The definitions that a one-line order is about, best first, with shares of 1."""
    scores: dict[Definition, float] = {}
    for candidate in candidates:
        standing = weigh(candidate.signals, weights.TARGET_FILE)
        for passage, signals in candidate.passages.items():
            if passage.symbol and signals["words"]:
                target = Definition(passage.path, passage.symbol)
                score = standing + weigh(signals, weights.TARGET)
                scores[target] = max(score, scores.get(target, score))
    return sorted(shares(scores).items(), key=lambda pair: -pair[1])


def rank_definitions(
    query: Query, candidates: Sequence[Candidate]
) -> list[tuple[Definition, float]]:
    """The likely definitions for any request, best first, with shares of 1.

    An order that clearly names one is taken at its word. Otherwise the request is mostly read as
    describing a fault, which points to the likely passages of the likely files.
    """
    targets = dict(rank_targets(candidates))
    if not query.is_report and max(targets.values(), default=1) > _CLEAR_TARGET:
        return list(targets.items())
    faults = dict.fromkeys(targets, 0.0)
    for candidate in candidates:
        for passage, worth in passage_shares(candidate).items():
            if passage.symbol and (found := Definition(passage.path, passage.symbol)) in faults:
                faults[found] += worth
    total = math.fsum(faults.values()) or 1
    mixed = {
        found: (faults[found] / total + ORDER_WEIGHT * share) / (1 + ORDER_WEIGHT)
        for found, share in targets.items()
    }
    return sorted(mixed.items(), key=lambda pair: -pair[1])


def weigh(signals: Mapping[str, float], table: Mapping[str, float]) -> float:
    """The weighted sum of the signals that the table names."""
    return math.fsum(map(mul, table.values(), map(signals.get, table, repeat(0))))


def _from_passages(passages: Mapping[int, Mapping[Passage, Signals]]) -> dict[str, Scores]:
    signals_of: dict[str, Scores] = defaultdict(dict)
    for id_, own in passages.items():
        scores = sorted((s["score"] / _PASSAGE_SCALE for s in own.values()), reverse=True)
        signals_of["best_passage"][id_] = scores[0]
        signals_of["second_passage"][id_] = scores[:2][-1]
        for name in _ALSO_FOR_FILES:
            signals_of[f"best_{name}"][id_] = max(
                [signals.get(name, 0) for signals in own.values()]
            )
    return signals_of


def _totals(signals: Mapping[str, Scores], table: Mapping[str, float], files: set[int]) -> Scores:
    totals = dict.fromkeys(files, 0.0)
    for name, scores in signals.items():
        if weight := table.get(name):
            for id_ in files & scores.keys():
                totals[id_] += weight * scores[id_]
    return totals


def _best_first(corpus: Corpus, scores: Scores) -> list[tuple[int, float]]:
    return sorted(scores.items(), key=lambda pair: (-pair[1], corpus.files[pair[0]].path))
