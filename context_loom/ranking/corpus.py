"""The indexed files of a project, with the statistics and look-ups that ranking needs."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache, lru_cache
from typing import TypeVar

from context_loom.index.document import Field, module_path
from context_loom.index.store import File, Store
from context_loom.roles import FileRole

Scores = dict[int, float]
"""A value for each file that has one, by the file's id."""

_Key = TypeVar("_Key")
_FILE_SATURATION = 3.0
_LABEL_SATURATION = 1.2
_LENGTH_EFFECT = 0.9
_PRIOR_WORDS = 500
_MOST_NAMESAKES = 5
_TEST_AFFIX = re.compile(r"(?<![^/])test_|[._-](?:test|spec)$|Tests?$")
_NAME_SEPARATOR = re.compile(r"\.|::|\\")


class Corpus:
    """A view of one state of the index."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.listing = store.files()
        self.files = {file.id: file for file in self.listing.values() if file.length}
        self.at_top = [file for file in self.files.values() if "/" not in file.path]
        self.postings = cache(store.postings)
        self.rarity = cache(self._rarity)
        self.path_rarity = cache(self._path_rarity)
        self.files_at = lru_cache(maxsize=4096)(self._files_at)
        self.imports_of = lru_cache(maxsize=4096)(self._imports_of)
        self._length = sum([file.length for file in self.files.values()])
        mean = self._length / max(len(self.files), 1) or 1
        base, slope = (1 - _LENGTH_EFFECT), _LENGTH_EFFECT / mean
        self._damping = {
            file.id: _FILE_SATURATION * (base + slope * file.length)
            for file in self.listing.values()
        }
        self._label_damping = dict.fromkeys(self._damping, _LABEL_SATURATION)
        self.with_role: defaultdict[str, set[int]] = defaultdict(set)
        self._by_stem: defaultdict[str, list[File]] = defaultdict(list)
        for file in self.files.values():
            self.with_role[file.role].add(file.id)
            self._by_stem[file.module.rpartition("/")[2]].append(file)

    def forget_terms(self) -> None:
        """Drop what the last query looked up, so that memory does not grow with each one."""
        self.postings.cache_clear()
        self.rarity.cache_clear()

    def _rarity(self, term: str) -> float:
        """BM25's weight for a term: 1 if one file has it, and just above 0 if all do."""
        return self._rarity_at(len(self.postings(term)))

    def _path_rarity(self, word: str) -> float:
        """The same for a word of a path, without fetching the many files that may have it."""
        return self._rarity_at(self.store.files_with(Field.PATH + word))

    def _rarity_at(self, files: int) -> float:
        files = max(files, 1)
        total = max(len(self.files), files) + 1
        return math.log(total / (files + 0.5)) / math.log(total / 1.5)

    def bm25(
        self, terms: Mapping[str, float], field: Field = Field.TEXT, among: Set[int] | None = None
    ) -> Scores:
        """Each file's score for weighted terms. Only the text's length lowers a score."""
        scores: Scores = defaultdict(float)
        damping = self._damping if field is Field.TEXT else self._label_damping
        for term, share in terms.items():
            if postings := self.postings(field + term):
                weight = share * self.rarity(field + term)
                if among is not None:
                    postings = {id_: postings[id_] for id_ in among if id_ in postings}
                for file, count in zip(postings, map(len, postings.values()), strict=True):
                    scores[file] += weight * count / (count + damping[file])
        return scores

    def likelihood(self, terms: Mapping[str, float], files: Iterable[int]) -> Scores:
        """How much likelier each file makes the terms than the project does, as a logarithm.

        Unlike BM25, this lowers the score of a long file that lacks a term.
        """
        scores = dict.fromkeys(files, 0.0)
        known = {term: weight for term, weight in terms.items() if self.postings(term)}
        total = sum(known.values())
        for term, weight in known.items():
            postings = self.postings(term)
            expected = _PRIOR_WORDS * len("".join(postings.values())) / self._length
            for id_ in scores.keys() & postings.keys():
                scores[id_] += weight / total * math.log1p(len(postings[id_]) / expected)
        return {
            id_: score - math.log1p(self.files[id_].length / _PRIOR_WORDS)
            for id_, score in scores.items()
        }

    def _files_at(self, module: str) -> tuple[list[File], int]:
        """The files whose module path shares the longest ending with this one, and its length."""
        parts = module.split("/")
        best = self._by_stem.get(parts[-1], [])
        shared = 1
        while shared < len(parts):
            ending = "/" + "/".join(parts[-shared - 1 :])
            longer = [file for file in best if f"/{file.module}".endswith(ending)]
            if not longer:
                break
            best, shared = longer, shared + 1
        return (best if len(best) <= _MOST_NAMESAKES else []), shared

    def _imports_of(self, file: File) -> list[File]:
        """The project's files that a file imports."""
        found = (
            other for module in self._imported_modules(file) for other in self.files_at(module)[0]
        )
        return [other for other in dict.fromkeys(found) if other != file]

    def subjects_of(self, test: File) -> list[File]:
        """The files that a test is named after."""
        found = self.files_at(_TEST_AFFIX.sub("", test.module))[0]
        return [file for file in found if file.role == FileRole.CODE]

    def _imported_modules(self, file: File) -> Iterator[str]:
        """Each import as a path. The file's folder leads, so that the nearest namesake wins."""
        folder = posixpath.dirname(file.path)
        for found in self.store.imports(file):
            module = found.module
            if "/" in module or module.endswith((".h", ".hpp", ".sh", ".php")):
                module = module_path(posixpath.normpath(f"{folder}/{module}"))
            else:
                module = f"{folder}/{_NAME_SEPARATOR.sub('/', module.strip('.'))}"
            yield module.rstrip("/")


def normalised(scores: Mapping[_Key, float]) -> dict[_Key, float]:
    """The scores as fractions of the best one."""
    best = max(scores.values(), default=0)
    return {key: score / best for key, score in scores.items()} if best else {}


def shares(scores: Mapping[_Key, float]) -> dict[_Key, float]:
    """Scores on a logarithmic scale, as shares of 1."""
    best = max(scores.values(), default=0)
    total = math.fsum(math.exp(score - best) for score in scores.values())
    return {key: math.exp(score - best) / total for key, score in scores.items()}
