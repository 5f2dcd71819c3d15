"""Bring an index up to date with the files on disk."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from context_loom.index.database import transaction
from context_loom.index.document import Document, analyse
from context_loom.index.store import Store
from context_loom.sources import is_machine_made, may_be_source, read_text
from context_loom.stamps import UNSETTLED, stamp_of

Progress = Callable[[int, int], None]
"""Called with the number of files read so far and the number to read."""

_FILES_PER_COMMIT = 10_000
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")


def refresh(store: Store, root: Path, paths: Sequence[str], progress: Progress) -> None:
    """Make the store hold exactly the source files among `paths`, as they are now."""
    stamps = {
        path: stamp_of(f"{root}/{path}")
        for path in paths
        if may_be_source(path) and not _UNPRINTABLE.search(path)
    }
    stored = store.files()
    changed = [
        path
        for path, stamp in stamps.items()
        if path not in stored or stamp == UNSETTLED or stored[path].stamp != stamp
    ]

    def documents(first: int) -> Iterator[tuple[str, str, Document]]:
        # Another process may have done the work while this one waited for its turn.
        current = store.files()
        for done, path in enumerate(changed[first : first + _FILES_PER_COMMIT], first + 1):
            if old := current.get(path):
                if old.stamp == stamps[path] != UNSETTLED:
                    progress(done, len(changed))
                    continue
                store.remove(old)
            yield path, stamps[path], _read(root, path)
            progress(done, len(changed))

    if stored.keys() - stamps.keys():
        with transaction(store.db, "IMMEDIATE"):
            for path, file in store.files().items():
                if path not in stamps:
                    store.remove(file)
    for first in range(0, len(changed), _FILES_PER_COMMIT):
        with transaction(store.db, "IMMEDIATE"):
            store.add(documents(first))


def _read(root: Path, path: str) -> Document:
    text = read_text(root / path)
    return Document() if text is None or is_machine_made(path, text) else analyse(path, text)
