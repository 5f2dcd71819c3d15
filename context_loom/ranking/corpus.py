"""The indexed files of a project, with the statistics and look-ups that ranking needs."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum

from context_loom.index.document import Field, module_path
from context_loom.index.store import File, Store
from context_loom.parsing.languages import GRAMMARS, language_of

Scores = dict[int, float]
"""A value for each file that has one, by the file's id."""

SATURATION = 1.2
_LENGTH_EFFECT = 0.75
_MOST_NAMESAKES = 5
_TEST = re.compile(
    r"(?:^|/)(?:tests|testing|__tests__|specs?|e2e|testdata|fixtures)/|^test/|/src/test/"
    r"|(?:^|/)(?:test_[^/]*|tests\.py|conftest\.py)$|(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+$"
)
_ASIDE = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|third_?party|externals?|examples?|samples?|benchmarks?|dist)/"
    r"|^(?:docs?|build)/"
)
_PROSE = re.compile(r"\.(?:md|markdown|mdx|rst|txt|adoc)$|(?:^|/)[A-Z]+$")


class Role(Enum):
    """What a file is for, judged by its path."""

    CODE = "code"
    TEST = "test"
    PROSE = "prose"
    ASIDE = "aside"
    DATA = "data"


def role_of(path: str) -> Role:
    """ASIDE is code kept beside the product, such as examples; DATA is all that has no grammar."""
    if _TEST.search(path):
        return Role.TEST
    if _PROSE.search(path):
        return Role.PROSE
    if _ASIDE.search(path):
        return Role.ASIDE
    return Role.CODE if language_of(path) in GRAMMARS else Role.DATA


class Corpus:
    """A view of one state of the index."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.listing = store.files()
        self.files = {file.id: file for file in self.listing.values() if file.length}
        self.roles = {id_: role_of(file.path) for id_, file in self.files.items()}
        mean = sum(file.length for file in self.files.values()) / max(len(self.files), 1)
        self._damping = {id_: damping(file.length / mean) for id_, file in self.files.items()}
        self.modules = {id_: module_path(file.path) for id_, file in self.files.items()}
        self._by_stem: defaultdict[str, list[File]] = defaultdict(list)
        for id_, module in self.modules.items():
            self._by_stem[posixpath.basename(module)].append(self.files[id_])

    def rarity(self, files: int) -> float:
        """BM25's weight for a term found in this many files; above zero even for all of them."""
        return math.log(1 + (max(len(self.files) - files, 0) + 0.5) / (files + 0.5))

    def bm25(
        self,
        postings: Mapping[str, list[tuple[int, int, bytes]]],
        terms: Mapping[str, float],
        field: Field = Field.TEXT,
    ) -> Scores:
        """Each file's score for weighted terms. A long path or many names cost nothing."""
        scores: Scores = defaultdict(float)
        for term, weight in terms.items():
            rows = postings[field + term]
            weight *= self.rarity(len(rows))
            if field is Field.TEXT:
                for file, count, _ in rows:
                    scores[file] += weight * count / (count + self._damping[file])
            else:
                for file, count, _ in rows:
                    scores[file] += weight * count / (count + SATURATION)
        return scores

    def files_at(self, module: str) -> tuple[list[File], int]:
        """The files whose module path shares the longest ending with this one, and its length."""
        parts = module.split("/")
        best = self._by_stem.get(parts[-1], [])
        shared = 1
        while shared < len(parts):
            ending = "/" + "/".join(parts[-shared - 1 :])
            longer = [file for file in best if f"/{self.modules[file.id]}".endswith(ending)]
            if not longer:
                break
            best, shared = longer, shared + 1
        return (best if len(best) <= _MOST_NAMESAKES else []), shared

    def imported_by(self, file: File) -> Iterable[File]:
        """The project's files that a file imports."""
        folder = posixpath.dirname(file.path)
        for found in self.store.imports(file):
            module = found.module
            if "/" in module or module.endswith((".h", ".hpp")):
                module = module_path(posixpath.normpath(f"{folder}/{module}"))
            else:
                module = f"{folder}/{module.strip('.').replace('.', '/').replace('::', '/')}"
            yield from self.files_at(module.rstrip("/"))[0]


def damping(relative_length: float) -> float:
    """The count at which a term earns half its weight, in a text of this relative length."""
    return SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
