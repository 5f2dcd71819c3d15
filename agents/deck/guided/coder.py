"""The guided Coder: one small step for each place, each staged by an ordinary tool call."""

import asyncio
from dataclasses import dataclass

from pydantic import Field

from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.compaction import clip
from agents.core.errors import ToolError
from agents.core.events import Progress
from agents.core.messages import AssistantMessage, ToolResultMessage
from agents.core.outcome import Status, Stop
from agents.core.records import Mutable
from agents.core.state import Frame
from agents.deck.guided.architect import said
from agents.deck.guided.jobs import Job
from agents.deck.guided.locating.choice import settle
from agents.deck.guided.locating.clauses import check_every_clause
from agents.deck.guided.locating.locator import Locator
from agents.deck.guided.locating.planning import plan
from agents.deck.guided.mechanical import file_call
from agents.deck.guided.project import Project, is_code
from agents.deck.guided.questions import read_operation
from agents.deck.guided.refusals import Rejected, Unclear
from agents.deck.guided.wording import Wording
from agents.deck.guided.writing import Writer
from agents.deck.places import Place
from agents.tools.seen import mark_seen
from agents.workspace.alignment import differences
from context_loom.parsing import outline

FEEDBACK_TOKENS = 150
CONTEXT_LINES = 3


class Agenda(Mutable):
    """Coder's place in its work, kept in the frame's notes."""

    pending: list[str]
    edited: list[str] = Field(default_factory=list)
    """Where the code that the model wrote now stands. A revision goes over these."""
    account: list[str] = Field(default_factory=list)
    feedback: str = ""
    problem: str = ""
    """Why a place was passed over."""
    progressed: bool = False
    task: str = ""
    """The task as it was last read. The user may add to it at any time."""


