"""Short lists that stand in for what a pack has no room to show."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from context_loom.parsing import Symbol

_MOST_MAP_ENTRIES = 30
_DEEPEST_MAP = 4


@lru_cache(maxsize=2)
def project_map(paths: tuple[str, ...]) -> list[str]:
    """Files, and folders with their file counts, as deep as a short list allows."""
    entries = _entries(paths, 1)
    for depth in range(2, _DEEPEST_MAP + 1):
        deeper = _entries(paths, depth)
        if len(deeper) > _MOST_MAP_ENTRIES:
            break
        entries = deeper
    # A cut-off list should keep the largest folders.
    order = sorted(entries, key=lambda name: (-entries[name], name.startswith("."), name))
    return [f"{name} ({entries[name]})" if name.endswith("/") else name for name in order]


def outline_entries(symbols: Sequence[Symbol]) -> list[str]:
    """Names with their lines: the outer ones first, so that a cut-off list spans the file."""
    listed = [symbol for symbol in symbols if symbol.kind != "field"]
    listed.sort(key=lambda symbol: (symbol.qualified != symbol.name, symbol.start == symbol.end))
    return [f"{symbol.qualified} {symbol.start}-{symbol.end}" for symbol in listed]


def _entries(paths: Sequence[str], depth: int) -> Counter[str]:
    parts = [path.split("/", depth) for path in paths]
    return Counter(["/".join(p[:depth]) + "/" * (len(p) > depth) for p in parts])
