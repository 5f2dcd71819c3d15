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


class CommitSummary(NamedTuple):
    """The words of a commit's subject, and its files."""

    words: frozenset[str]
    paths: list[str]


class Activity:
    """Asks git again only after the files, git's index or HEAD have changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._status: tuple[object, tuple[int, int], list[git.Change]] = None, (0, 0), []
        self._history: tuple[int, list[CommitSummary]] = UNSETTLED, []

    def start(self, files: object) -> Callable[[], tuple[list[git.Change], list[CommitSummary]]]:
        """Set git to work. Call the result for the uncommitted files and the newest commits.

        `files` is the same object for as long as no file changes, or None if that is not known.
        """
        folder = git.git_folder(self._root)
        if folder is None:
            return lambda: ([], [])
        stamps = stamp_of(f"{folder}/logs/HEAD"), stamp_of(f"{folder}/index")
        changes = _meanwhile(lambda: self._changes(files, stamps))
        commits = _meanwhile(lambda: self._commits(stamps[0]))
        return lambda: (changes(), commits())

    def _changes(self, files: object, stamps: tuple[int, int]) -> list[git.Change]:
        earlier_files, earlier_stamps, changes = self._status
        if not (files and files is earlier_files and stamps == earlier_stamps and all(stamps)):
            changes = git.status(self._root)
            self._status = files, stamps, changes
        return changes

    def _commits(self, stamp: int) -> list[CommitSummary]:
        if stamp == UNSETTLED or stamp != self._history[0]:
            log = git.history(self._root, _COMMITS)
            commits = [CommitSummary(frozenset(split_words(s)), paths) for s, paths in log]
            self._history = stamp, commits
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
