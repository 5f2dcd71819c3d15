"""What has lately been happening in a project, according to git."""

from pathlib import Path
from typing import NamedTuple

from context_loom import git
from context_loom.stamps import UNSETTLED, stamp_of
from context_loom.words import split_words

_COMMITS = 100


class Commit(NamedTuple):
    """The words of a commit's subject, and its files."""

    words: frozenset[str]
    paths: list[str]


class Activity:
    """Reads a project's status each time, and its history only after HEAD has moved."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._history: tuple[str, list[Commit]] = UNSETTLED, []

    def read(self) -> tuple[list[git.Change], list[Commit]]:
        """The uncommitted files, and the last commits from the newest back."""
        top = git.repository_root(self._root)
        if top is None:
            return [], []
        stamp = stamp_of(f"{top}/.git/logs/HEAD")
        if stamp == UNSETTLED or stamp != self._history[0]:
            log = git.history(self._root, _COMMITS)
            self._history = stamp, [Commit(frozenset(split_words(s)), paths) for s, paths in log]
        return git.status(self._root), self._history[1]