@dataclass(frozen=True)
class GuidedCoder:
    project: Project
    otherwise: Driver | None = None
    """Takes a task that the runtime cannot break into places."""

    async def next(self, context: AgentContext) -> AssistantMessage:
        frame = context.frame
        if self.otherwise and frame.parts.get("relayed"):
            return await self.otherwise.next(context)
        try:
            agenda = await self._agenda(context, frame)
            reply = await self._advance(context, frame, agenda)
        except (Unclear, Rejected) as error:
            if not self.otherwise:
                raise Stop(Status.INCOMPLETE, str(error)) from None
            context.notice(f"{error} Coder goes on with its tools.")
            frame.parts["relayed"] = True
            return await self.otherwise.next(context)
        agenda.task = said(frame)
        frame.parts["agenda"] = agenda.model_dump()
        return reply

    async def _agenda(self, context: AgentContext, frame: Frame) -> Agenda:
        if "agenda" not in frame.parts:
            # Lines go first, and from the end, so that no edit moves those of the next.
            places = await self._places(context, frame)
            places.sort(key=lambda place: place.lines or (0, 0), reverse=True)
            return Agenda(pending=list(map(str, places)))
        agenda = Agenda.model_validate(frame.parts["agenda"])
        last = next(m for m in reversed(frame.turn) if isinstance(m, ToolResultMessage))
        if last.is_error:
            raise Unclear(last.text.split("\n", 1)[-1].replace(" Use edit_file.", ""))
        if note := last.text.partition("). ")[2]:
            agenda.account.append(note)
        steering = "" if agenda.pending else said(frame).removeprefix(agenda.task).strip()
        if feedback := (frame.sent_back and frame.sent_back.problem) or steering:
            blamed = [entry for entry in agenda.edited if _is_named_in(feedback, entry)]
            return Agenda(
                pending=blamed or agenda.edited,
                edited=[entry for entry in agenda.edited if blamed and entry not in blamed],
                account=agenda.account,
                feedback=clip(feedback, FEEDBACK_TOKENS),
            )
        return agenda

    async def _places(self, context: AgentContext, frame: Frame) -> list[Place]:
        """The places given, where they are exact; else those that the task points to."""
        given = [Place.parse(entry) for entry in frame.files]
        located = frame.task.text in context.state.frames[0].parts.get("located", ())
        if given and (located or all(place.symbol or place.lines for place in given)):
            return given
        exists = self.project.workspace.exists
        if given and not any(exists(place.path) for place in given):
            return given
        task = " ".join([said(frame), *(f'@"{place}"' for place in given if exists(place.path))])
        steps = await asyncio.to_thread(Locator(self.project, Wording(task)).steps)
        places = [await settle(context, self.project, said(frame), step) for step in steps]
        if self.otherwise and {place.path for place in given} - {place.path for place in places}:
            raise Unclear("The task concerns more files than it shows places in.")
        return places

    async def _advance(
        self, context: AgentContext, frame: Frame, agenda: Agenda
    ) -> AssistantMessage:
        wording = Wording(said(frame))
        while agenda.pending:
            place = Place.parse(agenda.pending.pop(0))
            if call := await self._step(context, agenda, place, wording):
                agenda.progressed = True
                return call
        if not agenda.progressed and agenda.feedback:
            raise Rejected("The model could not revise its change. Ask again in other words.")
        if not agenda.progressed:
            return AssistantMessage.calling("report_blocker", reason=agenda.problem)
        if not agenda.feedback:
            await asyncio.to_thread(check_every_clause, self.project, wording)
        return AssistantMessage.of(" ".join(dict.fromkeys(agenda.account)))

    async def _step(
        self, context: AgentContext, agenda: Agenda, place: Place, wording: Wording
    ) -> AssistantMessage | None:
        """The call that changes one place; None if the place can be passed over."""
        if agenda.feedback:
            wording = Wording(f"{wording.text.removesuffix(agenda.feedback)}\n{agenda.feedback}")
        elif wording.is_about_files and place == Place(place.path):
            operation = await read_operation(context, self.project, wording.text)
            return _noted(agenda, place, file_call(self.project, place.path, wording, operation))
        window = context.agent.model.info.window
        job = await asyncio.to_thread(
            plan, self.project, place, wording, window, is_revision=bool(agenda.feedback)
        )
        if job.is_done and not agenda.feedback:
            agenda.problem = f"{place.symbol} has that already: {place.path}:{job.span.start + 1}."
            return None
        context.emit(Progress(phase="writing", detail=str(place)))
        try:
            result = await Writer(context, self.project, job, bool(agenda.feedback)).result()
        except Rejected as rejection:
            if agenda.feedback:
                agenda.edited.append(str(place))
                return None
            raise Rejected(
                f"The model's last reply for {place} was not usable. {rejection}"
            ) from None
        if isinstance(result, AssistantMessage):
            return _noted(agenda, place, result)
        written = _written_place(job, result)
        agenda.edited.append(str(written))
        if not agenda.feedback:
            agenda.account.append(_account(job, written))
        return await asyncio.to_thread(self._staging_call, context.frame, job, result)

    def _staging_call(self, frame: Frame, job: Job, after: str) -> AssistantMessage:
        """`edit_file` on the changed lines, if those and a few around them occur once."""
        old, new = job.lines, after.split("\n")
        blocks = differences(old, new)
        start = max(blocks[0].start - CONTEXT_LINES, 0)
        pair = {
            "old": "\n".join(old[start : blocks[-1].end + CONTEXT_LINES]),
            "new": "\n".join(new[start : blocks[-1].new_end + CONTEXT_LINES]),
        }
        try:
            draft = self.project.workspace.draft()
            draft.edit(job.path, pair["old"], pair["new"])
            if job.text.strip() and draft.read(job.path) == after:
                return AssistantMessage.calling("edit_file", path=job.path, **pair)
        except ToolError:
            pass
        mark_seen(frame, job.path, job.text)
        return AssistantMessage.calling("write_file", path=job.path, content=after)


def _is_named_in(feedback: str, entry: str) -> bool:
    symbol = Place.parse(entry).symbol
    return symbol is not None and symbol.rpartition(".")[2] in feedback


def _noted(agenda: Agenda, place: Place, reply: AssistantMessage) -> AssistantMessage:
    what, to = place.symbol or place.path, reply.calls[0].arguments.get("to")
    agenda.account.append(f"Renamed {what} to {to}." if to else f"Deleted {what}.")
    return reply


def _written_place(job: Job, after: str) -> Place:
    lines = after.removesuffix("\n").split("\n")
    if job.kind == "create":
        return Place(job.path, lines=(1, len(lines)))
    if job.kind == "lines":
        end = job.span.stop + after.count("\n") - job.text.count("\n")
        return Place(job.path, lines=(job.span.start + 1, max(end, job.span.start + 1)))
    known = {symbol.qualified for symbol in job.outline.symbols}
    symbols = outline(job.path, after).symbols if is_code(job.path) else ()
    new = [symbol for symbol in symbols if symbol.qualified not in known and job.kind == "add"]
    symbol = next((s for s in new if s.name == job.name), new[0] if new else job.symbol)
    return Place(job.path, symbol.qualified if symbol else None)


def _account(job: Job, written: Place) -> str:
    if job.kind == "create":
        return f"Created {job.path}."
    if not written.symbol:
        return f"Edited {job.path}."
    verb = {"add": "Added", "document": "Documented", "annotate": "Annotated"}.get(
        job.kind, "Edited"
    )
    return f"{verb} {written.symbol} in {job.path}."
