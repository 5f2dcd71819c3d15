"""BM25 over small in-memory sets: tools, skills, memories."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from context_loom.words import split_words

T = TypeVar("T")


def best_matches(query: str, items: Sequence[T], text: Callable[[T], str], limit: int) -> list[T]:
    """The items that share a word with the query, best first."""
    wanted = split_words(query)
    documents = [split_words(text(item)) for item in items]
    matching = [i for i, document in enumerate(documents) if not set(document).isdisjoint(wanted)]
    if len(matching) > 1:
        # Plus, because Okapi scores nothing for a word that half the documents hold.
        from rank_bm25 import BM25Plus

        scores = BM25Plus(documents).get_scores(wanted)
        matching.sort(key=lambda i: -scores[i])
    return [items[i] for i in matching[:limit]]
