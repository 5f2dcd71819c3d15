"""What an agent is handed with its task: Loom's pack, cited spans and the text of files."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agents.core.errors import ToolError
from agents.core.events import PackBuilt, PackItem, Progress
from agents.core.messages import ToolResultMessage
from agents.core.run import Run
from agents.deck.places import Place
from agents.workspace.files import Workspace
from context_loom import Loom, LoomError, Pack
from context_loom.parsing import outline
from context_loom.tokens import estimate_tokens

BRIEF_SHARE = 0.4
BRIEF_TOKENS = 24_000
CITED_MARGIN = 8
MOST_CITATIONS = 20
_CITATION = re.compile(r"(?<![\w./-])([\w./-]+):(\d{1,9})(?:\s?[-–]\s?(\d{1,9}))?")

EarlyPack = Callable[[int], Pack | None]
"""Given a budget, the request's pack, if someone has made it already."""


@dataclass(frozen=True)
class Evidence:
    workspace: Workspace
    loom: Loom
    recent: Sequence[str] = ()
    """The files of the last turn."""

    async def for_request(self, run: Run, early: EarlyPack | None) -> str:
        budget = _pack_budget(run, run.state.lead)
        made = await asyncio.to_thread(early, budget) if early else None
        pack = made or await self._pack(run, run.state.request, budget)
        items = (
            PackItem(path=file.path, start=part.start, end=part.end, reason=part.reason)
            for file in pack.files
            for part in file.snippets
        )
        run.emit(PackBuilt(items=tuple(items), tokens=pack.tokens, notes=tuple(pack.notes)))
        return pack.text

    async def for_worker(self, run: Run, worker: str, task: str, files: Sequence[str]) -> str:
        """The named files and the spans cited so far; failing those, a pack for the task."""
        room = min(int(run.agents[worker].model.info.window * BRIEF_SHARE), BRIEF_TOKENS)
        parts, shown = [], set()
        for place in dict.fromkeys([*map(Place.parse, files), *self._cited(run, task)]):
            if Place(place.path) in shown:
                continue
            text = self._excerpt(place)
            if estimate_tokens(text) > room:
                text = f"{place} is too long to show here. Read the lines that you need."
                parts += [text, *self._outline(place.path, room // 4)]
            else:
                parts.append(text)
                shown.add(place)
            room -= estimate_tokens(parts[-1])
        if not parts:
            return (await self._pack(run, task, _pack_budget(run, worker) // 2)).text
        return "\n\n".join(parts)

    async def _pack(self, run: Run, query: str, budget: int) -> Pack:
        loop = asyncio.get_running_loop()

        def progress(done: int, total: int) -> None:
            loop.call_soon_threadsafe(run.emit, Progress(phase="indexing", done=done, total=total))

        try:
            return await asyncio.to_thread(
                self.loom.pack, query, budget, recent=self.recent, progress=progress
            )
        except LoomError as error:
            raise ToolError(str(error)) from error

    def _cited(self, run: Run, task: str) -> Iterator[Place]:
        results = [m.text for m in run.frame.turn if isinstance(m, ToolResultMessage)]
        citations = dict.fromkeys(_CITATION.findall("\n".join([task, *reversed(results)])))
        for path, start, end in list(citations)[:MOST_CITATIONS]:
            if self.workspace.exists(path):
                first, last = int(start) - CITED_MARGIN, int(end or start) + CITED_MARGIN
                yield Place(path, lines=(max(first, 1), last))

    def _excerpt(self, place: Place) -> str:
        path, (start, end) = place.path, place.lines or (None, None)
        try:
            if not self.workspace.exists(self.workspace.locate(path)):
                return f"{path} does not exist yet."
            for found in outline(path, self.workspace.read(path)).symbols if place.symbol else ():
                if place.symbol in (found.name, found.qualified):
                    start, end = found.start, found.end
            return f"{path}\n{self.workspace.numbered(path, start, end)}"
        except ToolError as error:
            return str(error)

    def _outline(self, path: str, room: int) -> list[str]:
        if room <= 0:
            return []
        symbols = outline(path, self.workspace.read(path)).symbols
        text = "\n".join(f"{s.start}-{s.end} {s.qualified}" for s in symbols)
        return [text[: room * 3].rpartition("\n")[0]] if len(text) > room * 3 else [text]


def _pack_budget(run: Run, agent: str) -> int:
    window = run.agents[agent].model.info.window
    return min(int(window * run.settings.pack_share), run.settings.pack_tokens)
