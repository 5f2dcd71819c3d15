"""A run's events as a task's updates and artifacts. All of it is masked, as for a model."""

from a2a import types
from a2a.helpers import new_data_part
from a2a.server.tasks import TaskUpdater

from agents.core import events
from agents.core.actions import DIFF, Capability, RunAction
from agents.core.masking import map_texts
from agents.core.outcome import Obligation, Status
from agents.masking import Masker
from agents.workspace.changes import ChangeSet, combined
from protoagent.services.display import check_line, obligation_lines, receipt_lines
from protoagent.services.story.narrator import Narrator
from protoagent.services.story.step import StoryStep

State = types.TaskState
_STATES = {
    Status.COMPLETED: State.TASK_STATE_COMPLETED,
    Status.CANCELLED: State.TASK_STATE_CANCELED,
}


class TaskPublisher:
    """Listens as the run goes, and keeps what it hears until `flush`."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._narrator = masker, Narrator(self)
        self._steps: dict[StoryStep, None] = {}
        self._words, self._continues, self._has_answer = "", False, False
        self._written: list[ChangeSet] = []
        self._proposed: RunAction | None = None
        self._refused_by_policy = False
        self._obligations: tuple[Obligation, ...] = ()
        self._finished: events.RunFinished | None = None

    def show(self, step: StoryStep) -> None:
        if step.state != "running":
            self._steps[step] = None

    def show_output(self, step: StoryStep, text: str) -> None:
        """A command's output stays here. Its step says how it ended."""

    def on_event(self, event: events.RunEvent) -> None:
        self._narrator.on_event(event)
        match event:
            case events.TextDelta() if not self._narrator.is_worker(event):
                self._words += event.text
            case events.ModelRequested() | events.Retrying() if not self._narrator.is_worker(event):
                self._words, self._continues = "", False
            case events.ObligationsUpdated() if not self._refused_by_policy:
                self._obligations = event.obligations
            case events.ActionProposed() if event.action.capability == Capability.WRITE:
                self._proposed = event.action
            case events.ActionDecided() if self._proposed:
                ours = event.decision.fingerprint == self._proposed.fingerprint
                self._refused_by_policy = (
                    ours and event.by == "policy" and not event.decision.approved
                )
            case events.ChangesApplied():
                self._written.append(ChangeSet(event.changes))
                self._proposed = None
            case events.RunFinished():
                self._finished = event

    async def flush(self, updater: TaskUpdater) -> None:
        steps, self._steps = self._steps, {}
        if steps:
            await self.say(updater, State.TASK_STATE_WORKING, "\n".join(s.line for s in steps))
        if words := self._words:
            self._words, appends, self._continues = "", self._continues, True
            await self._answer(updater, words, append=appends, last_chunk=False)

    async def ask(self, updater: TaskUpdater, question: str, action: RunAction | None) -> None:
        if action and action.capability == Capability.WRITE:
            await self._change(updater, action.artifact.content, written=False)
        await self.say(updater, State.TASK_STATE_INPUT_REQUIRED, question)

    async def finish(self, updater: TaskUpdater) -> None:
        finished = self._finished or events.RunFinished(status=Status.CANCELLED)
        state, lines = (
            _STATES.get(finished.status, State.TASK_STATE_FAILED),
            receipt_lines(finished),
        )
        proposed = self._proposed if self._refused_by_policy else None
        if proposed and finished.status is Status.DENIED:
            unmet = any(each.status == "unmet" for each in self._obligations)
            state = State.TASK_STATE_FAILED if unmet else State.TASK_STATE_COMPLETED
            lines = ["A change is proposed. It was not written: this server is read-only."]
            lines += [*map(check_line, proposed.checks)] or ["Checks: not tested"]
            lines += obligation_lines(self._obligations)
        if finished.answer or self._has_answer:
            await self._answer(updater, finished.answer or lines[0], append=False, last_chunk=True)
        if self._written:
            await self._change(updater, combined(self._written).diff, written=True)
        elif proposed:
            await self._change(updater, proposed.artifact.content, written=False)
        receipt = finished.model_dump(mode="json", include={"status", "reason", "receipt"})
        receipt["rehearsal"] = proposed.model_dump(mode="json")["checks"] if proposed else []
        part = new_data_part(map_texts(receipt, self._mask), "application/json")
        await updater.add_artifact([part], "receipt", "receipt")
        await self.say(updater, state, "\n".join(lines))

    async def say(self, updater: TaskUpdater, state: "types.TaskState", text: str) -> None:
        await updater.update_status(state, updater.new_agent_message([self._part(text)]))

    async def _answer(
        self, updater: TaskUpdater, text: str, *, append: bool, last_chunk: bool
    ) -> None:
        self._has_answer = True
        parts = [self._part(text)]
        await updater.add_artifact(parts, "answer", "answer", append=append, last_chunk=last_chunk)

    async def _change(self, updater: TaskUpdater, diff: str, *, written: bool) -> None:
        await updater.add_artifact(
            [self._part(diff, DIFF)], "change", "change", {"written": written}
        )

    def _mask(self, text: str) -> str:
        """Some secrets are known only from the secret files, or from the file that a diff names."""
        self._masker.learn([text])
        return self._masker.mask(text)

    def _part(self, text: str, kind: str = "text/plain") -> types.Part:
        return types.Part(
            text=self._mask(text).encode("utf-8", "replace").decode(), media_type=kind
        )
