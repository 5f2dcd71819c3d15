"""The signal that a candidate gets from the documents that match a request."""

import heapq
import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping

from context_loom.ranking.corpus import Corpus, Scores
from context_loom.roles import FileRole
from context_loom.words import words_of_name

_VOTERS = 12
# A document that matches nine tenths as well as the best one has about half its say.
_VOTE_SHARPNESS = 7
# Votes are taken as shares of the best source file's, unless even that has fewer than this.
_FEWEST_VOTES = 0.2


def documented(corpus: Corpus, candidates: Iterable[int], found: Mapping[str, Scores]) -> Scores:
    """How far each candidate's folders are named like the best-matching documents.

    Users write as the manual does, so a request that matches `docs/migrations.md` is probably about
    `db/migrations/`, even if it shares few words with the code there. `found`: the signals so far.
    """
    votes, voted = _votes(corpus, found["words"], found["title_words"]), {}
    for id_ in candidates:
        words = votes.keys() & words_of_name(posixpath.dirname(corpus.files[id_].module))
        voted[id_] = math.fsum(votes[word] * corpus.path_rarity(word) for word in words)
    code = voted.keys() & corpus.with_role[FileRole.CODE]
    most = max([_FEWEST_VOTES, *map(voted.__getitem__, code)])
    return {id_: min(score / most, 1) for id_, score in voted.items()}


def _votes(corpus: Corpus, text: Scores, title: Scores) -> dict[str, float]:
    """The best-matching documents vote for the words of their own paths."""
    matches = [
        (text[id_] + title.get(id_, 0), corpus.files[id_].module)
        for id_ in text.keys() & corpus.with_role[FileRole.PROSE]
    ]
    best = heapq.nlargest(_VOTERS, matches)
    votes: dict[str, float] = defaultdict(float)
    for score, module in best:
        for word in set(words_of_name(module)):
            votes[word] += (score / best[0][0]) ** _VOTE_SHARPNESS
    return votes
