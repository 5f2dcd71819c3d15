"""The signals that say how likely a whole file is."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from context_loom.index.document import Field, module_path
from context_loom.index.store import File
from context_loom.ranking.corpus import Corpus, Scores, normalised
from context_loom.ranking.query import Query
from context_loom.roles import FileRole
from context_loom.words import compounds, split_words, words_of_name

_ASKED_FOR_BY = {
    FileRole.TEST: split_words("test spec fixture"),
    FileRole.PROSE: split_words("readme docs documentation changelog guide tutorial typo"),
    FileRole.ASIDE: split_words("example sample benchmark vendored"),
    FileRole.DATA: split_words("config configuration css style html template sql script version"),
}
_SHORTEST_NAME_PART = 4
_IN_TITLE = 2.0
# A long report shares more words and phrases with tests and documents than a short order does.
_IN_REPORT = 2.0
# People say "in the readme" or "to requirements" for the files at a project's top.
_DESTINATION = re.compile(r"\b(?:in|into|to|from|update) (?:the )?(\w+)", re.IGNORECASE)


class Hints(NamedTuple):
    """What is known besides the request's words. `tagged` may hold folders."""

    tagged: Sequence[str] = ()
    last_turn: Sequence[str] = ()
    uncommitted: Sequence[str] = ()


def finding_signals(corpus: Corpus, query: Query, hints: Hints) -> dict[str, Scores]:
    """The signals that can make any file a candidate."""
    title = {term: weight * _topicality(corpus, term) for term, weight in query.title_terms.items()}
    framed = _framed(corpus, query)
    tagged = paths_within(corpus.listing, hints.tagged)
    return {
        "words": normalised(corpus.bm25(query.terms)),
        "title_words": normalised(corpus.bm25(title)),
        "word_pairs": corpus.bm25(query.pairs),
        "path": normalised(corpus.bm25(query.terms, Field.PATH)),
        "title_path": normalised(corpus.bm25(query.title_terms, Field.PATH)),
        "path_pairs": corpus.bm25(query.pairs, Field.PATH),
        "title_names": normalised(corpus.bm25(query.title_terms, Field.NAME)),
        "defines": _defining(corpus, query.title_names),
        "frame": framed,
        "named": {id_: v for id_, v in _named(corpus, query).items() if id_ not in framed},
        "tagged": _flags(corpus, tagged),
        "last_turn": _flags(corpus, hints.last_turn),
    }


def role_signals(corpus: Corpus, query: Query, named: Scores) -> dict[str, Scores]:
    """Mark tests, documents and the like, unless the request's first line asks for them."""
    exempt = {id_ for id_, score in named.items() if score > 1}
    # A report's title often mentions a test or the documentation in passing.
    asking = (
        split_words(" ".join(query.title.split()[:3])) if query.is_report else query.title_terms
    )
    strength = _IN_REPORT if query.is_report else 1.0
    signals: dict[str, Scores] = {}
    for role, words in _ASKED_FOR_BY.items():
        files = corpus.with_role[role] - exempt
        asked_for = any(word in asking for word in words)
        signals[role.value] = dict.fromkeys(files, strength * (0.2 if asked_for else 1))
    return signals


def refining_signals(
    corpus: Corpus, query: Query, hints: Hints, candidates: Collection[int]
) -> dict[str, Scores]:
    """The signals that are worked out for the candidates alone."""
    modules = {id_: corpus.files[id_].module for id_ in candidates}
    return {
        "likelihood": corpus.likelihood(query.terms, candidates),
        "file_name": {id_: _name_share(corpus, query, module) for id_, module in modules.items()},
        "whole_file_name": {id_: _in_title(query, module) for id_, module in modules.items()},
        "prose_words": normalised(corpus.bm25(query.prose_terms, among=modules.keys())),
        "quoted_words": normalised(corpus.bm25(query.quoted_terms, among=modules.keys())),
        "folder": {id_: _in_folder(corpus, query, module) for id_, module in modules.items()},
        "area": {id_: _in_area(query, module) for id_, module in modules.items()},
        "uncommitted": _flags(corpus, hints.uncommitted),
        **_shape(corpus, corpus.with_role[FileRole.CODE].intersection(candidates)),
    }


def paths_within(paths: Iterable[str], places: Sequence[str]) -> list[str]:
    """The paths that are among the places, or in a folder among them."""
    starts = tuple("" if place == "." else place.rstrip("/") + "/" for place in places)
    return [path for path in paths if f"{path}/".startswith(starts)] if places else []


