"""An index that is opened, brought up to date and, if need be, rebuilt before each question."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from context_loom.errors import LoomError
from context_loom.index import database
from context_loom.index.history import refresh_history
from context_loom.index.refresh import refresh
from context_loom.index.store import Store
from context_loom.project_files import ProjectFiles, Snapshot
from context_loom.ranking.corpus import Corpus
from context_loom.results import Progress

_T = TypeVar("_T")
Question = Callable[[Corpus, Snapshot], _T]
"""Gets the indexed files and all files, and runs inside one transaction."""

_SECONDS_BETWEEN_REPORTS = 0.2
# A run takes this many before its first model request, which should not wait for the watches.
_LOOKS_OF_ONE_RUN = 3


class LiveIndex:
    """The index of `root`, kept in `file` or else in memory. Questions take turns."""

    def __init__(self, root: Path, file: Path | None, files: ProjectFiles) -> None:
        self.only: Set[str] | None = None
        """If set, the only files that are indexed."""
        self._root = root
        self._file = file
        self._files = files
        self._store: Store | None = None
        self._corpus: Corpus | None = None
        self._indexed: Snapshot | None = None
        self._step: tuple[int, int] | None = None
        self._builder: threading.Thread | None = None
        self._lock = threading.RLock()
        self._closing = threading.Event()

    def ask(self, question: Question[_T], progress: Progress | None = None) -> _T:
        """The answer for the files as they are now."""
        with self._turn(progress):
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

    def open(self, progress: Progress | None = None) -> None:
        """Take up the last process's listing, which spares a walk through every folder."""
        if not self._indexed:
            self.ask(lambda corpus, snapshot: None, progress)

    def was_built(self) -> bool:
        """Whether the first build has ended, in any process. This does not wait for one."""
        return bool(self._indexed or (self._file and database.is_built(self._file)))

    def build_meanwhile(self) -> None:
        """Build in another thread. The next question that needs the index reports any failure."""

        def build() -> None:
            with suppress(LoomError):
                self.ask(lambda corpus, snapshot: None)

        if not self._builder:
            self._builder = threading.Thread(target=build, daemon=True)
            self._builder.start()

    def close(self) -> None:
        """Release the database, stopping a build that another thread is running."""
        self._closing.set()
        if self._builder:
            self._builder.join()
        with self._lock:
            self._disconnect()
            self._builder = None
            self._closing.clear()

    @contextmanager
    def _turn(self, progress: Progress | None) -> Iterator[None]:
        """Wait for the other threads, passing on how far their build has come."""
        while not self._lock.acquire(timeout=_SECONDS_BETWEEN_REPORTS):
            if progress and (step := self._step):
                progress(*step)
        try:
            yield
        finally:
            self._step = None
            self._lock.release()

    def _answer(self, question: Question[_T], progress: Progress | None) -> _T:
        def report(done: int, total: int) -> None:
            if self._closing.is_set():
                raise LoomError("The index was closed while it was being built.")
            self._step = done, total
            if progress:
                progress(done, total)

        if self._files.looks >= _LOOKS_OF_ONE_RUN:
            self._files.watch()
        if self._store:
            snapshot = self._files.snapshot()
        else:
            self._store = Store(database.connect(self._file))
            snapshot = self._first_snapshot(self._store)
        if self.only is None:
            refresh_history(self._store.db, self._root)
        is_current = self._corpus and self._corpus.listing is self._store.files()
        if self.only is not None:
            stamps = {path: stamp for path, stamp in snapshot.stamps.items() if path in self.only}
            refresh(self._store, self._root, stamps, report)
        elif snapshot is not self._indexed or not is_current:
            refresh(self._store, self._root, snapshot.stamps, report)
        self._indexed = snapshot
        with database.transaction(self._store.db):
            if self._corpus is None or self._corpus.listing is not self._store.files():
                self._corpus = Corpus(self._store)
            return question(self._corpus, snapshot)

    def _first_snapshot(self, store: Store) -> Snapshot:
        """Start from the listing that the last process left, and leave one for the next."""
        lister, left = self._files.lister, store.folders()
        lister.known = lister.known or left
        snapshot = self._files.snapshot()
        if self._file and lister.known != left:
            with database.transaction(store.db, "IMMEDIATE"):
                store.keep_folders(lister.known)
        return snapshot

    def _disconnect(self) -> None:
        if self._store:
            self._store.db.close()
        self._store = self._corpus = self._indexed = None
