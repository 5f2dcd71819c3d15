"""One run: its state, its edges, and what tools and drivers may do with them."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from agents.core.actions import ApprovalDecision, CapabilityPolicy, Ruling, RunAction
from agents.core.agent import Agent
from agents.core.errors import ProtoAgentError
from agents.core.events import ActionDecided, ActionProposed, Listener, Notice, RunEvent
from agents.core.protocols import Approver, Blobs, Checkpoints, Contract, Conversation, Gate, Hook
from agents.core.report import RunReport
from agents.core.settings import Settings
from agents.core.state import Frame, RunState


@dataclass(frozen=True)
class Ports:
    """How a run meets the outside. Without an approver, whatever would ask is not approved."""

    policy: CapabilityPolicy = field(default_factory=CapabilityPolicy)
    approver: Approver | None = None
    listeners: Sequence[Listener] = ()
    hooks: Sequence[Hook] = ()
    conversation: Conversation | None = None
    checkpoints: Checkpoints | None = None
    blobs: Blobs | None = None


@dataclass
class Run:
    state: RunState
    agents: Mapping[str, Agent]
    contract: Contract
    ports: Ports = field(default_factory=Ports)
    gate: Gate | None = None
    settings: Settings = field(default_factory=Settings)
    report: RunReport = field(default_factory=RunReport, init=False)
    steering: list[str] = field(default_factory=list, init=False)
    """What the user has said since the last step."""
    _clock: float = field(default_factory=time.monotonic, init=False)

    @property
    def frame(self) -> Frame:
        return self.state.frames[-1]

    @property
    def agent(self) -> Agent:
        """The agent at work."""
        return self.agents[self.frame.agent if self.state.frames else self.state.lead]

    @property
    def grant(self) -> frozenset[str]:
        return self.state.context.permissions.intersection(self.agent.capabilities)

    def emit(self, event: RunEvent) -> None:
        stamp = {"run_id": self.state.context.run_id, "agent": event.agent or self.agent.name}
        event = event.model_copy(update=stamp)
        self.report.add(event)
        for listener in self.ports.listeners:
            listener(event)

    def notice(self, text: str) -> None:
        self.emit(Notice(text=text))

    def tick(self) -> None:
        """Bring the receipt's working time up to date."""
        before, self._clock = self._clock, time.monotonic()
        self.state.receipt.seconds += self._clock - before

    def save(self) -> None:
        self.tick()
        if self.ports.checkpoints:
            self.ports.checkpoints.save(self.state)

    @contextmanager
    def waiting_for_user(self) -> Iterator[None]:
        self.save()
        try:
            yield
        finally:
            self._clock = time.monotonic()

    async def authorise(
        self, action: RunAction, given: ApprovalDecision | None = None
    ) -> ApprovalDecision:
        """Put an action to the policy and, if it says so, to the user. `given` is their answer."""
        permitted = action.capability in self.state.context.permissions
        ruling = self.ports.policy.rule(action) if permitted else Ruling.DENY
        self.emit(ActionProposed(action=action, fingerprint=action.fingerprint, ruling=ruling))
        if ruling is not Ruling.ASK:
            decision = ApprovalDecision(
                fingerprint=action.fingerprint, approved=ruling is Ruling.ALLOW
            )
            self.emit(ActionDecided(decision=decision, by="policy"))
        elif self.ports.approver is None:
            decision = ApprovalDecision.deny(action)
            self.emit(ActionDecided(decision=decision, by="nobody"))
        else:
            decision = given or await self._ask(self.ports.approver, action)
            if decision.fingerprint != action.fingerprint:
                raise ProtoAgentError("The decision was made for another action, so it is void.")
            self.emit(ActionDecided(decision=decision, by="user"))
        return decision

    async def _ask(self, approver: Approver, action: RunAction) -> ApprovalDecision:
        self.state.pending = action
        with self.waiting_for_user():
            decision = await approver.decide(action)
        self.state.pending = None
        return decision
