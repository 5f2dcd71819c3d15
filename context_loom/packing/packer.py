"""Decide what goes into a pack: tags, then the best matches, then an overview."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from context_loom.git import Change
from context_loom.index.store import Passage
from context_loom.packing.overview import outline_entries, project_map
from context_loom.packing.reasons import TAGGED, file_reason, passage_reason
from context_loom.packing.sheet import Excerpt, Sheet
from context_loom.parsing import outline
from context_loom.ranking.corpus import Corpus
from context_loom.ranking.files import is_within
from context_loom.ranking.ranker import Candidate, passage_shares, rank_targets
from context_loom.results import Pack, RankedFile, Tag
from context_loom.tokens import estimate_tokens

MAX_FILES = 20

# A match is weak below this many tokens' worth of the best one: 1% of it in a budget of 2,000.
_WEAK_BELOW = 20
# How far the reading of the request as a one-line order counts beside that as a bug report.
_TARGET_SHARE = 0.3
# At about ten tokens a line, a function may take a quarter of the budget.
_TOKENS_PER_WHOLE_LINE = 40
_FILES_WITH_REMARKS = 2


class Packer:
    """Fills one pack from the ranked files."""

    def __init__(
        self, root: Path, corpus: Corpus, candidates: Sequence[Candidate], budget: int
    ) -> None:
        self._corpus = corpus
        self._candidates = candidates
        self._budget = budget
        self._sheet = Sheet(root, budget)

    def pack(
        self,
        tags: Sequence[Tag],
        notes: Sequence[str],
        paths: Sequence[str],
        changes: Sequence[Change],
    ) -> Pack:
        """`paths` are all the project's files, and `changes` its uncommitted ones."""
        sheet, small = self._sheet, self._budget // 50
        files = self._ranked(tags)
        wanted = self._wanted([c for c in self._candidates if c.file.path in files])
        for done, tag in enumerate(sorted(tags, key=self._size)):
            self._show_tag(tag, sheet.room // (len(tags) - done), wanted, paths)
        for note in notes:
            sheet.note(f"Note: {note}")
        self._show_matches(wanted, reserve=3 * small)
        sheet.close_with("Uncommitted", (f"{c.code.strip()} {c.path}" for c in changes), small)
        for candidate in self._candidates[:_FILES_WITH_REMARKS]:
            self._describe(candidate, max(small, sheet.room // 8))
        sheet.close_with("Project", project_map(paths), 4 * small)
        text = sheet.render(files)
        ranked = (replace(file, snippets=sheet.snippets(path)) for path, file in files.items())
        return Pack(tuple(ranked), tuple(tags), tuple(notes), text, estimate_tokens(text))

    def _ranked(self, tags: Sequence[Tag]) -> dict[str, RankedFile]:
        files = {tag.path: RankedFile(tag.path, 1.0, TAGGED) for tag in tags if not tag.is_folder}
        folders = [tag.path for tag in tags if tag.is_folder]
        for found in sorted(self._candidates, key=lambda c: not is_within(c.file.path, folders)):
            path, reason = found.file.path, file_reason(found.signals)
            if len(files) < MAX_FILES:
                files.setdefault(path, RankedFile(path, round(found.share, 4), reason))
        return files

    def _wanted(self, candidates: Sequence[Candidate]) -> dict[Excerpt, float]:
        """Excerpts with the chance that each is needed. Functions are whole where they fit."""
        targets = {(d.path, d.symbol): share for d, share in rank_targets(candidates)[:3]}
        excerpts: dict[tuple[str, int], Excerpt] = {}
        wanted: dict[Excerpt, float] = defaultdict(float)
        for candidate in candidates:
            for passage, share in passage_shares(candidate).items():
                excerpt = self._excerpt(passage, passage_reason(candidate.passages[passage]))
                excerpt = excerpts.setdefault((excerpt.path, excerpt.end), excerpt)
                wanted[excerpt] += share
                if passage.symbol:
                    wanted[excerpt] += _TARGET_SHARE * targets.pop(
                        (passage.path, passage.symbol), 0
                    )
        return wanted

    def _excerpt(self, passage: Passage, reason: str) -> Excerpt:
        symbol, start, end = passage.symbol, passage.start, passage.end
        is_function = symbol and symbol.kind in ("function", "method")
        if (
            symbol
            and is_function
            and symbol.end - symbol.start < self._budget // _TOKENS_PER_WHOLE_LINE
        ):
            start, end = min(start, symbol.start), symbol.end
        return Excerpt(passage.path, start, end, reason, symbol)

    def _size(self, tag: Tag) -> int:
        return 0 if tag.is_folder else self._sheet.cost(self._tagged(tag))

    def _tagged(self, tag: Tag) -> Excerpt:
        end = tag.end or len(self._sheet.lines(tag.path))
        return Excerpt(tag.path, tag.start or 1, end, TAGGED, tag.symbol)

    def _show_tag(
        self, tag: Tag, limit: int, wanted: dict[Excerpt, float], paths: Sequence[str]
    ) -> None:
        """All of what is tagged, or else its outline and its best parts."""
        sheet = self._sheet
        if tag.is_folder:
            inside = (p.removeprefix(f"{tag.path}/") for p in paths if is_within(p, [tag.path]))
            sheet.remark(f"{tag.path}/", "Tagged folder", project_map(list(inside)), limit // 4)
            return
        whole = self._tagged(tag)
        if sheet.show(whole, limit):
            return
        floor = sheet.room - limit
        symbols = outline(tag.path, "\n".join(sheet.lines(tag.path))).symbols
        inner = [s for s in symbols if whole.start <= s.start <= whole.end and s != tag.symbol]
        sheet.remark(
            tag.path, "Too long to show whole. Outline", outline_entries(inner), limit // 3
        )
        if tag.start is None:
            parts = {part: value for part, value in wanted.items() if part.path == tag.path}
            self._show_matches(parts, floor)
        if not sheet.snippets(tag.path) or tag.start:
            self._show_start(replace(whole, reason=f"{TAGGED}, cut short"), sheet.room - floor)

    def _show_matches(self, wanted: dict[Excerpt, float], reserve: int) -> None:
        """The best match whatever its size, then the others by their worth per token."""
        if not wanted:
            return
        sheet = self._sheet
        best = max(wanted, key=lambda excerpt: wanted[excerpt])
        if not sheet.show(best, sheet.room - reserve):
            self._show_start(
                replace(best, reason=f"{best.reason}, cut short"), sheet.room - reserve
            )
        least = wanted[best] * _WEAK_BELOW / max(self._budget, 1)
        strong = [excerpt for excerpt, value in wanted.items() if value >= least]
        for excerpt in sorted(strong, key=lambda e: sheet.cost(e) / wanted[e]):
            sheet.show(excerpt, sheet.room - reserve)

    def _show_start(self, excerpt: Excerpt, limit: int) -> None:
        ends = range(excerpt.start, min(excerpt.end, excerpt.start + limit) + 1)
        fitting = bisect_right(ends, limit, key=lambda n: self._sheet.cost(replace(excerpt, end=n)))
        if fitting:
            self._sheet.show(replace(excerpt, end=ends[fitting - 1]), limit)

    def _describe(self, candidate: Candidate, limit: int) -> None:
        """For a file shown in part: what it imports, and what else it defines."""
        file, shown = candidate.file, self._sheet.snippets(candidate.file.path)
        if not shown or shown[0].reason.startswith(TAGGED):
            return
        imports = dict.fromkeys(found.module for found in self._corpus.store.imports(file))
        self._sheet.remark(file.path, "Imports", imports, limit // 2)
        hidden = [
            symbol
            for symbol in self._corpus.store.symbols(file)
            if not any(snippet.start <= symbol.start <= snippet.end for snippet in shown)
        ]
        self._sheet.remark(file.path, "Also defines", outline_entries(hidden), limit)
