"""What has lately been happening in a project, according to git."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from context_loom import git
from context_loom.stamps import UNSETTLED, stamp_of
from context_loom.words import split_words

_T = TypeVar("_T")
_COMMITS = 100


class Commit(NamedTuple):
    """The words of a commit's subject, and its files."""

    words: frozenset[str]
    paths: list[str]


class Activity:
    """Reads a project's status each time, and its history only after HEAD has moved."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._history: tuple[int, list[Commit]] = UNSETTLED, []

    def start(self) -> Callable[[], tuple[list[git.Change], list[Commit]]]:
        """Set git to work. Call the result for the uncommitted files and the newest commits."""
        top = git.repository_root(self._root)
        if top is None:
            return lambda: ([], [])
        changes = _meanwhile(lambda: git.status(self._root))
        commits = _meanwhile(lambda: self._commits(top))
        return lambda: (changes(), commits())

    def _commits(self, top: Path) -> list[Commit]:
        stamp = stamp_of(f"{top}/.git/logs/HEAD")
        if stamp == UNSETTLED or stamp != self._history[0]:
            log = git.history(self._root, _COMMITS)
            self._history = stamp, [Commit(frozenset(split_words(s)), paths) for s, paths in log]
        return self._history[1]


def _meanwhile(fetch: Callable[[], list[_T]]) -> Callable[[], list[_T]]:
    # Importing an executor takes longer than git does in a small project.
    found: list[_T] = []
    thread = threading.Thread(target=lambda: found.extend(fetch()))
    thread.start()

    def wait() -> list[_T]:
        thread.join()
        return found

    return wait
