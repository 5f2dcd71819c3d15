"""Keeping runs/ within bounds."""

import shutil
import time
from contextlib import suppress

from agents.core.errors import StorageError
from agents.frozen import frozen
from protoagent.storage.runs import RunFolder, RunStore


@frozen
class Retention:
    runs: int = 500
    size: int = 1_000_000_000
    sweep_seconds: float = 60
    """A sweep looks at every run, so quick turns share one."""

    def sweep(self, store: RunStore) -> None:
        """Remove the oldest runs beyond the limits. The newest one always stays."""
        marker = store.path / ".swept"
        if marker.exists() and 0 <= time.time() - marker.stat().st_mtime < self.sweep_seconds:
            return
        marker.touch(0o600)
        total = 0
        for older, (_, size, folder) in enumerate(_newest_first(store)):
            total += size
            if older and (older >= self.runs or total > self.size):
                _remove(folder)


def _newest_first(store: RunStore) -> list[tuple[float, int, RunFolder]]:
    measured = []
    for folder in store.folders():
        with suppress(FileNotFoundError):
            files = [path.stat() for path in folder.path.rglob("*.*")]
            written = max((file.st_mtime for file in files), default=time.time())
            measured.append((written, sum(file.st_size for file in files), folder))
    return sorted(measured, key=lambda run: -run[0])


def _remove(folder: RunFolder) -> None:
    """Unless the run is live, or of a newer format."""
    with suppress(StorageError):
        summary = folder.summary()
        if (summary and summary.status) or not folder.is_live():
            shutil.rmtree(folder.path, ignore_errors=True)
