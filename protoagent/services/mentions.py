"""What an `@` in a request could go on to name."""

import heapq
import re
from pathlib import PurePosixPath

from agents.patterns import regex
from context_loom import Loom

MOST = 30
_NEEDS_QUOTES = regex(r"""[\s"'`,;<>]""")


class Mentions:
    """A project's files, folders and symbols. The methods block, so call them from a thread."""

    def __init__(self, loom: Loom) -> None:
        self._loom = loom
        self._paths: list[str] = []
        self._symbols: list[str] = []
        self._names: list[str] = []

    def list_paths(self) -> None:
        files = self._loom.files()
        parents = {file.rpartition("/")[0] for file in files}
        folders = {f"{p}/" for parent in parents for p in PurePosixPath(parent, "_").parents}
        self._paths = [*files, *sorted(folders - {"./"})]

    def list_symbols(self) -> None:
        """This builds the index, which takes a while the first time."""
        found = {
            f"{each.path}::{each.symbol.qualified}": each.symbol.qualified.casefold()
            for each in self._loom.all_definitions()
            if re.fullmatch(r"[\w.$]+", each.symbol.qualified) and each.symbol.kind != "heading"
        }
        self._symbols, self._names = list(found), list(found.values())

    def matching(self, typed: str) -> list[str]:
        """The best targets for what follows the `@`: `path`, `folder/` or `path::symbol`."""
        typed = typed.casefold().strip("\"'")
        # Possessive, so that a near miss cannot backtrack.
        in_order = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, typed))).match
        if "::" in typed:
            found = [target for target in self._symbols if in_order(target.casefold())]
        else:
            found = [path for path in self._paths if in_order(path.casefold())]
            pairs = zip(self._symbols, self._names, strict=False) if typed else ()
            found += [target for target, name in pairs if typed in name]
        return heapq.nsmallest(MOST, found, key=lambda target: _rank(typed, target))


def as_tag(target: str) -> str:
    path, separator, symbol = target.partition("::")
    quote = "`" if '"' in path else '"'
    spelt = f"{quote}{path}{quote}" if _NEEDS_QUOTES.search(path) else path
    return f"@{spelt}{separator}{symbol}"


def _rank(typed: str, target: str) -> tuple[bool | int | str, ...]:
    """A name that starts so, then one that holds it, then a path that does; files first."""
    folded = target.casefold()
    path, is_symbol, symbol = folded.partition("::")
    name = symbol.rpartition(".")[2] or path.rstrip("/").rpartition("/")[2]
    wanted = typed.rpartition("::")[2]
    return (
        folded != typed,
        not (name.startswith(wanted) or folded.startswith(typed)),
        wanted not in name,
        typed not in folded,
        bool(is_symbol),
        name.startswith("."),
        path.rstrip("/").count("/"),
        len(target),
        target,
    )
