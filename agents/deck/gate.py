"""The only road from staged edits to the disk: rehearse, approve, write, check."""

from collections.abc import Sequence
from typing import Literal

from agents.core.actions import ApprovalDecision, Capability
from agents.core.approval import ApprovalContext, Denied, Landed, Settled
from agents.core.events import ChangesApplied
from agents.core.outcome import Revise, Status, Stop
from agents.deck.gate_checks import GateChecks
from agents.deck.gate_state import GateState, hunks
from agents.deck.gate_wording import (
    because,
    brief_diff,
    cautions_for,
    check_problem,
    failed_checks,
    find_fault,
    send_back,
    users_words,
    write_action,
)
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from agents.workspace.journal import Journal, StaleError

Touch = Literal["picked", "edited"] | None
"""What the user has just done to the staged change."""


@frozen
class ChangeGate:
    workspace: Workspace
    journal: Journal
    verifier: Verifier

    async def settle(self, context: ApprovalContext) -> Settled:
        saved, writes = context.state.part(GateState), Capability.WRITE in context.grant
        if writes and (back := await self._land_staged(context, saved)):
            if isinstance(back, Denied):
                self._drop_refused(context, saved)
            return back
        receipt = context.state.receipt
        if self._recount(context, saved):
            context.notice("Files that this run wrote have been changed since.")
            receipt.checks.clear()
        if receipt.files:
            await GateChecks(self.verifier, context).check_written()
            self._recount(context, saved)
        if writes and context.state.blocker is None and (failed := failed_checks(receipt.checks)):
            if back := self._repair(context, saved, check_problem(failed[0]), saved.net_change):
                return back
            fault = f"`{failed[0].command}` fails on the written change{because(failed[0])}."
            raise Stop(Status.INCOMPLETE, fault)
        return Landed()

    async def offer(self, context: ApprovalContext) -> Settled:
        """Put edits that no agent is at work on to a person."""
        saved = context.state.part(GateState)
        saved.unfinished, saved.repairs = True, context.settings.repairs
        return await self.settle(context)

    def _drop_refused(self, context: ApprovalContext, saved: GateState) -> None:
        """What the user has turned down is not offered again."""
        self._stage(ChangeSet())
        state = context.state
        state.kept = [edits for edits in state.kept if ChangeSet.of(edits).digest != saved.denied]

    def _recount(self, context: ApprovalContext, saved: GateState) -> bool:
        """Hold the receipt to the disk, where a command, a check or the user may have been."""
        if not (saved.written and saved.refresh_from_disk(self.workspace.root)):
            return False
        context.state.receipt.files = list(saved.net_change.stats)
        return True

    async def _land_staged(
        self, context: ApprovalContext, saved: GateState
    ) -> Revise | Denied | None:
        staged = self.workspace.change_set()
        if staged:
            context.frame.proposed = True
        # After a kill the journal knows what was written. The files may have been edited since.
        if saved.writing and (landed := self.journal.landed(staged, context.state.context.run_id)):
            self._record(context, saved, landed)
        if saved.refused_at == context.state.remarks:
            self._stage(saved.without_refused(self.workspace.change_set()))
        touch: Touch = None
        while (changes := self.workspace.change_set()) and changes.digest != saved.denied:
            back: Revise | Denied | None
            if stale := changes.stale(self.workspace.root):
                touch, back = None, self._rebase(context, changes, stale)
            else:
                touch, back = await self._propose(context, saved, changes, touch)
            if back:
                return back
        return Denied() if saved.denied else None

    async def _propose(
        self, context: ApprovalContext, saved: GateState, changes: ChangeSet, touch: Touch
    ) -> tuple[Touch, Revise | Denied | None]:
        """One round. What the user has shaped goes back to them, not to the agent, if it fails."""
        checks = await GateChecks(self.verifier, context).rehearse(changes)
        problem, fault = find_fault(checks, saved.weakening)
        if fault and not touch and (back := self._repair(context, saved, problem, changes)):
            return None, back
        action = write_action(changes, checks, cautions_for(context, saved, changes))
        # Hunks that the user has just picked need no second yes, unless they fail on their own.
        given = ApprovalDecision.approve(action) if touch == "picked" and not fault else None
        decision = await context.authorise(action, given)
        if decision.edited:
            return "edited", self._take_edits(context, changes, decision)
        if not decision.approved:
            # If the user's own version fails a check, report `denied`, not `incomplete`.
            return None, self._denied(context, changes, decision, "" if touch else fault)
        if decision.left_out:
            return "picked", self._leave_out(context, saved, changes, decision)
        await self._write(context, saved, changes)
        return None, None

    def _stage(self, changes: ChangeSet) -> None:
        self.workspace.restage({change.path: change for change in changes.changes})

    def _rebase(
        self, context: ApprovalContext, changes: ChangeSet, stale: Sequence[str]
    ) -> Revise | None:
        problem = f"{', '.join(stale)} changed on disk after the edits were made."
        context.notice(problem)
        rebased = changes.rebased(self.workspace.root)
        self._stage(rebased or ChangeSet())
        if rebased is not None:
            return None
        return send_back("stale", f"{problem} Your edits are dropped: read it and make them again.")

    def _repair(
        self, context: ApprovalContext, saved: GateState, problem: str, changes: ChangeSet
    ) -> Revise | None:
        if saved.repairs >= context.settings.repairs:
            return None
        saved.repairs += 1
        why = f"The change {saved.weakening}" if saved.weakening else "A check failed"
        context.notice(f"{why}. Repair {saved.repairs} of {context.settings.repairs}.")
        return send_back("check", problem, changes)

    def _denied(
        self, context: ApprovalContext, changes: ChangeSet, decision: ApprovalDecision, fault: str
    ) -> Revise | Denied:
        if words := users_words(changes, decision):
            context.state.part(GateState).denied = changes.digest
            context.state.remarks += 1
            return send_back("user", f"The user refused your change: {words}", changes)
        if fault:
            self._stage(ChangeSet())
            raise Stop(Status.INCOMPLETE, fault)
        return Denied()

    def _take_edits(
        self, context: ApprovalContext, changes: ChangeSet, decision: ApprovalDecision
    ) -> Denied | None:
        edited, result = decision.edited, context.frame.result
        mine = ChangeSet.of(
            change.model_copy(update={"after": edited.get(change.path, change.after)})
            for change in changes.changes
        )
        paths = {change.path for change in changes.changes if change not in mine.changes}
        result.edited = sorted({*result.edited, *paths})
        self._stage(mine)
        return None if mine else Denied()

    def _leave_out(
        self,
        context: ApprovalContext,
        saved: GateState,
        changes: ChangeSet,
        decision: ApprovalDecision,
    ) -> Denied | None:
        chosen = changes.without(decision.left_out)
        if not chosen:
            return Denied()
        rest = changes.without(at for at, _ in hunks(changes) if at not in decision.left_out)
        context.frame.result.left_out += saved.refuse(changes, decision.left_out)
        context.frame.result.left_out_diff += brief_diff(rest)
        context.state.keep(rest.changes)
        saved.refused_at = context.state.remarks
        self._stage(chosen)
        return None

    async def _write(self, context: ApprovalContext, saved: GateState, changes: ChangeSet) -> None:
        await GateChecks(self.verifier, context).before_write(changes)
        saved.writing = True
        context.save()
        ids = context.state.context
        try:
            self.journal.apply(
                changes, ids.run_id, ids.session_id, ids.title or context.state.request
            )
        except StaleError:
            saved.writing = False
        else:
            self._record(context, saved, changes)

    def _record(self, context: ApprovalContext, saved: GateState, changes: ChangeSet) -> None:
        receipt = context.state.receipt
        saved.add_written(changes)
        receipt.files = list(saved.net_change.stats)
        receipt.checks = list(saved.rehearsal)
        receipt.partial = bool(saved.refused)
        written = {change.path for change in changes.changes}
        self._stage(ChangeSet.of(c for c in context.state.staged.values() if c.path not in written))
        context.state.blocker = None
        context.frame.result.written += changes.stats
        context.frame.result.diff += brief_diff(changes)
        context.frame.result.checks = list(receipt.checks)
        if failed_checks(receipt.checks):
            saved.repairs = context.settings.repairs  # The user has taken it as it is.
        context.save()
        context.emit(
            ChangesApplied(files=changes.stats, diff=changes.diff, changes=changes.changes)
        )
