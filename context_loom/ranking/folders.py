"""The signals that say whether a candidate lies in the part of the project that is meant."""

import heapq
import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping

from context_loom.ranking.corpus import Corpus, Scores
from context_loom.ranking.query import Query
from context_loom.roles import FileRole
from context_loom.words import words_of_name

_VOTERS = 12
# A document that matches nine tenths as well as the best one has about half its say.
_VOTE_SHARPNESS = 7
# Votes are taken as shares of the best source file's, unless even that has fewer than this.
_FEWEST_VOTES = 0.2


def folder_signals(
    corpus: Corpus, query: Query, candidates: Iterable[int], found: Mapping[str, Scores]
) -> dict[str, Scores]:
    """`found` holds the signals so far."""
    folders = {
        id_: set(words_of_name(posixpath.dirname(corpus.files[id_].module))) for id_ in candidates
    }
    votes = _document_votes(corpus, found["words"], found["title_words"])
    voted = {
        id_: math.fsum(votes[word] * corpus.path_rarity(word) for word in words & votes.keys())
        for id_, words in folders.items()
    }
    code = voted.keys() & corpus.with_role[FileRole.CODE]
    most = max([_FEWEST_VOTES, *map(voted.__getitem__, code)])
    return {
        "documented": {id_: min(score / most, 1) for id_, score in voted.items()},
        "unmentioned_folder": {
            id_: math.fsum(corpus.path_rarity(word) for word in words if word not in query.terms)
            for id_, words in folders.items()
        },
    }


def _document_votes(corpus: Corpus, text: Scores, title: Scores) -> dict[str, float]:
    """The best-matching documents vote for the words of their own paths.

    Users write as the manual does, so a request that matches `docs/migrations.md` is probably about
    `db/migrations/`, even if it shares no word with the code there.
    """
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
