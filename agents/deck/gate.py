"""The only road from staged edits to the disk: rehearse, approve, write, check."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agents.core.actions import DIFF, ApprovalDecision, Artifact, Capability, RunAction
from agents.core.approval import ApprovalContext, Denied, Landed, Settled
from agents.core.compaction import clip
from agents.core.events import ChangesApplied
from agents.core.outcome import CheckResult, Revise, Status, Stop
from agents.deck.gate_checks import GateChecks
from agents.deck.gate_state import GateState
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from agents.workspace.journal import Journal, StaleError

FEEDBACK_DIFF_TOKENS = 1_500


@dataclass(frozen=True)
class ChangeGate:
    workspace: Workspace
    journal: Journal
    verifier: Verifier

    async def settle(self, context: ApprovalContext) -> Settled:
        saved, writes = context.state.part(GateState), Capability.WRITE in context.grant
        if writes and (back := await self._land_staged(context, saved)):
            return back
        receipt = context.state.receipt
        if self._recount(context, saved):
            context.notice("Files that this run wrote have been changed since.")
            receipt.checks.clear()
        if receipt.files:
            await GateChecks(self.verifier, context).check_written()
            self._recount(context, saved)
        if writes and context.state.blocker is None and (failed := _failed(receipt.checks)):
            if back := self._repair(context, saved, _problem(failed[0]), saved.net_change):
                return back
            fault = f"`{failed[0].command}` fails on the written change{_because(failed[0])}."
            raise Stop(Status.INCOMPLETE, fault)
        return Landed()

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
        self._stage(saved.without_refused(self.workspace.change_set()))
        picked = False
        while (changes := self.workspace.change_set()) and changes.digest != saved.denied:
            back: Revise | Denied | None
            if stale := changes.stale(self.workspace.root):
                picked, back = False, self._rebase(context, changes, stale)
            else:
                picked, back = await self._propose(context, saved, changes, picked)
            if back:
                return back
        return Denied() if saved.denied else None

    async def _propose(
        self, context: ApprovalContext, saved: GateState, changes: ChangeSet, picked: bool
    ) -> tuple[bool, Revise | Denied | None]:
        """One round. `picked`, given and returned, says that the user chose the staged hunks."""
        checks = await GateChecks(self.verifier, context).rehearse(changes)
        problem, fault = _fault(checks, saved.weakening)
        if fault and not picked and (back := self._repair(context, saved, problem, changes)):
            return False, back
        action = _action(changes, checks, _cautions(context, saved, changes))
        # Hunks that the user has just picked need no second yes, unless they fail on their own.
        given = ApprovalDecision.approve(action) if picked and not fault else None
        decision = await context.authorise(action, given)
        if not decision.approved:
            # If the user's chosen hunks fail a check, report `denied`, not `incomplete`.
            return False, self._denied(saved, changes, decision.reason, "" if picked else fault)
        if decision.left_out:
            return True, self._leave_out(context, saved, changes, decision)
        await self._write(context, saved, changes)
        return False, None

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
        return _send_back(
            "stale", f"{problem} Your edits are dropped: read it and make them again."
        )

    def _repair(
        self, context: ApprovalContext, saved: GateState, problem: str, changes: ChangeSet
    ) -> Revise | None:
        if saved.repairs >= context.settings.repairs:
            return None
        saved.repairs += 1
        context.notice(f"A check failed. Repair {saved.repairs} of {context.settings.repairs}.")
        return _send_back("check", problem, changes)

    def _denied(
        self, saved: GateState, changes: ChangeSet, reason: str, fault: str
    ) -> Revise | Denied:
        if reason.strip():
            saved.denied = changes.digest
            return _send_back("user", f"The user refused your change: {reason}", changes)
        if fault:
            raise Stop(Status.INCOMPLETE, fault)
        return Denied()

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
        context.frame.result.left_out += saved.refuse(changes, decision.left_out)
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
        context.frame.result.checks = list(receipt.checks)
        if _failed(receipt.checks):
            saved.repairs = context.settings.repairs  # The user has taken it as it is.
        context.save()
        context.emit(
            ChangesApplied(files=changes.stats, diff=changes.diff, changes=changes.changes)
        )


def _failed(checks: Sequence[CheckResult]) -> list[CheckResult]:
    return [check for check in checks if check.outcome == "failed"]


def _problem(check: CheckResult) -> str:
    return f"The check `{check.command}` fails with your change{_because(check)}:\n{check.output}"


def _because(check: CheckResult) -> str:
    return f" ({check.reason})" if check.reason else ""


def _fault(checks: Sequence[CheckResult], weakening: str) -> tuple[str, str]:
    """What is wrong with a staged change, for the model and for the user."""
    if weakening:
        advice = "Nobody asked for that. Put the tests back as they were, and fix the code."
        return f"Your change {weakening}. {advice}", f"The proposed change {weakening}."
    for check in _failed(checks):
        return _problem(
            check
        ), f"`{check.command}` fails with the proposed change{_because(check)}."
    return "", ""


def _cautions(context: ApprovalContext, saved: GateState, changes: ChangeSet) -> list[str]:
    """Why only a person may approve the change."""
    cautions = [o.detail for o in context.state.receipt.obligations if o.harms]
    if changes.touches_config:
        cautions.append("This changes ProtoAgent's own settings for the project.")
    if saved.weakening:
        cautions.append(f"This change {saved.weakening}, which you did not ask for.")
    if _failed(saved.rehearsal):
        cautions.append("This change is known to fail a check.")
    return cautions


def _action(changes: ChangeSet, checks: Sequence[CheckResult], cautions: list[str]) -> RunAction:
    count = len(changes.stats)
    return RunAction(
        capability=Capability.WRITE,
        title=f"Change {changes.stats[0].path if count == 1 else f'{count} files'}",
        artifact=Artifact(media_type=DIFF, content=changes.diff),
        digest=changes.digest,
        changes=changes.changes,
        checks=tuple(checks),
        caution=" ".join(cautions),
    )


def _send_back(
    cause: Literal["check", "user", "stale"], problem: str, changes: ChangeSet | None = None
) -> Revise:
    feedback = problem
    if changes:
        feedback += (
            "\n\nYour change so far, which your reads already see:\n"
            f"{clip(changes.diff, FEEDBACK_DIFF_TOKENS)}\nRevise it. The task is unchanged."
        )
    return Revise(cause=cause, problem=problem, feedback=feedback)
