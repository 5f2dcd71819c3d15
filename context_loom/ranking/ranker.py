"""Rank chunks by the request's words."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence

from context_loom.index.store import Passage, Store
from context_loom.results import Definition
from context_loom.words import compounds, split_words


def rank(store: Store, query: str, within: Sequence[str] = ()) -> list[tuple[Passage, float]]:
    """The best passages, with shares of 1."""
    files = {file.id: file for file in store.files().values()}
    terms = sorted({*split_words(query), *compounds(query)})
    scores: Counter[tuple[int, int]] = Counter()
    for term in terms:
        postings = store.postings(term)
        for file, _, chunks in postings:
            path = files[file].path
            if not within or any(path == p or path.startswith(p + "/") for p in within):
                for number in set(array("H", chunks)):
                    scores[file, number] += round(100 * math.log(1 + len(files) / len(postings)))
    found = []
    for (file, number), score in scores.most_common(100):
        passage = store.passage(files[file], number)
        name = split_words(passage.symbol.name) if passage.symbol else []
        boost = 1 + sum(word in terms for word in name) / max(len(name), 1)
        found.append((passage, (score * boost / (1 + ("test" in passage.path))) ** 2))
    total = sum(score for _, score in found)
    return sorted(((p, score / total) for p, score in found), key=lambda pair: -pair[1])


def rank_symbols(store: Store, query: str, within: Sequence[str]) -> list[tuple[Definition, float]]:
    """The symbols of the best passages."""
    best: dict[Definition, float] = {}
    for passage, score in rank(store, query, within):
        if passage.symbol:
            best.setdefault(Definition(passage.path, passage.symbol), score)
    return list(best.items())
