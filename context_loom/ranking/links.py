"""The signals that a candidate gets from the other candidates."""

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping

from context_loom.index.document import Field
from context_loom.index.store import Passage
from context_loom.ranking.corpus import Corpus, Scores
from context_loom.ranking.passages import Signals
from context_loom.roles import FileRole

_WORTH_FOLLOWING = 0.01


def link_signals(
    corpus: Corpus, belief: Scores, passages: Mapping[int, Mapping[Passage, Signals]]
) -> dict[str, Scores]:
    """`belief` is each candidate's share on its own evidence, best first."""
    imported: Scores = defaultdict(float)
    tested: Scores = defaultdict(float)
    for id_, share in belief.items():
        file = corpus.files[id_]
        if share >= _WORTH_FOLLOWING:
            for other in corpus.imports_of(file):
                imported[other.id] += share
        if file.role == FileRole.TEST:
            for subject in corpus.subjects_of(file):
                tested[subject.id] = 1.0
                tested[id_] += belief.get(subject.id, 0)
    return {
        "imported": imported,
        "tested": tested,
        "called": {id_: _called(corpus, id_, own, belief) for id_, own in passages.items()},
        "crowded": _crowded(corpus, belief),
    }


def _called(corpus: Corpus, id_: int, own: Mapping[Passage, Signals], belief: Scores) -> float:
    """The belief in the files that refer to this file's best-matching definition."""
    symbol = max(own, key=lambda passage: own[passage]["words"]).symbol
    if symbol is None:
        return 0
    callers = belief.keys() & corpus.postings(Field.USES + symbol.name).keys() - {id_}
    namesakes = len(corpus.postings(Field.DEFINES + symbol.name)) or 1
    return math.fsum(belief[caller] for caller in callers) / namesakes


def _crowded(corpus: Corpus, belief: Scores) -> Scores:
    """A discount for each better file in the same folder, since neighbours share their words."""
    ahead: Counter[str] = Counter()
    scores = {}
    for id_ in belief:
        folder = posixpath.dirname(corpus.files[id_].path)
        scores[id_] = math.log1p(ahead[folder])
        ahead[folder] += 1
    return scores
