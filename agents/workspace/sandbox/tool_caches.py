"""The folders that tools write their caches to, inside what the sandbox shares read-only."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agents.patterns import regex

_USUAL = (".cache", ".vite", ".vite-temp", ".tmp")
_CACHE_NAME = regex(r"\.[\w.-]*(?:cache|te?mp|vite)[\w.-]*|_*caches?_*|te?mp", re.I)
_REFUSED_WRITE = regex(r"read-only file system|\bEROFS\b|mkdir", re.I)
_PATH = regex(r"""[^\s'"`‘’:,()]*/[^\s'"`‘’:,()]+""")
_LAST_CHARACTERS = 20_000


def usual_caches(shared: Iterable[Path]) -> Iterator[Path]:
    for folder in shared:
        if folder.name == "node_modules":
            yield from (folder / name for name in _USUAL if (folder / name).is_dir())
            if (folder / "vite").exists():
                yield folder / ".vite-temp"


def refused_caches(output: str, start: Path, shared: Sequence[Path]) -> set[Path]:
    """The caches that a command, begun in `start`, says that it could not write to."""
    lines = filter(_REFUSED_WRITE.search, output[-_LAST_CHARACTERS:].splitlines())
    words = {word for line in lines for word in line.split() if len(word) < 1_000}
    found = set()
    for path in (Path(os.path.normpath(start / n)) for word in words for n in _PATH.findall(word)):
        below = [p for p in (*reversed(path.parents), path) if any(s in p.parents for s in shared)]
        cache = next((p for p in below if _CACHE_NAME.fullmatch(p.name)), None)
        if cache and os.path.realpath(cache) == str(cache) and not cache.is_file():
            found.add(cache)
    return found
