"""What an agent is handed with its task: Loom's pack, cited spans and the text of files."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.core.actions import Capability
from agents.core.agent_context import AgentContext
from agents.core.context import FrameContext
from agents.core.errors import ToolError
from agents.core.events import PackBuilt, PackItem
from agents.core.messages import Message, ToolResultMessage, remembered
from agents.deck.earlier_evidence import EarlierEvidence, digests, out_of_date_note
from agents.deck.failure_evidence import FailureEvidence, failure_evidence
from agents.deck.gate_checks import check_goal
from agents.deck.indexing import index_progress, ready_loom
from agents.deck.places import Place
from agents.deck.profiles import Profile
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from context_loom import Loom, LoomError, Pack
from context_loom.parsing import outline
from context_loom.tokens import estimate_tokens

MODEL_LEADS = (Profile.LARGE, Profile.API)
"""The profiles under which a model reads its whole history, and so needs nothing twice."""
FOLLOW_UP_SHARE = 0.25
"""Of a pack's budget, for a request that stays with the files under discussion."""
MOST_NAMED = 8
BRIEF_SHARE = 0.4
BRIEF_TOKENS = 24_000
CITED_MARGIN = 8
MOST_CITATIONS = 20
_CITATION = regex(r"(?<![\w./-])([\w./-]+):(\d{1,9})(?:\s?[-–]\s?(\d{1,9}))?")


@frozen
class Brief:
    """The evidence for a worker's task, and the files that it quotes."""

    text: str = ""
    files: Sequence[str] = ()


