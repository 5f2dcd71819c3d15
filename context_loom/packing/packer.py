"""Decide what goes into a pack: tags, then the best matches, then an overview."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from context_loom.git import Change
from context_loom.packing.builder import PackBuilder
from context_loom.packing.excerpts import Excerpt, excerpts, widened
from context_loom.packing.overview import outline_entries, project_map
from context_loom.packing.reasons import TAGGED, file_reason
from context_loom.parsing import outline
from context_loom.project_files import Snapshot
from context_loom.ranking.corpus import Corpus
from context_loom.ranking.files import paths_within
from context_loom.ranking.query import Query
from context_loom.ranking.ranker import Candidate
from context_loom.results import Pack, RankedFile, Tag
from context_loom.tokens import estimate_tokens
from context_loom.words import split_words

MAX_FILES = 20

# The budget at which only matches as good as the best are shown. The bar falls with its square.
_STRICTEST_BUDGET = 200
_FILES_WITH_REMARKS = 2
_MOST_OUTLINED = 5_000


class Packer:
    """Fills one pack from the ranked files."""

    def __init__(
        self, root: Path, corpus: Corpus, query: Query, candidates: Sequence[Candidate], budget: int
    ) -> None:
        self._corpus = corpus
        self._query = query
        self._candidates = candidates
        self._budget = budget
        self._builder = PackBuilder(root, budget)

    def pack(
        self,
        tags: Sequence[Tag],
        notes: Sequence[str],
        snapshot: Snapshot,
        changes: Sequence[Change],
    ) -> Pack:
        """`changes` are the project's uncommitted files."""
        builder, small = self._builder, self._budget // 50
        files = self._ranked(tags)
        wanted = excerpts([c for c in self._candidates if c.file.path in files])
        for done, tag in enumerate(sorted(tags, key=self._size)):
            self._show_tag(tag, builder.room // (len(tags) - done), wanted, snapshot.paths)
        for note in notes:
            builder.note(f"Note: {note}")
        self._show_matches(wanted, reserve=2 * small)
        changed = (f"{change.code.strip()} {change.path}" for change in changes)
        builder.close_with("Uncommitted", changed, max(small, builder.room // 16))
        overview = project_map(tuple(snapshot.stamps))
        builder.close_with("Project", overview, max(small, builder.room // 8))
        for candidate in self._candidates[:_FILES_WITH_REMARKS]:
            self._describe(candidate, max(small, builder.room // 8))
        text = builder.render(files)
        ranked = (replace(file, snippets=builder.snippets(path)) for path, file in files.items())
        return Pack(tuple(ranked), tuple(tags), tuple(notes), text, estimate_tokens(text))

    def _ranked(self, tags: Sequence[Tag]) -> dict[str, RankedFile]:
        files = {tag.path: RankedFile(tag.path, 1.0, TAGGED) for tag in tags if not tag.is_folder}
        folders = [tag.path for tag in tags if tag.is_folder]
        inside = paths_within((found.file.path for found in self._candidates), folders)
        for found in sorted(self._candidates, key=lambda c: c.file.path not in inside):
            path, reason = found.file.path, file_reason(found.signals)
            if len(files) < MAX_FILES:
                files.setdefault(path, RankedFile(path, round(found.share, 4), reason))
        return files

    def _size(self, tag: Tag) -> int:
        return 0 if tag.is_folder else self._builder.size(self._tagged(tag))

    def _tagged(self, tag: Tag) -> Excerpt:
        end = tag.end or len(self._builder.lines(tag.path))
        return Excerpt(tag.path, tag.start or 1, end, TAGGED, tag.symbol)

    def _show_tag(
        self, tag: Tag, limit: int, wanted: Sequence[Excerpt], paths: Sequence[str]
    ) -> None:
        """All of what is tagged, or else its outline and its best parts."""
        builder = self._builder
        if tag.is_folder:
            inside = (p.removeprefix(f"{tag.path}/") for p in paths_within(paths, [tag.path]))
            builder.remark(f"{tag.path}/", "Tagged folder", project_map(tuple(inside)), limit // 4)
            return
        whole = self._tagged(tag)
        if builder.show(whole, limit):
            return
        floor = builder.room - limit
        symbols = outline(tag.path, "\n".join(builder.lines(tag.path))).symbols
        inner = [s for s in symbols if whole.start <= s.start <= whole.end and s != tag.symbol]
        builder.remark(
            tag.path,
            "Too long to show whole. Outline",
            outline_entries(inner[:_MOST_OUTLINED]),
            limit // 3,
        )
        if tag.start is None:
            parts = [part for part in wanted if part.path == tag.path]
            self._show_matches(parts, floor)
        if not builder.snippets(tag.path) or tag.start:
            self._show_part(whole, whole.start, builder.room - floor)

    def _show_matches(self, wanted: Sequence[Excerpt], reserve: int) -> None:
        """The best match whatever its size, then the others by their worth per token."""
        if not wanted:
            return
        builder, best = self._builder, wanted[0]
        limit = builder.room - reserve
        if not (builder.show(widened(best), limit // 3) or builder.show(best, limit)):
            self._show_part(best, self._best_line(best), limit)
        bar = best.worth * (_STRICTEST_BUDGET / max(self._budget, _STRICTEST_BUDGET)) ** 2
        strong = [excerpt for excerpt in wanted if excerpt.worth >= bar]
        for excerpt in sorted(strong, key=lambda e: -e.worth / builder.size(e)):
            builder.show(excerpt, builder.room - reserve)
        for excerpt in strong:
            builder.show(widened(excerpt), (builder.room - reserve) // 3)

    def _show_part(self, excerpt: Excerpt, centre: int, limit: int) -> None:
        """As many of the excerpt's lines around `centre` as fit."""

        def part(reach: int) -> Excerpt:
            start, end = max(excerpt.start, centre - reach), min(excerpt.end, centre + reach)
            return excerpt._replace(start=start, end=end, reason=f"{excerpt.reason}, cut short")

        reaches = range(min(excerpt.end - excerpt.start + 1, limit))
        if fitting := bisect_right(
            reaches, limit, key=lambda reach: self._builder.cost(part(reach))
        ):
            self._builder.show(part(fitting - 1), limit)

    def _best_line(self, excerpt: Excerpt) -> int:
        lines = self._builder.lines(excerpt.path)[excerpt.start - 1 : excerpt.end]
        matches = [len(self._query.terms.keys() & split_words(line)) for line in lines]
        return excerpt.start + (matches.index(max(matches)) if matches else 0)

    def _describe(self, candidate: Candidate, limit: int) -> None:
        """For a file shown in part: what it imports, and what else it defines."""
        file, shown = candidate.file, self._builder.snippets(candidate.file.path)
        if not shown or shown[0].reason.startswith(TAGGED):
            return
        imports = dict.fromkeys(found.module for found in self._corpus.store.imports(file))
        self._builder.remark(file.path, "Imports", imports, limit // 2)
        hidden = [
            symbol
            for symbol in self._corpus.store.symbols(file, _MOST_OUTLINED)
            if not any(snippet.start <= symbol.start <= snippet.end for snippet in shown)
        ]
        self._builder.remark(file.path, "Also defines", outline_entries(hidden), limit)