def files_called(corpus: Corpus, path: str) -> list[File]:
    """The files that a path from another machine or a link may stand for."""
    files, shared = corpus.files_at(module_path(path))
    name = posixpath.basename(path)
    return [
        file
        for file in files
        if posixpath.basename(file.path).startswith(name)
        and (shared > 1 or name in (path, file.path))
    ]


def _topicality(corpus: Corpus, term: str) -> float:
    """High for a term that is repeated in the files that have it, as a file's subject is."""
    postings = corpus.postings(term)
    return math.sqrt(math.log(1 + sum(map(len, postings.values())) / max(len(postings), 1)))


def _defining(corpus: Corpus, names: Mapping[str, float]) -> Scores:
    scores: Scores = defaultdict(float)
    for name, weight in names.items():
        definers = corpus.postings(Field.DEFINES + name)
        for term in (compounds(name) or split_words(name))[:1]:
            for file in definers:
                scores[file] += weight * corpus.rarity(term) / math.sqrt(len(definers))
    return {file: math.log1p(score) for file, score in scores.items()}


def _framed(corpus: Corpus, query: Query) -> Scores:
    scores: Scores = {}
    for path in dict.fromkeys(frame.path for frame in query.frames):
        files, depth = files_called(corpus, path), len(scores) + 1
        for file in files:
            scores.setdefault(file.id, (1 + 1 / depth) / 2 / len(files))
    return scores


def _named(corpus: Corpus, query: Query) -> Scores:
    """Files named by path or file name, and for less, by the dotted name of their module."""
    words = {match[1].lower() for match in _DESTINATION.finditer(query.title)}
    scores: Scores = {
        file.id: _IN_TITLE
        for file in corpus.at_top
        if file.role != FileRole.CODE and file.module.lower() in words
    }
    for place in query.places:
        files, weight = files_called(corpus, place), _IN_TITLE if place in query.title else 1.0
        parts = place.replace("::", ".").split(".")[:10]
        while not files and len(parts) > 1:
            found, shared = corpus.files_at("/".join(parts))
            files, weight = (found if shared > 1 else []), 0.25
            parts.pop()
        for file in files:
            scores[file.id] = max(scores.get(file.id, 0), weight / len(files))
    return {id_: score / math.sqrt(len(scores)) for id_, score in scores.items()}


def _name_share(corpus: Corpus, query: Query, module: str) -> float:
    """How much of a file's name the request's words spell, even run together as in `docfields`."""
    name = posixpath.basename(module).lower()
    parts = [term for term in query.terms if term in name and len(term) >= _SHORTEST_NAME_PART]
    if not parts:
        return 0
    return min(1, sum(map(len, parts)) / len(name)) * max(map(corpus.rarity, parts))


def _in_title(query: Query, module: str) -> bool:
    """Whether the title has every word of a file's name."""
    words = words_of_name(posixpath.basename(module))
    return bool(words) and all(_title_has(word, query) for word in words)


def _in_folder(corpus: Corpus, query: Query, module: str) -> float:
    """The title's words in a file's folders tell namesakes such as `mysql/client` apart."""
    words = dict.fromkeys(words_of_name(posixpath.dirname(module)))
    return sum(corpus.path_rarity(word) for word in words if _title_has(word, query))


def _in_area(query: Query, module: str) -> float:
    return len(query.area.intersection(words_of_name(module))) / max(len(query.area), 1)


def _title_has(word: str, query: Query) -> bool:
    """Whether the title has the word, or a longer or shorter form: `auth`, "authentication"."""
    if len(word) < _SHORTEST_NAME_PART:
        return word in query.title_terms
    starts = (word[:length] for length in range(_SHORTEST_NAME_PART, len(word)))
    return word in query.title_starts or not query.title_terms.keys().isdisjoint(starts)


def _shape(corpus: Corpus, code: Collection[int]) -> dict[str, Scores]:
    """Faults live in logic more than in declarations or in comments. A typical file gets 0."""

    def per_hundred_words(words: str) -> Scores:
        counts = corpus.store.occurrences(split_words(words), code)
        return {id_: 100 * counts.get(id_, 0) / corpus.files[id_].length for id_ in code}

    branches, sentences = per_hundred_words("if elif else"), per_hundred_words("the of to")
    return {
        "branches": {id_: math.log1p(rate) - 1 for id_, rate in branches.items()},
        "commentary": {id_: min(rate / 5, 2) - 0.5 for id_, rate in sentences.items()},
    }


def _flags(corpus: Corpus, paths: Sequence[str]) -> Scores:
    return {corpus.listing[path].id: 1.0 for path in paths if path in corpus.listing}