@frozen
class EvidenceFinder:
    workspace: Workspace
    loom: Loom
    verifier: Verifier | None = None

    async def for_request(self, context: AgentContext) -> str:
        budget = _pack_budget(context, context.agent.model.info.window)
        failure = await self._failure(context, budget // 2)
        pack = await self._pack(context, context.state.request, budget - failure.tokens)
        history = remembered(context.conversation.history()) if context.conversation else []
        earlier = EarlierEvidence(self.workspace, history)
        if _follows_up(pack, [*earlier.quoted, *context.state.context.recent_files], context):
            pack = await self._narrowed(context, pack)
        files = [file.path for file in pack.files if file.snippets]
        replaces = False
        if history and context.state.profile in MODEL_LEADS:
            fresh = await asyncio.to_thread(earlier.without_repeats, pack)
            replaces = earlier.pays_to_replace(pack, fresh, context.agent.model.info)
            pack = pack if replaces else fresh
        changed = earlier.changed()
        marks = {"quoted": digests(self.workspace, files + changed), "replaces_evidence": replaces}
        context.frame.task = context.frame.task.model_copy(update=marks)
        items = (
            PackItem(path=file.path, start=part.start, end=part.end, reason=part.reason)
            for file in pack.files
            for part in file.snippets
        )
        shown, tokens = (*failure.items, *items), failure.tokens + pack.tokens
        context.emit(PackBuilt(items=shown, tokens=tokens, notes=tuple(pack.notes)))
        context.frame.evidence_files = files
        return "\n\n".join(filter(None, [out_of_date_note(changed), failure.text, pack.text]))

    async def _narrowed(self, context: AgentContext, wide: Pack) -> Pack:
        """The best matches alone, and the names of the other likely files."""
        budget = _pack_budget(context, context.agent.model.info.window)
        pack = await self._pack(context, context.state.request, int(budget * FOLLOW_UP_SHARE))
        shown = {file.path for file in pack.files if file.snippets}
        others = [file.path for file in wide.files if file.snippets and file.path not in shown]
        text = pack.text.rstrip() + f"\n\nAlso likely: {', '.join(others[:MOST_NAMED])}" * bool(
            others
        )
        return replace(pack, text=text, tokens=estimate_tokens(text))

    async def _failure(self, context: AgentContext, budget: int) -> FailureEvidence:
        state = context.state
        if self.verifier is None or Capability.RUN not in state.context.permissions:
            return FailureEvidence()
        self.verifier.note_goal(check_goal(state))
        if state.expect == "change":
            context.while_the_model_works(self.verifier.start_baselines)
        # The small profile's driver shows the suspects one at a time.
        if state.profile == Profile.SMALL:
            return FailureEvidence()
        return await failure_evidence(context, self.verifier, self.workspace, self.loom, budget)

    async def for_worker(
        self,
        context: FrameContext,
        window: int,
        task: str,
        files: Sequence[str],
        history: Sequence[Message] = (),
    ) -> Brief:
        """The named files and the spans cited so far; failing those, a pack for the task."""
        room = min(int(window * BRIEF_SHARE), BRIEF_TOKENS)
        parts, shown, earlier = [], set(), EarlierEvidence(self.workspace, history)
        for place in dict.fromkeys([*map(Place.parse, files), *self._cited(context, task)]):
            if Place(place.path) in shown:
                continue
            text = self._excerpt(place, earlier)
            if estimate_tokens(text) > room:
                text = f"{place} is too long to show here. Read the lines that you need."
                parts += [text, *self._outline(place.path, room // 4)]
            else:
                parts.append(text)
                shown.add(place)
            room -= estimate_tokens(parts[-1])
        if not parts:
            pack = await self._pack(context, task, _pack_budget(context, window) // 2)
            return Brief(pack.text, [file.path for file in pack.files if file.snippets])
        return Brief("\n\n".join(parts), sorted({place.path for place in shown}))

    async def _pack(self, context: FrameContext, query: str, budget: int) -> Pack:
        recent, progress = context.state.context.recent_files, index_progress(context)
        try:
            loom = await ready_loom(self.loom, context)
            return await asyncio.to_thread(
                loom.pack, query, budget, recent=recent, progress=progress
            )
        except LoomError as error:
            raise ToolError(str(error)) from error

    def _cited(self, context: FrameContext, task: str) -> Iterator[Place]:
        results = [m.text for m in context.frame.turn if isinstance(m, ToolResultMessage)]
        citations = dict.fromkeys(_CITATION.findall("\n".join([task, *reversed(results)])))
        for path, start, end in list(citations)[:MOST_CITATIONS]:
            if self.workspace.exists(path):
                first, last = int(start) - CITED_MARGIN, int(end or start) + CITED_MARGIN
                yield Place(path, lines=(max(first, 1), last))

    def _excerpt(self, place: Place, earlier: EarlierEvidence) -> str:
        path, (start, end) = place.path, place.lines or (None, None)
        try:
            if not self.workspace.exists(self.workspace.locate(path)):
                return f"{path} does not exist yet."
            for found in outline(path, self.workspace.read(path)).symbols if place.symbol else ():
                if place.symbol in (found.name, found.qualified):
                    start, end = found.start, found.end
            if earlier.messages and earlier.has(path, start or 1, end):
                return f"{place} is as you have it above."
            return f"{path}\n{self.workspace.numbered(path, start, end)}"
        except ToolError as error:
            return str(error)

    def _outline(self, path: str, room: int) -> list[str]:
        if room <= 0:
            return []
        symbols = outline(path, self.workspace.read(path)).symbols
        text = "\n".join(f"{s.start}-{s.end} {s.qualified}" for s in symbols)
        return [text[: room * 3].rpartition("\n")[0]] if len(text) > room * 3 else [text]


def _follows_up(pack: Pack, known: Sequence[str], context: AgentContext) -> bool:
    """Whether the best match is in a file that the conversation has been about. Tags get room."""
    narrowable = context.state.profile in MODEL_LEADS and pack.files and not pack.tags
    return bool(narrowable) and pack.files[0].path in known


def _pack_budget(context: FrameContext, window: int) -> int:
    return min(int(window * context.settings.pack_share), context.settings.pack_tokens)
