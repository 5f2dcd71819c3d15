"""The only road from staged edits to the disk: rehearse, approve, write, check."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.core.actions import DIFF, ApprovalDecision, Artifact, Capability, RunAction
from agents.core.compaction import clip
from agents.core.events import ChangesApplied
from agents.core.outcome import CheckResult, Status, Stop
from agents.core.protocols import Revise
from agents.core.run import Run
from agents.core.state import Frame
from agents.deck.gate_state import GateState
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from agents.workspace.journal import Journal, StaleError

FEEDBACK_DIFF_TOKENS = 1_500
PROPOSED = "proposed"
"""A note in the frame of an agent whose edits have reached the gate."""
NOT_APPROVED = "The change was not approved."


@dataclass(frozen=True)
class ChangeGate:
    workspace: Workspace
    journal: Journal
    verifier: Verifier

    async def settle(self, run: Run, frame: Frame) -> Revise | None:
        memo, writes = GateState.of(run), Capability.WRITE in run.grant
        if writes and (back := await self._land_staged(run, memo)):
            return back
        receipt = run.state.receipt
        if self._recount(run, memo):
            run.notice("Files that this run wrote have been changed since.")
            receipt.checks.clear()
        if receipt.files and not receipt.checks and self.verifier.checks:
            async with self.verifier.watching(receipt):
                results = await self.verifier.verify(memo.baselines, run.emit)
            self._recount(run, memo)
            receipt.checks = results
            frame.remarks += _good_news(results)
        if writes and run.state.blocker is None and (failed := _failed(receipt.checks)):
            if back := self._repair(run, memo, failed, memo.net_change):
                return back
            raise Stop(Status.INCOMPLETE, f"`{failed[0].command}` fails on the written change.")
        return None

    def _recount(self, run: Run, memo: GateState) -> bool:
        """Hold the receipt to the disk, where a command, a check or the user may have been."""
        if not (memo.written and memo.look_again(self.workspace.root)):
            return False
        run.state.receipt.files = list(memo.net_change.stats)
        memo.keep(run)
        return True

    async def _land_staged(self, run: Run, memo: GateState) -> Revise | None:
        staged = self.workspace.change_set()
        if staged:
            run.frame.notes[PROPOSED] = True
        if memo.writing and staged.landed(self.workspace.root):
            self._record(run, memo, staged)
        self._stage(memo.without_refused(self.workspace.change_set()))
        picked = False
        while (changes := self.workspace.change_set()) and changes.digest != memo.denied:
            if stale := changes.stale(self.workspace.root):
                picked, back = False, self._rebase(run, changes, stale)
            else:
                picked, back = await self._propose(run, memo, changes, picked)
            if back:
                return back
        if memo.denied:
            raise Stop(Status.DENIED, NOT_APPROVED)
        return None

    async def _propose(
        self, run: Run, memo: GateState, changes: ChangeSet, picked: bool
    ) -> tuple[bool, Revise | None]:
        """One round. `picked`, given and returned, says that the user chose the staged hunks."""
        checks = await self._rehearse(run, memo, changes)
        failed = _failed(checks)
        if failed and not picked and (back := self._repair(run, memo, failed, changes)):
            return False, back
        action = _action(changes, checks)
        # Hunks that the user has just picked need no second yes, unless they fail on their own.
        given = ApprovalDecision.approve(action) if picked and not failed else None
        decision = await run.authorise(action, given)
        if not decision.approved:
            # That hunks which the user picked fail on their own is no fault of the model's.
            faults = () if picked else failed
            return False, self._denied(run, memo, changes, decision.reason, faults)
        if decision.left_out:
            self._leave_out(run, memo, changes, decision)
            return True, None
        await self._write(run, memo, changes)
        return False, None

    def _stage(self, changes: ChangeSet) -> None:
        self.workspace.restage({change.path: change for change in changes.changes})

    def _rebase(self, run: Run, changes: ChangeSet, stale: Sequence[str]) -> Revise | None:
        problem = f"{', '.join(stale)} changed on disk after the edits were made."
        run.notice(problem)
        rebased = changes.rebased(self.workspace.root)
        self._stage(rebased or ChangeSet())
        if rebased is not None:
            return None
        return _send_back(run, f"{problem} Your edits are dropped: read it and make them again.")

    async def _rehearse(self, run: Run, memo: GateState, changes: ChangeSet) -> list[CheckResult]:
        if memo.rehearsed != changes.digest:
            results = await self.verifier.rehearse(changes.changes, memo.baselines, run.emit)
            memo.rehearsed, memo.rehearsal = changes.digest, results
            memo.keep(run)
        return memo.rehearsal

    def _repair(
        self, run: Run, memo: GateState, failed: Sequence[CheckResult], changes: ChangeSet
    ) -> Revise | None:
        if memo.repairs >= run.settings.repairs:
            return None
        memo.repairs += 1
        memo.keep(run)
        run.notice(f"A check failed. Repair {memo.repairs} of {run.settings.repairs}.")
        problem = f"The check `{failed[0].command}` fails with your change:\n{failed[0].output}"
        return _send_back(run, problem, changes)

    def _denied(
        self,
        run: Run,
        memo: GateState,
        changes: ChangeSet,
        reason: str,
        failed: Sequence[CheckResult],
    ) -> Revise:
        if reason.strip():
            memo.denied = changes.digest
            memo.keep(run)
            return _send_back(run, f"The user refused your change: {reason}", changes)
        if failed:
            raise Stop(Status.INCOMPLETE, f"`{failed[0].command}` fails with the proposed change.")
        raise Stop(Status.DENIED, NOT_APPROVED)

    def _leave_out(
        self, run: Run, memo: GateState, changes: ChangeSet, decision: ApprovalDecision
    ) -> None:
        chosen = changes.without(decision.left_out)
        if not chosen:
            raise Stop(Status.DENIED, NOT_APPROVED)
        paths = memo.refuse(changes, decision.left_out)
        run.frame.remarks.append(
            f"The user left out changes to {', '.join(paths)}. Do not propose them again."
        )
        memo.keep(run)
        self._stage(chosen)

    async def _write(self, run: Run, memo: GateState, changes: ChangeSet) -> None:
        if not memo.rehearsal and not memo.written:
            await self.verifier.take_baselines(memo.baselines, run.emit)
        memo.writing = True
        memo.keep(run)
        run.save()
        context = run.state.context
        title = context.metadata.get("title", run.state.request)
        try:
            self.journal.apply(changes, context.run_id, context.session_id, title)
        except StaleError:
            memo.writing = False
            memo.keep(run)
        else:
            self._record(run, memo, changes)

    def _record(self, run: Run, memo: GateState, changes: ChangeSet) -> None:
        receipt = run.state.receipt
        memo.add_written(changes)
        receipt.files = list(memo.net_change.stats)
        receipt.checks = list(memo.rehearsal)
        receipt.partial = bool(memo.refused)
        run.state.staged.clear()
        run.state.blocker = None
        written = ", ".join(f"{s.path} ({s.kind}, +{s.added} -{s.removed})" for s in changes.stats)
        run.frame.remarks.append(f"Receipt: approved and written: {written}.")
        run.frame.remarks += _good_news(receipt.checks)
        if _failed(receipt.checks):
            memo.repairs = run.settings.repairs  # The user has taken it as it is.
        memo.keep(run)
        run.save()
        run.emit(ChangesApplied(files=changes.stats, diff=changes.diff))


def _failed(checks: Sequence[CheckResult]) -> list[CheckResult]:
    return [check for check in checks if check.outcome == "failed"]


def _good_news(checks: Sequence[CheckResult]) -> list[str]:
    if not checks or _failed(checks):
        return []
    if all(check.outcome == "passed" for check in checks):
        return ["The checks passed."]
    return ["The checks still fail, but only as they did before the change."]


def _action(changes: ChangeSet, checks: Sequence[CheckResult]) -> RunAction:
    cautions = []
    if changes.touches_config:
        cautions.append("This changes ProtoAgent's own settings for the project.")
    if _failed(checks):
        cautions.append("This change is known to fail a check.")
    count = len(changes.stats)
    return RunAction(
        capability=Capability.WRITE,
        title=f"Change {changes.stats[0].path if count == 1 else f'{count} files'}",
        artifact=Artifact(media_type=DIFF, content=changes.diff),
        digest=changes.digest,
        checks=tuple(checks),
        caution=" ".join(cautions),
    )


def _send_back(run: Run, problem: str, changes: ChangeSet | None = None) -> Revise:
    run.frame.notes["feedback"] = problem
    if not changes:
        return Revise(problem)
    return Revise(
        f"{problem}\n\nYour change so far, which your reads already see:\n"
        f"{clip(changes.diff, FEEDBACK_DIFF_TOKENS)}\nRevise it. The task is unchanged."
    )
