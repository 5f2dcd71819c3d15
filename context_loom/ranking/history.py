"""The signals that a candidate gets from the commits that changed it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

from context_loom.index.history import commits_to
from context_loom.ranking.corpus import Corpus, Scores
from context_loom.ranking.query import Query

# What a few commits that each share one word add up to. A short history is not trusted fully.
_WEAK_LIKENESS = 4.0


def history_signals(corpus: Corpus, query: Query, candidates: Iterable[int]) -> dict[str, Scores]:
    """`history`: commits whose subjects resemble the request. `recent`: the newest commits."""
    ids = {corpus.files[id_].path: id_ for id_ in candidates}
    commits = commits_to(corpus.store.db, list(ids))
    shared = [query.prose_terms.keys() & commit.words for commit in commits]
    total = len(commits) + 1
    worth = {
        term: query.prose_terms[term] * math.log(total / (count + 0.5)) / math.log(total + 1)
        for term, count in Counter(chain(*shared)).items()
    }
    alike: Scores = defaultdict(float)
    recent: Scores = defaultdict(float)
    for (age, size, _, paths), terms in zip(commits, shared, strict=True):
        # The cube lets one commit on the same subject outweigh many that share a word.
        likeness = math.fsum(map(worth.__getitem__, terms)) ** 3 / math.sqrt(size)
        for path in paths:
            alike[ids[path]] += likeness
            recent[ids[path]] += 1 / (age + 2) / size
    best = max(alike.values(), default=0) + _WEAK_LIKENESS
    return {
        "history": {id_: math.sqrt(score / best) for id_, score in alike.items()},
        "recent": {id_: min(score, 1) for id_, score in recent.items()},
    }
