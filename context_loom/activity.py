"""The uncommitted work in a project, according to git."""

from pathlib import Path

from context_loom import git
from context_loom.listing import tracked_now
from context_loom.project_files import Snapshot
from context_loom.stamps import stamp_of


class Activity:
    """Asks git again only after the files, git's index or HEAD have changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._asked: tuple[Snapshot, tuple[int, int], list[git.Change]] | None = None

    def changes(self, files: Snapshot) -> list[git.Change]:
        """The uncommitted files, secrets included."""
        folder = git.git_folder(self._root)
        if folder is None:
            return []
        stamps = stamp_of(f"{folder}/logs/HEAD"), stamp_of(f"{folder}/index")
        asked = self._asked
        if not (asked and asked[0] is files and asked[1] == stamps and all(stamps)):
            untracked = sorted(set(files.paths) - tracked_now(self._root))
            asked = self._asked = files, stamps, git.status(self._root, untracked)
        return asked[2]
