"""One digest of all that a check can see in the project, ignored files too."""

import hashlib
import os
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agents.core.outcome import FileChange
from context_loom.stamps import UNSETTLED, stamp_of

MOST_FILES = 200_000
LARGEST_HASHED_BYTES = 2_000_000
CACHES = frozenset({".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
INSTALLED = frozenset({"node_modules", "site-packages"})
"""Installing or removing a package shows in the top of these, so they are not read further."""


class Snapshots:
    """Sources count by content, so a staged change keeps its digest when it is written."""

    def __init__(self, root: Path, private: Sequence[Path] = ()) -> None:
        self._root, self._private = root, set(map(str, private))
        self._hashes: dict[str, tuple[int, str]] = {}

    def digest(self, sources: Collection[str], changes: Sequence[FileChange] = ()) -> str:
        marks = dict.fromkeys(islice(self._walk(), MOST_FILES), "")
        for path in {*marks, *sources}:
            with suppress(OSError):
                marks[path] = self._mark(f"{self._root}/{path}", path in sources)
        for change in changes:
            marks.pop(change.path, None)
            if change.after is not None:
                marks[change.path] = _hash(change.after)
        return _hash(ascii(sorted(marks.items())).encode())

    def _walk(self) -> Iterator[str]:
        pending = deque([""])
        while pending:
            folder, entries = pending.popleft(), {}
            with suppress(OSError):
                entries = {entry.name: entry for entry in os.scandir(self._root / folder)}
            is_build_cache = "CACHEDIR.TAG" in entries and "pyvenv.cfg" not in entries
            is_shallow = is_build_cache or Path(folder).name in INSTALLED
            for name, entry in entries.items():
                if name in CACHES or entry.path in self._private:
                    continue
                if entry.is_dir(follow_symlinks=False) and not is_shallow:
                    pending.append(f"{folder}{name}/")
                else:
                    yield folder + name

    def _mark(self, path: str, is_source: bool) -> str:
        status = Path(path).stat()
        if not is_source or status.st_size > LARGEST_HASHED_BYTES:
            return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        stamp, known = stamp_of(path), self._hashes.get(path)
        if not known or known[0] != stamp or stamp == UNSETTLED:
            known = self._hashes[path] = stamp, _hash(Path(path).read_bytes())
        return known[1]


def surroundings(environment: Mapping[str, str]) -> str:
    """A digest of the variables, and of when a program or package on the PATH was last added."""
    folders = [Path(name) for name in environment.get("PATH", "").split(os.pathsep) if name]
    marks: list[object] = [sorted(item for item in environment.items() if item[0] != "PWD")]
    for folder in folders:
        with suppress(OSError):
            packages = sorted(folder.parent.glob("lib/python3*/*-packages"))
            marks += (path.stat().st_mtime_ns for path in (folder, *packages))
    return _hash(ascii(marks).encode())


def _hash(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()
