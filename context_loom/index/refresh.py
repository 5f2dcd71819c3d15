"""Bring an index up to date with the files on disk."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from context_loom.index.database import transaction
from context_loom.index.document import Document
from context_loom.index.store import Store
from context_loom.results import Progress
from context_loom.stamps import UNSETTLED

# A process that ends during a build loses at most this many files' work.
_FILES_PER_COMMIT = 2_500


def refresh(store: Store, root: Path, stamps: Mapping[str, int], progress: Progress) -> None:
    """Make the store hold exactly the files of `stamps`, as they are now."""

    def outdated(among: Iterable[str]) -> list[str]:
        stored = store.files()
        return [
            p for p in among if p not in stored or not stored[p].stamp == stamps[p] != UNSETTLED
        ]

    def documents(
        batch: Sequence[str], before: int
    ) -> Generator[tuple[str, int, Document], None, None]:
        from context_loom.index.readers import read_documents

        # Another process may have done the work while this one waited for its turn.
        wanted, stored = outdated(batch), store.files()
        with closing(read_documents(root, wanted)) as read:
            for done, (path, document) in enumerate(zip(wanted, read, strict=True), before + 1):
                if path in stored:
                    store.remove(stored[path])
                yield path, stamps[path], document
                progress(done, len(changed))
        if len(wanted) < len(batch):
            progress(before + len(batch), len(changed))

    changed = outdated(stamps)
    if store.files().keys() - stamps.keys():
        with transaction(store.db, "IMMEDIATE"):
            for path, file in store.files().items():
                if path not in stamps:
                    store.remove(file)
    for first in range(0, len(changed), _FILES_PER_COMMIT):
        batch = documents(changed[first : first + _FILES_PER_COMMIT], first)
        with transaction(store.db, "IMMEDIATE"), closing(batch):
            store.add(batch)
            if first + _FILES_PER_COMMIT >= len(changed):
                store.db.execute("REPLACE INTO built VALUES (1)")
