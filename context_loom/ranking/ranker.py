"""Combine the signals: shortlist files, look inside them, then rank both."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import mul
from typing import NamedTuple

from context_loom.index.store import File, Passage
from context_loom.ranking import weights
from context_loom.ranking.corpus import Corpus, Scores, shares
from context_loom.ranking.files import (
    Hints,
    finding_signals,
    paths_within,
    refining_signals,
    role_signals,
)
from context_loom.ranking.links import link_signals
from context_loom.ranking.passages import Signals, passage_signals, title_phrase_scores
from context_loom.ranking.query import Query
from context_loom.results import Definition

_CANDIDATES = 40
_FILE_WEIGHTS = weights.FILE | weights.FILE_BY_JUDGEMENT
# A passage's signals that also speak for its file.
_LIFTED = ("phrase", "member", "name", "title_share")
_PASSAGE_SCALE = 4
# A further passage of a likely file is a better bet than the best one of an unlikely file.
_TRUST_IN_FILES, _TRUST_IN_PASSAGES = 1.3, 0.8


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
    first = dict(_best_first(corpus, _totals(signals, weights.SHORTLIST, found))[:_CANDIDATES])
    signals |= refining_signals(corpus, query, hints, first)
    passages: dict[int, dict[Passage, Signals]] = defaultdict(dict)
    for passage, evidence in passage_signals(corpus, query, first).items():
        passages[corpus.listing[passage.path].id][passage] = evidence
        evidence["score"] = weigh(evidence, weights.PASSAGE)
    signals |= _lifted(passages)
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


def weigh(signals: Mapping[str, float], table: Mapping[str, float]) -> float:
    """The weighted sum of the signals that the table names."""
    return math.fsum(map(mul, table.values(), map(signals.get, table, repeat(0))))


def _lifted(passages: Mapping[int, Mapping[Passage, Signals]]) -> dict[str, Scores]:
    lifted: dict[str, Scores] = defaultdict(dict)
    for id_, own in passages.items():
        scores = sorted((s["score"] / _PASSAGE_SCALE for s in own.values()), reverse=True)
        lifted["best_passage"][id_] = scores[0]
        lifted["second_passage"][id_] = scores[:2][-1]
        for name in _LIFTED:
            lifted[f"best_{name}"][id_] = max([signals.get(name, 0) for signals in own.values()])
    return lifted


def _totals(signals: Mapping[str, Scores], table: Mapping[str, float], files: set[int]) -> Scores:
    totals = dict.fromkeys(files, 0.0)
    for name, scores in signals.items():
        if weight := table.get(name):
            for id_ in files & scores.keys():
                totals[id_] += weight * scores[id_]
    return totals


def _best_first(corpus: Corpus, scores: Scores) -> list[tuple[int, float]]:
    return sorted(scores.items(), key=lambda pair: (-pair[1], corpus.files[pair[0]].path))
