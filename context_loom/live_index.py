"""An index that is opened, brought up to date and, if need be, rebuilt before each question."""

import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from context_loom.errors import LoomError
from context_loom.index import database
from context_loom.index.refresh import refresh
from context_loom.index.store import Store
from context_loom.listing import Lister
from context_loom.ranking.corpus import Corpus
from context_loom.results import Progress
from context_loom.sources import may_be_source

_T = TypeVar("_T")
Question = Callable[[Corpus, list[str]], _T]
"""Gets the indexed files and the paths of all files, and runs inside one transaction."""


class LiveIndex:
    """The index of `root`, kept in `file` or else in memory. Questions take turns."""

    def __init__(self, root: Path, file: Path | None, lister: Lister) -> None:
        self._root = root
        self._file = file
        self._lister = lister
        self._store: Store | None = None
        self._corpus: Corpus | None = None
        self._paths: list[str] = []
        self._sources: list[str] = []
        self._lock = threading.RLock()
        self._closing = threading.Event()

    def ask(self, question: Question[_T], progress: Progress | None = None) -> _T:
        """The answer for the files as they are now."""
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

    def close(self) -> None:
        """Release the database, stopping a build that another thread is running."""
        self._closing.set()
        with self._lock:
            self._disconnect()
            self._closing.clear()

    def _answer(self, question: Question[_T], progress: Progress | None) -> _T:
        def report(done: int, total: int) -> None:
            if self._closing.is_set():
                raise LoomError("The index was closed while it was being built.")
            if progress:
                progress(done, total)

        if self._store:
            paths = self._lister.files()
        else:
            self._store = Store(database.connect(self._file))
            paths = self._first_listing(self._store)
        if paths != self._paths:
            self._paths, self._sources = paths, list(filter(may_be_source, paths))
        refresh(self._store, self._root, self._sources, report)
        with database.transaction(self._store.db):
            if self._corpus is None or self._corpus.listing is not self._store.files():
                self._corpus = Corpus(self._store)
            return question(self._corpus, paths)

    def _first_listing(self, store: Store) -> list[str]:
        """Start from the listing that the last process left, and leave one for the next."""
        left = store.folders()
        self._lister.known = self._lister.known or left
        paths = self._lister.files()
        if self._lister.known != left:
            with database.transaction(store.db, "IMMEDIATE"):
                store.keep_folders(self._lister.known)
        return paths

    def _disconnect(self) -> None:
        if self._store:
            self._store.db.close()
        self._store = self._corpus = None
