"""The Loom: one project's index, and the questions it answers."""

import copy
import hashlib
import os
import posixpath
import re
import threading
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from context_loom.errors import LoomError
from context_loom.parsing import is_named
from context_loom.project_files import ProjectFiles
from context_loom.results import Definition, Pack, Progress
from context_loom.secrets import SecretsRule
from context_loom.sources import mentioning

if TYPE_CHECKING:
    from context_loom.answers import Answers

_BUILT_IN_SECRETS = SecretsRule()
# The first index of fewer files takes less time than a model does to answer.
LARGE_PROJECT_FILES = 1_000
_MOST_NEIGHBOURS = 100


class Loom:
    """Locates code in the folder `root`. Every answer reflects the files as they are now.

    The index is kept in `index_dir`, or in memory without one. Any thread may call any method.
    """

    def __init__(
        self, root: Path, index_dir: Path | None = None, *, secrets: SecretsRule = _BUILT_IN_SECRETS
    ) -> None:
        self.root = Path(root).resolve()
        self.secrets = secrets.within(self.root)
        if not self.root.is_dir():
            raise LoomError(f"{root} is not a folder. Name the folder of a project.")
        name = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]
        self._file = Path(index_dir, f"{name}.sqlite") if index_dir else None
        self._files = ProjectFiles(self.root, self.secrets)
        self._loaded: Answers | None = None
        self._focused: tuple[set[str], Loom] | None = None
        self._loading = threading.Lock()

    def refresh(self, progress: Progress | None = None) -> None:
        """Index what has changed. Queries do this themselves; call it to be ready early."""
        self._answers().index.ask(lambda corpus, _: None, progress)

    def build_meanwhile(self) -> None:
        """Start the first index in another thread, unless it has been built. Returns at once."""
        index = self._answers().index
        if not index.was_built():
            index.build_meanwhile()

    def ready_for(self, request: str, progress: Progress | None = None) -> "Loom":
        """A Loom that can answer at once: this one, once its first index has been built.

        If that would take long and the request tags files, it is built in another thread, and the
        Loom that is returned searches only the tagged files and their neighbours. Its `files`,
        `files_mentioning` and `definitions` still cover everything.
        """
        index = self._answers().index
        if index.was_built():
            index.open(progress)
            return self
        from context_loom.packing.tags import TagReader

        paths = self.files()
        tags, _ = TagReader(self.root, paths, self.secrets).read(_encodable(request))
        tagged = {tag.path for tag in tags if not tag.is_folder}
        if not tagged or len(paths) < LARGE_PROJECT_FILES:
            self.refresh(progress)
            return self
        index.build_meanwhile()
        if not self._focused or self._focused[0] != tagged:
            folders = set(map(posixpath.dirname, tagged))
            neighbours = [path for path in paths if posixpath.dirname(path) in folders]
            focused = copy.copy(self)
            focused._file = focused._loaded = focused._focused = None
            focused._answers().index.only = tagged.union(neighbours[:_MOST_NEIGHBOURS])
            self._focused = tagged, focused
        return self._focused[1]

    def one_look(self) -> AbstractContextManager[None]:
        """The block's questions share one look at the files, while that is under a second old.

        For a caller that writes nothing between them. Other threads and tasks are not affected.
        """
        return self._files.one_look()

    def pack(
        self,
        query: str,
        budget: int = 4000,
        *,
        recent: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Pack:
        """The evidence for a request, within `budget` tokens. `recent`: the last turn's files."""
        return self._answers().pack(_encodable(query), budget, recent, progress)

    def rank_symbols(
        self, query: str, limit: int = 8, *, paths: Sequence[str] = ()
    ) -> list[tuple[Definition, float]]:
        """The definitions that a request is most likely about, best first.

        Scores are shares of 1. `paths`, files or folders, confine the search.
        """
        return self._answers().targets(_encodable(query), paths)[:limit]

    def files(self) -> list[str]:
        """The sorted paths of all files that are neither ignored nor secret. Needs no index."""
        return list(self._files.paths())

    def definitions(self, name: str) -> list[Definition]:
        """Where `name` or `Class.name` is defined."""
        name = _encodable(name)
        names = dict.fromkeys((name, re.split(r"\.|::", name)[-1]))
        index = self._answers().index
        if index.only is not None:
            index.only |= set(self.files_mentioning(list(names)[-1]))
        found = index.ask(lambda corpus, _: [d for n in names for d in corpus.store.definitions(n)])
        return [definition for definition in found if is_named(definition.symbol, name)]

    def all_definitions(self, names: Collection[str] | None = None) -> list[Definition]:
        """Every indexed definition by path and line, or those with each of `names` in turn."""
        wanted = [None] if names is None else [_encodable(name) for name in names]
        return self._answers().index.ask(
            lambda corpus, _: [found for name in wanted for found in corpus.store.definitions(name)]
        )

    def files_mentioning(self, identifier: str) -> list[str]:
        """Every text file that has the identifier as a whole word, whether indexed or not."""
        return mentioning(self.root, self.files(), identifier)

    def close(self) -> None:
        """Release the index, stopping a build that another thread is running."""
        with self._loading:
            loaded = self._loaded
        if loaded:
            loaded.index.close()
        self._files.close()

    def _answers(self) -> "Answers":
        # Most of the package loads here, so that a process that asks nothing does not wait for it.
        with self._loading:
            from context_loom.answers import Answers

            self._loaded = self._loaded or Answers(self.root, self._file, self._files, self.secrets)
            return self._loaded


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode("utf-8")
