"""The Loom: one project's index, and the questions it answers."""

import hashlib
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from context_loom.activity import Activity
from context_loom.errors import LoomError
from context_loom.index import database
from context_loom.index.refresh import Progress, refresh
from context_loom.index.store import Store
from context_loom.listing import Lister
from context_loom.packing.packer import Packer
from context_loom.packing.tags import TagReader, is_named, without_tags
from context_loom.ranking.corpus import Corpus
from context_loom.ranking.files import Hints
from context_loom.ranking.query import parse_query
from context_loom.ranking.ranker import rank, rank_targets
from context_loom.results import Definition, Pack
from context_loom.secrets import SecretsRule
from context_loom.sources import may_be_source, mentions

_T = TypeVar("_T")
_BUILT_IN_SECRETS = SecretsRule()


class Loom:
    """Locates code in the folder `root`. Every answer reflects the files as they are now.

    The index is kept in `index_dir`, or in memory without one. Any thread may call any method.
    """

    def __init__(
        self, root: Path, index_dir: Path | None = None, *, secrets: SecretsRule = _BUILT_IN_SECRETS
    ) -> None:
        self.root = Path(root).resolve()
        self.secrets = secrets
        if not self.root.is_dir():
            raise LoomError(f"{root} is not a folder. Name the folder of a project.")
        name = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]
        self._file = Path(index_dir, f"{name}.sqlite") if index_dir else None
        self._store: Store | None = None
        self._corpus: Corpus | None = None
        self._activity = Activity(self.root)
        self._lister = Lister(self.root, secrets)
        self._sources: tuple[list[str], list[str]] = [], []
        self._lock = threading.RLock()
        self._closing = threading.Event()

    def refresh(self, progress: Progress | None = None) -> None:
        """Index what has changed. Queries do this themselves; call it to be ready early."""
        self._ask(lambda corpus, paths: None, progress)

    def pack(
        self,
        query: str,
        budget: int = 4000,
        *,
        recent: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Pack:
        """The evidence for a request, within `budget` tokens. `recent`: the last turn's files."""
        query = _encodable(query)

        def answer(corpus: Corpus, paths: list[str]) -> Pack:
            tags, notes = TagReader(self.root, paths, self.secrets).read(query)
            status, commits = activity()
            changes = [c for c in status if not self.secrets.matches(c.path)]
            hints = Hints(
                tagged=[tag.path for tag in tags],
                last_turn=recent,
                uncommitted=[change.path for change in changes],
                commits=commits,
            )
            parsed = parse_query(without_tags(query, tags))
            packer = Packer(self.root, corpus, parsed, rank(corpus, parsed, hints), budget)
            return packer.pack(tags, notes, paths, changes)

        # Git runs in its own processes, so it can work while the files are being checked.
        activity = self._activity.start()
        return self._ask(answer, progress)

    def rank_symbols(
        self, query: str, limit: int = 8, *, paths: Sequence[str] = ()
    ) -> list[tuple[Definition, float]]:
        """The definitions that a short request is most likely about, best first.

        Scores are shares of 1. `paths`, files or folders, confine the search.
        """
        parsed = parse_query(_encodable(query))
        candidates = self._ask(lambda corpus, _: rank(corpus, parsed, Hints(), paths))
        return rank_targets(candidates)[:limit]

    def files(self) -> list[str]:
        """The sorted paths of all files that are neither ignored nor secret. Needs no index."""
        return self._lister.files()

    def definitions(self, name: str) -> list[Definition]:
        """Where `name` or `Class.name` is defined."""
        name = _encodable(name)
        names = dict.fromkeys((name, re.split(r"\.|::", name)[-1]))
        found = self._ask(lambda corpus, _: [d for n in names for d in corpus.store.definitions(n)])
        return [definition for definition in found if is_named(definition.symbol, name)]

    def all_definitions(self) -> list[Definition]:
        """Every definition, by path and line."""
        return self._ask(lambda corpus, _: corpus.store.definitions())

    def files_mentioning(self, identifier: str) -> list[str]:
        """Every text file that has the identifier as a whole word, whether indexed or not."""
        return [path for path in self.files() if mentions(self.root / path, identifier)]

    def close(self) -> None:
        """Release the index, stopping a build that another thread is running."""
        self._closing.set()
        with self._lock:
            self._disconnect()
            self._closing.clear()

    def _ask(
        self, question: Callable[[Corpus, list[str]], _T], progress: Progress | None = None
    ) -> _T:
        with self._lock:
            try:
                try:
                    return self._answer(question, progress)
                except database.DAMAGE:
                    self._disconnect()
                    if self._file:
                        database.discard(self._file)
                    return self._answer(question, progress)
            except (OSError, sqlite3.Error) as error:
                raise LoomError(
                    f"Cannot keep the index in {self._file or 'memory'}: {error}. "
                    "Check the free space and the folder's permissions."
                ) from error

    def _answer(self, question: Callable[[Corpus, list[str]], _T], progress: Progress | None) -> _T:
        def report(done: int, total: int) -> None:
            if self._closing.is_set():
                raise LoomError("The index was closed while it was being built.")
            if progress:
                progress(done, total)

        if self._store:
            paths = self.files()
        else:
            self._store = Store(database.connect(self._file))
            paths = self._first_listing(self._store)
        if paths != self._sources[0]:
            self._sources = paths, list(filter(may_be_source, paths))
        refresh(self._store, self.root, self._sources[1], report)
        with database.transaction(self._store.db):
            if self._corpus is None or self._corpus.listing is not self._store.files():
                self._corpus = Corpus(self._store)
            return question(self._corpus, paths)

    def _first_listing(self, store: Store) -> list[str]:
        """Start from the listing that the last process left, and leave one for the next."""
        left = store.folders()
        self._lister.known = self._lister.known or left
        paths = self.files()
        if self._lister.known != left:
            with database.transaction(store.db, "IMMEDIATE"):
                store.keep_folders(self._lister.known)
        return paths

    def _disconnect(self) -> None:
        if self._store:
            self._store.db.close()
        self._store = self._corpus = None


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode("utf-8")
