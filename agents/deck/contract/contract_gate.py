"""Hold each change to the contract on its way through the gate."""

from agents.core.actions import Capability
from agents.core.agent_context import AgentContext
from agents.core.approval import ApprovalContext, Denied, Gate, Landed, Settled
from agents.core.compaction import clip
from agents.core.events import ObligationsUpdated
from agents.core.messages import ToolResultMessage
from agents.core.outcome import Obligation, Revise, Status, Stop
from agents.core.state import RunState
from agents.deck.contract.run_contract import RunContract, unmet_text
from agents.deck.gate_state import GateState
from agents.deck.profiles import Profile
from agents.deck.request import ContractState
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet

FEEDBACK_DIFF_TOKENS = 1_500


@frozen
class ContractGate:
    contract: RunContract
    gate: Gate

    async def settle(self, context: ApprovalContext) -> Settled:
        state, saved = context.state, context.state.part(ContractState)
        if not saved.reading.parts:
            # A run that an earlier version saved has no reading yet.
            await self.contract.agree(context)
        _note_amendments(state, saved)
        if (
            state.staged
            and Capability.WRITE in context.grant
            and (back := await self._vet(context))
        ):
            return back
        settled = await self.gate.settle(context)
        if isinstance(settled, Revise) and settled.cause == "user":
            saved.amendments.append(settled.problem)
        harms = [each for each in state.receipt.obligations if each.harms]
        if isinstance(settled, Denied) and harms:
            raise Stop(Status.INCOMPLETE, harms[0].detail)
        if isinstance(settled, Landed):
            ends = context.frame.parent_id is None and not context.frame.open_calls
            if ends and state.blocker is None:
                await self.contract.reconsider(context)
            written = state.part(GateState).net_change
            final = state.blocker is None and (ends or (bool(written) and _is_whole(context)))
            _show(context, await self.contract.reviewer.review(context, written, final=final))
        return settled

    async def _vet(self, context: AgentContext) -> Revise | None:
        """Review what is staged. What it leaves unmet goes back, while that is of any use."""
        state, saved = context.state, context.state.part(ContractState)
        gate, staged = state.part(GateState), ChangeSet.of(state.staged.values())
        if gate.writing or staged.digest == gate.denied:
            return None
        whole = gate.model_copy(deep=True)
        whole.add_written(staged)
        listed = await self.contract.reviewer.review(
            context, whole.net_change, final=_is_whole(context)
        )
        met = [each for each in listed if each.status == "met" and each.kind in ("change", "step")]
        saved.met_when_proposed += (each.part for each in met if each.part is not None)
        # Nothing is ticked off before it is written.
        proposed = {"status": "open", "detail": "in the proposed change"}
        _show(context, [e.model_copy(update=proposed) if e in met else e for e in listed])
        given_up = {step.part for step in saved.steps if step.failure}
        unmet = [
            each
            for each in listed
            if each.status == "unmet"
            and each.kind not in ("run", "check", "step")
            and (each.harms or each.part not in given_up)
        ]
        spent = saved.reworks >= context.settings.repairs or saved.sent_back == staged.digest
        if not unmet or spent or state.pending:
            return None
        saved.reworks, saved.sent_back = saved.reworks + 1, staged.digest
        context.notice("The contract is not met yet. The change goes back to be finished.")
        problem = unmet_text(unmet)
        feedback = (
            f"{problem}\n\nYour change so far, which your reads already see:\n"
            f"{clip(staged.diff, FEEDBACK_DIFF_TOKENS)}\nFinish it. The task is unchanged."
        )
        return Revise(cause="unmet", problem=problem, feedback=feedback)


def _is_whole(context: AgentContext) -> bool:
    """Whether the agent's change is meant to be all that the request needs."""
    frame, state = context.frame, context.state
    if frame.open_calls:
        return False
    parent = next((other for other in state.frames if other.id == frame.parent_id), None)
    calls = (
        [call for call in parent.open_calls if call.id == frame.parent_call_id] if parent else []
    )
    last = any(call.arguments.get("last") is True for call in calls)
    return not parent or last or state.profile == Profile.SMALL or state.request in frame.task.text


def _note_amendments(state: RunState, saved: ContractState) -> None:
    for frame in state.frames:
        replies = (m for m in frame.turn if isinstance(m, ToolResultMessage))
        said = [*frame.result.steering, *(m.text for m in replies if m.tool_name == "ask_user")]
        saved.amendments += (words for words in said if words not in saved.amendments)


def _show(context: AgentContext, obligations: list[Obligation]) -> None:
    if obligations != context.state.receipt.obligations:
        context.state.receipt.obligations = obligations
        context.emit(ObligationsUpdated(obligations=tuple(obligations)))
