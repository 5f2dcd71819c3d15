"""A run's report, which is nothing but its events, folded."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from agents.core import events
from agents.core.actions import ApprovalDecision, Ruling, RunAction
from agents.core.outcome import CheckResult, Receipt, Status
from agents.core.records import Mutable


class DelegationRecord(Mutable):
    agent: str
    frame_id: str = ""
    task: str
    result: str | None = None


class ActionRecord(Mutable):
    action: RunAction
    ruling: Ruling
    decision: ApprovalDecision | None = None
    by: str | None = None


class RunReport(Mutable):
    started: events.RunStarted | None = None
    contract: events.ContractSet | None = None
    pack: events.PackBuilt | None = None
    delegations: list[DelegationRecord] = Field(default_factory=list)
    actions: list[ActionRecord] = Field(default_factory=list)
    diffs: list[str] = Field(default_factory=list)
    checks: list[CheckResult] = Field(default_factory=list)
    status: Status | None = None
    """None until the run has finished."""
    reason: str = ""
    answer: str = ""
    receipt: Receipt = Field(default_factory=Receipt)

    @classmethod
    def of(cls, stream: Iterable[events.RunEvent]) -> Self:
        report = cls()
        for event in stream:
            report.add(event)
        return report

    def add(self, event: events.RunEvent) -> None:
        match event:
            case events.RunStarted():
                self.started = self.started or event
            case events.ContractSet():
                self.contract = event
            case events.PackBuilt(is_excerpt=True):
                self._add_excerpts(event)
            case events.PackBuilt():
                self.pack = self.pack or event
            case events.AgentStarted():
                self.delegations.append(
                    DelegationRecord(agent=event.agent, frame_id=event.frame_id, task=event.task)
                )
            case events.AgentFinished():
                self._finish_delegation(event)
            case events.ActionProposed():
                self.actions.append(ActionRecord(action=event.action, ruling=event.ruling))
            case events.ActionDecided() if self.actions:
                self.actions[-1].decision, self.actions[-1].by = event.decision, event.by
            case events.ChangesApplied():
                self.diffs.append(event.diff)
            case events.CheckFinished():
                self.checks.append(event.check)
            case events.RunFinished():
                self.status, self.reason = event.status, event.reason
                self.answer, self.receipt = event.answer, event.receipt

    def _add_excerpts(self, event: events.PackBuilt) -> None:
        """They replace the pack, which the model was never sent."""
        sent = self.pack if self.pack and self.pack.is_excerpt else None
        items = tuple(dict.fromkeys([*(sent.items if sent else ()), *event.items]))
        tokens = event.tokens + (sent.tokens if sent else 0)
        notes = self.pack.notes if self.pack else ()
        self.pack = event.model_copy(update={"items": items, "tokens": tokens, "notes": notes})

    def _finish_delegation(self, event: events.AgentFinished) -> None:
        for record in reversed(self.delegations):
            if record.agent == event.agent and record.frame_id in ("", event.frame_id):
                record.result = event.result
                return
