"""Asking for consent, and the gate, which turns staged edits into approved writes."""

from typing import Protocol

from agents.core.actions import ApprovalDecision, ApprovalMode, Capability, Ruling, RunAction
from agents.core.agent_context import AgentContext
from agents.core.errors import ProtoAgentError
from agents.core.events import ActionDecided, ActionProposed
from agents.core.outcome import Revise
from agents.core.protocols import Approver
from agents.core.secret_use import copied_secret_caution, replaced_secret_caution
from agents.frozen import frozen


@frozen
class ApprovalContext(AgentContext):
    """An agent's context that can also ask for consent. Only the gate and dispatch get one."""

    def ruling_on(self, action: RunAction | None) -> Ruling:
        """With no action, there is nothing to allow, but the mode may forbid everything."""
        policy = self._run.ports.policy
        if action is None:
            return Ruling.DENY if policy.mode == ApprovalMode.NONE else Ruling.ASK
        permitted = action.capability in self.state.context.permissions
        return policy.rule(action) if permitted else Ruling.DENY

    async def authorise(
        self, action: RunAction, given: ApprovalDecision | None = None
    ) -> ApprovalDecision:
        """Put an action to the policy and, if it says so, to the user. `given` is their answer."""
        async with self._run.consent:
            return await self._decide(action, given)

    async def _decide(self, action: RunAction, given: ApprovalDecision | None) -> ApprovalDecision:
        ports = self._run.ports
        if action.capability == Capability.WRITE:
            cautions = action.caution, copied_secret_caution(self), replaced_secret_caution(self)
            action = action.model_copy(update={"caution": " ".join(filter(None, cautions))})
        ruling = self.ruling_on(action)
        self.emit(ActionProposed(action=action, fingerprint=action.fingerprint, ruling=ruling))
        if ruling is not Ruling.ASK:
            decision = ApprovalDecision(
                fingerprint=action.fingerprint, approved=ruling is Ruling.ALLOW
            )
            self.emit(ActionDecided(decision=decision, by="policy"))
        elif ports.approver is None:
            decision = ApprovalDecision.deny(action)
            self.emit(ActionDecided(decision=decision, by="nobody"))
        else:
            decision = given or await self._ask(ports.approver, action)
            if decision.fingerprint != action.fingerprint:
                raise ProtoAgentError("The decision was made for another action, so it is void.")
            if decision.approved and action.scope:
                ports.policy.allowed_places.add(action.scope)
            self.emit(ActionDecided(decision=decision, by="user"))
        return decision

    async def _ask(self, approver: Approver, action: RunAction) -> ApprovalDecision:
        self.state.pending = action
        with self.waiting_for_user():
            decision = await approver.decide(action)
        self.state.pending = None
        return decision


@frozen
class Landed:
    """Nothing is staged any more. The receipt says what was written, if anything."""


@frozen
class Denied:
    """The change was turned down with no word on what to do instead, which ends the run."""


Settled = Landed | Revise | Denied


class Gate(Protocol):
    async def settle(self, context: ApprovalContext) -> Settled:
        """Check, approve and write what the agent has staged."""
