"""A project's files as they are now, looked at again only after something has changed."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from context_loom.listing import Lister
from context_loom.secrets import SecretsRule
from context_loom.sources import may_be_source
from context_loom.stamps import UNSETTLED
from context_loom.unsaved import known_unsaved, unsaved_now
from context_loom.watcher import Watcher

# Below this, looking at every file takes a few milliseconds.
FEWEST_TO_WATCH = 500
# A block that shares one look may wait for a model, and the user may save a file meanwhile.
SHARED_LOOK_SECONDS = 1.0

_shared_until: ContextVar[dict["ProjectFiles", float] | None] = ContextVar("look", default=None)


class Snapshot(NamedTuple):
    """All paths, and the stamps of those worth indexing. The same object means the same files."""

    paths: list[str]
    stamps: dict[str, int]


class ProjectFiles:
    """Any thread may call any method."""

    def __init__(self, root: Path, secrets: SecretsRule) -> None:
        self._root = root
        self._watcher = Watcher(root)
        self.lister = Lister(root, secrets, self._watcher.stamp)
        self._lock = threading.RLock()
        self._outside: object = None
        self._paths: list[str] = []
        self._sources: list[str] | None = None
        self._snapshot: Snapshot | None = None
        self.looks = 0
        """How often it has looked for changes."""

    @contextmanager
    def one_look(self) -> Iterator[None]:
        """See `Loom.one_look`."""
        if self in (_shared_until.get() or {}):
            yield
            return
        shared = {self: 0.0}
        token = _shared_until.set(shared)
        try:
            yield
        finally:
            shared.clear()  # A task that the block started may outlive it.
            _shared_until.reset(token)

    def paths(self) -> list[str]:
        """The sorted paths of all files that are neither ignored nor secret."""
        with self._lock:
            if time.monotonic() < (_shared_until.get() or {}).get(self, 0):
                return self._paths
            self.looks += 1
            changed, outside = self._watcher.poll(), self.lister.outside_state()
            # If the listing fails or is interrupted, the next call must make it again.
            earlier, self._outside = self._outside, None
            if changed is None or outside != earlier or not self.lister.holds_after(changed):
                self._snapshot = None
                if (paths := self.lister.files()) != self._paths:
                    self._paths, self._sources = paths, None
            elif changed and self._snapshot:
                stamps = self._snapshot.stamps
                edited = {path: self._watcher.stamp(path) for path in changed & stamps.keys()}
                self._snapshot = Snapshot(self._paths, stamps | edited)
            self._outside = outside
            self._share_for(SHARED_LOOK_SECONDS)
            return self._paths

    def snapshot(self) -> Snapshot:
        """The files with their stamps."""
        with self._lock:
            paths = self.paths()
            if self._sources is None:
                self._sources = list(filter(may_be_source, paths))
            if self._snapshot is None:
                stamps = zip(self._sources, map(self._watcher.stamp, self._sources), strict=True)
                self._snapshot = Snapshot(paths, dict(stamps))
            return self._with_unsaved(self._snapshot)

    def _with_unsaved(self, saved: Snapshot) -> Snapshot:
        """Unsaved text is indexed afresh for each question, so no other process relies on it."""
        inside = (file for file in known_unsaved() if file.is_relative_to(self._root))
        paths = {file.relative_to(self._root).as_posix() for file in inside} & saved.stamps.keys()
        stamps = dict.fromkeys(paths, UNSETTLED)
        return Snapshot(saved.paths, saved.stamps | stamps) if stamps else saved

    def watch(self) -> None:
        """Call this once further questions are likely: setting the watches costs two scans."""
        with self._lock:
            if len(self._paths) >= FEWEST_TO_WATCH:
                self._watcher.start()

    def confirm(self, paths: Iterable[str]) -> bool:
        """Whether these files are as the last snapshot has them. If not, the next one is right."""
        paths, known = list(paths), known_unsaved()
        files = [self._root / path for path in paths]
        typed_in = [file for file in files if unsaved_now(file) != known.get(file)]
        with self._lock:
            if [path for path in paths if not self._watcher.confirm(path)] or typed_in:
                self._share_for(0)
                return False
            return True

    def _share_for(self, seconds: float) -> None:
        if self in (shared := _shared_until.get() or {}):
            shared[self] = time.monotonic() + seconds

    def close(self) -> None:
        """Stop watching."""
        with self._lock:
            self._watcher.stop()
