"""The steps from a request to its pack, or to its likely definitions."""

from collections.abc import Sequence
from pathlib import Path

from context_loom.activity import Activity
from context_loom.live_index import LiveIndex
from context_loom.packing.packer import Packer
from context_loom.packing.tags import TagReader, without_tags
from context_loom.project_files import ProjectFiles, Snapshot
from context_loom.ranking.corpus import Corpus
from context_loom.ranking.files import Hints
from context_loom.ranking.query import parse_query
from context_loom.ranking.ranker import Candidate, rank, rank_definitions
from context_loom.results import Definition, Pack, Progress
from context_loom.secrets import SecretsRule

UNFINISHED = "The project is still being indexed. Only the tagged files' folders were searched."


class Answers:
    """What a Loom does with its index."""

    def __init__(
        self, root: Path, file: Path | None, files: ProjectFiles, secrets: SecretsRule
    ) -> None:
        self.index = LiveIndex(root, file, files)
        self._files = files
        self._root = root
        self._secrets = secrets
        self._activity = Activity(root)

    def pack(
        self, request: str, budget: int, recent: Sequence[str], progress: Progress | None
    ) -> Pack:
        """What `Loom.pack` gives."""
        pack = self._pack(request, budget, recent, progress)
        if not self._files.confirm(file.path for file in pack.files):
            pack = self._pack(request, budget, recent, progress)
        return pack

    def _pack(
        self, request: str, budget: int, recent: Sequence[str], progress: Progress | None
    ) -> Pack:
        def answer(corpus: Corpus, snapshot: Snapshot) -> Pack:
            tags, notes = TagReader(self._root, snapshot.paths, self._secrets).read(request)
            notes += [UNFINISHED] if self.index.only is not None else []
            query = parse_query(without_tags(request, tags))
            status = self._activity.changes(snapshot)
            changes = [change for change in status if not self._secrets.matches(change.path)]
            hints = Hints(
                tagged=[tag.path for tag in tags],
                last_turn=recent,
                uncommitted=[change.path for change in changes],
            )
            packer = Packer(self._root, corpus, query, rank(corpus, query, hints), budget)
            return packer.pack(tags, notes, snapshot, changes)

        return self.index.ask(answer, progress)

    def candidates(self, request: str, within: Sequence[str] = ()) -> list[Candidate]:
        """The likely files by the request and the history alone, with their evidence."""
        return self.index.ask(lambda corpus, _: rank(corpus, parse_query(request), Hints(), within))

    def targets(self, request: str, within: Sequence[str]) -> list[tuple[Definition, float]]:
        """What `Loom.rank_symbols` gives, in full."""
        return rank_definitions(parse_query(request), self.candidates(request, within))
