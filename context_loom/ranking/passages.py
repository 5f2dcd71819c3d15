"""The signals that say how likely a chunk inside a candidate file is."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain, pairwise
from typing import TypeVar

from context_loom.index.document import Field
from context_loom.index.store import Passage
from context_loom.parsing import Symbol
from context_loom.ranking.corpus import Corpus, Scores, normalised
from context_loom.ranking.files import files_called
from context_loom.ranking.query import FILLER, Query, TraceFrame, phrases
from context_loom.words import neighbours, split_words, words_of_name

Signals = dict[str, float]
_Key = TypeVar("_Key")
# A file's id and a chunk's number, as `id * _CHUNKS + number`: quicker to look up than a pair.
_Place = int
_CHUNKS = 1 << 16

# BM25's usual k1 = 1.2 and b = 0.75, for a typical chunk of 100 words.
_DAMPING, _DAMPING_PER_WORD = 0.3, 0.009
_MOST_TERMS = 60
_MOST_PASSAGES = 180
_FEWEST_PER_FILE = 2
_BRANCHES = split_words("if elif else for return")
# In code, filler words other than keywords occur only in comments, so they measure those.
_SHAPE_WORDS = FILLER - set(split_words("in not is this i a and or")) | set(_BRANCHES)


def passage_signals(corpus: Corpus, query: Query, candidates: Scores) -> dict[Passage, Signals]:
    """The most promising passages of the candidate files, given each file's score so far."""
    matches = _word_matches(corpus, query, candidates)
    found = {}
    for place in _shortlist(matches, candidates):
        passage = corpus.store.passage(corpus.files[place // _CHUNKS], place % _CHUNKS)
        found[passage] = {name: scores.get(place, 0) for name, scores in matches.items()}
    frames = defaultdict(list)
    for frame in query.frames:
        for file in files_called(corpus, frame.path):
            frames[file.path].append(frame)
    quoted = _rare_echoes({p: query.phrases.intersection(phrases(p.words)) for p in found})
    spoken = query.prose_phrases
    echoed = _rare_echoes({p: spoken.intersection(pairwise(p.words)) for p in found if spoken})
    best_of_symbol: dict[tuple[str, int], float] = defaultdict(float)
    for passage, signals in found.items():
        key = passage.path, (passage.symbol or passage).start
        best_of_symbol[key] = max(best_of_symbol[key], signals["local_words"])
    title = {term: corpus.rarity(term) for term in query.title_terms if corpus.postings(term)}
    for passage, signals in found.items():
        signals["title_share"] = _share_of(title, passage)
        signals["symbol_words"] = best_of_symbol[passage.path, (passage.symbol or passage).start]
        signals["local_words"] **= 0.5
        signals["phrase"] = quoted[passage]
        signals["prose_phrase"] = 2 * echoed.get(passage, 0)
        signals["frame"] = _frame_depth(passage, frames[passage.path])
        signals |= _shape(passage)
        if passage.symbol:
            signals |= _naming(corpus, query, passage.symbol)
            signals["uses_named"] = _uses_another_name(passage.words, passage.symbol, query)
    return found


def title_phrase_scores(query: Query, passages: Mapping[int, Iterable[Passage]]) -> Scores:
    """Files in which the title's words stand side by side too; the fewer such files, the better."""
    return _rare_echoes(
        {
            id_: query.title_phrases.intersection(chain(*(pairwise(p.words) for p in own)))
            for id_, own in passages.items()
        }
    )


def _rare_echoes(echoed: Mapping[_Key, Set[tuple[str, ...]]]) -> dict[_Key, float]:
    """Score each holder of phrases, a phrase's worth being divided among all that hold it."""
    spread = Counter(chain(*echoed.values()))
    return {
        key: math.log1p(math.fsum([1 / spread[phrase] for phrase in own])) / 2
        for key, own in echoed.items()
    }


def _word_matches(
    corpus: Corpus, query: Query, candidates: Scores
) -> dict[str, dict[_Place, float]]:
    """BM25 over chunks. `local_words` favours the terms that few chunks of the file have."""
    dampings = {
        id_: [
            _DAMPING + _DAMPING_PER_WORD * n for n in corpus.store.chunk_lengths(corpus.files[id_])
        ]
        for id_ in candidates
    }
    words: dict[_Place, float] = defaultdict(float)
    local: dict[_Place, float] = defaultdict(float)
    title: dict[_Place, float] = defaultdict(float)
    title_terms = dict.fromkeys(neighbours(query.title), 1.0) | query.title_terms
    for term, weight in _telling_terms(corpus, title_terms | query.terms):
        rarity, title_weight = corpus.rarity(term), title_terms.get(term)
        postings = corpus.postings(term)
        for file in filter(postings.__contains__, dampings):
            damping, first = dampings[file], file * _CHUNKS
            counts: dict[str, int] = {}
            for mark in postings[file]:
                counts[mark] = counts.get(mark, 0) + 1
            local_weight = weight * math.log(1 + len(damping) / len(counts))
            for mark, count in counts.items():
                number = ord(mark)
                place, value = first + number, rarity * count / (count + damping[number - 1])
                words[place] += weight * value
                local[place] += local_weight * value
                if title_weight:
                    title[place] += title_weight * value
    matches = {"words": words, "local_words": local, "title_words": title}
    return {name: normalised(scores) for name, scores in matches.items()}


def _telling_terms(corpus: Corpus, terms: Mapping[str, float]) -> list[tuple[str, float]]:
    present = [(term, weight) for term, weight in terms.items() if corpus.postings(term)]
    return sorted(present, key=lambda pair: -pair[1] * corpus.rarity(pair[0]))[:_MOST_TERMS]


def _shortlist(matches: Mapping[str, Mapping[_Place, float]], candidates: Scores) -> list[_Place]:
    title = matches["title_words"]
    promise = {
        place: score + title.get(place, 0) + candidates[place // _CHUNKS] / 3
        for place, score in matches["words"].items()
    }
    chosen: list[_Place] = []
    taken = dict.fromkeys(candidates, 0)
    for place in sorted(promise, key=promise.__getitem__, reverse=True):
        if len(chosen) < _MOST_PASSAGES or taken[place // _CHUNKS] < _FEWEST_PER_FILE:
            chosen.append(place)
            taken[place // _CHUNKS] += 1
    # A file found by its path alone is shown from its start.
    return chosen + [file * _CHUNKS + 1 for file, count in taken.items() if not count]


def _share_of(terms: Mapping[str, float], passage: Passage) -> float:
    """How much of the terms' weight is in the passage, its symbol's name or its path."""
    place = words_of_name(passage.path)
    name = words_of_name(passage.symbol.qualified) if passage.symbol else ()
    words = {*passage.words, *place, *name}
    held = sum([weight for term, weight in terms.items() if term in words])
    return held and held / sum(terms.values())


def _frame_depth(passage: Passage, frames: Sequence[TraceFrame]) -> float:
    """Lines drift between versions, so a frame's function counts where it names one."""
    name = passage.symbol.name if passage.symbol else None
    for depth, frame in enumerate(frames, 1):
        if frame.function == name if frame.function else passage.start <= frame.line <= passage.end:
            return 1 / math.sqrt(depth)
    return 0


def _shape(passage: Passage) -> Signals:
    """Faults live in logic more than in declarations or in comments."""
    counted = list(filter(_SHAPE_WORDS.__contains__, passage.words))
    branches = sum(map(counted.count, _BRANCHES))
    return {
        "branches": math.log1p(branches) / 2,
        "commentary": 10 * (len(counted) - branches) / max(len(passage.words), 1),
    }


def _naming(corpus: Corpus, query: Query, symbol: Symbol) -> Signals:
    name = symbol.name
    owner = symbol.qualified.removesuffix(name)[:-1].rpartition(".")[2]
    words = words_of_name(name)
    matched = [word for word in dict.fromkeys(words) if word in query.terms]
    quoted = query.names.get(name, 0)
    namesakes = len(corpus.postings(Field.DEFINES + name)) if quoted else 0
    spoken = _spoken(words, query)
    return {
        "name": sum(map(corpus.rarity, matched)) * _coverage(words, query.terms),
        "title_name": _coverage(words, query.title_terms),
        "spoken_name": spoken,
        "whole_name": spoken == 1 and len(words) > 1,
        "title_symbol": query.title_names.get(name, 0),
        "rare_name": quoted / math.sqrt(max(namesakes, 1)),
        "owner": _coverage(words_of_name(owner), query.terms),
        "owner_in_title": _coverage(words_of_name(owner), query.title_terms),
        "title_owner": query.title_names.get(owner, 0),
        "member": quoted * query.names.get(owner, 0),
        "qualified": bool(owner and quoted) and any(f"{owner}.{name}" in p for p in query.places),
        "private": name.startswith("_") and not name.endswith("_"),
        "class_body": symbol.kind == "class",
        "special": name == "constructor" or (name.startswith("__") and name.endswith("__")),
        "length": math.log(symbol.end - symbol.start + 1) / 4 * (symbol.kind != "class"),
    }


def _uses_another_name(words: Sequence[str], symbol: Symbol, query: Query) -> bool:
    """Of two names in a request, the one whose code uses the other is usually the one to edit."""
    names = query.title_names
    return symbol.name in names and any(
        f" {' '.join(split_words(name))} " in f"{' '.join(words)} "
        for name, weight in names.items()
        if weight == 1 and name not in symbol.qualified
    )


def _coverage(words: Sequence[str], terms: Mapping[str, float]) -> float:
    if terms.keys().isdisjoint(words):
        return 0
    meaningful = [word for word in words if word not in FILLER] or words
    return len([word for word in meaningful if word in terms]) / len(meaningful)


def _spoken(words: Sequence[str], query: Query) -> float:
    """Like coverage, but `max` is heard in "maximum" and `poolsize` in "pool size"."""
    heard = [
        word
        for word in words
        if word in query.title_starts or word in query.title_terms or word in query.pairs
    ]
    if not heard:
        return 0
    # A name's little words, as in `find_by_name`, need not be said.
    little = sum(word in FILLER and word not in heard for word in words)
    return len(heard) / max(len(words) - 0.7 * little, 1)
