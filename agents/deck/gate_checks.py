"""When the gate runs which check, and which results it may keep."""

from agents.core.actions import Artifact, Capability, RunAction
from agents.core.approval import ApprovalContext
from agents.core.events import CheckFinished
from agents.core.outcome import CheckResult
from agents.core.state import RunState
from agents.deck.gate_state import GateState
from agents.deck.request import ContractState
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Check, CheckGoal, Verifier, is_test
from agents.workspace.checks.judging import ChangeJudge
from agents.workspace.commands import plain_argv


def check_goal(state: RunState) -> CheckGoal:
    reading = state.part(ContractState).reading
    # Whatever the language, a change to the code alone can only be meant to make the tests pass.
    paths = [*state.staged, *state.part(GateState).written]
    mends = reading.only_about_tests and bool(paths) and not any(map(is_test, paths))
    return CheckGoal(state.request, reading.fixes_tests or mends, reading.changes_tests)


@frozen
class GateChecks:
    verifier: Verifier
    context: ApprovalContext

    @property
    def _saved(self) -> GateState:
        return self.context.state.part(GateState)

    async def rehearse(self, changes: ChangeSet) -> list[CheckResult]:
        """Also sets `weakening`. There are no results where there is no sandbox."""
        saved, judge = self._saved, self._judge(changes)
        checks = await judge.checks()
        seen = await self._digest(checks, changes)
        if (saved.rehearsed, saved.files_seen) != (changes.digest, seen):
            results = []
            for check in checks if await self.verifier.can_rehearse() else ():
                results.append(self._finished(await judge.rehearse(check)))
            saved.weakening = await judge.weakening(checks)
            saved.rehearsed, saved.rehearsal, saved.files_seen = changes.digest, results, seen
        return saved.rehearsal

    async def before_write(self, changes: ChangeSet) -> None:
        """Drop a rehearsal that is out of date, and take the baselines of what has yet to run."""
        saved, judge = self._saved, self._judge(changes)
        checks = await judge.checks()
        if saved.rehearsal and saved.files_seen != await self._digest(checks, changes):
            self.context.notice("The project has changed since the rehearsal. It no longer counts.")
            saved.rehearsal = []
            if not saved.written:
                saved.baselines.clear()
        settled = {result.command for result in saved.rehearsal if not result.deferred}
        for check in checks:
            if check.command not in settled and judge.needs_baseline(check):
                await judge.take_baseline(check)

    async def check_written(self) -> None:
        """Give the receipt a result for each check that holds for the project as it is now."""
        saved, judge, receipt = self._saved, self._judge(ChangeSet()), self.context.state.receipt
        checks = await judge.checks()
        is_current = saved.files_seen == await self._digest(checks, ChangeSet())
        known = {result.command: result for result in receipt.checks if is_current}
        results = [await self._settle(judge, check, known.get(check.command)) for check in checks]
        if results != list(known.values()):
            saved.files_seen = await self._digest(checks, ChangeSet())
            self.context.frame.result.checks = results
        receipt.checks = list(results)

    async def _settle(
        self, judge: ChangeJudge, check: Check, result: CheckResult | None
    ) -> CheckResult:
        if result is None and check.detected:
            result = self._finished(await judge.rehearse(check))
        if result and not result.deferred:
            return result
        if result and check.detected and not await self._may_leave_sandbox(result):
            return result.model_copy(update={"deferred": False})
        async with self.verifier.watching(check.command, self.context.state):
            return self._finished(await judge.verify(check))

    async def _may_leave_sandbox(self, result: CheckResult) -> bool:
        action = RunAction(
            capability=Capability.RUN,
            title=f"Run the check outside the sandbox, since {result.reason}",
            artifact=Artifact(media_type="text/x-shellscript", content=result.command),
            argv=plain_argv(result.command),
        )
        return (await self.context.authorise(action)).approved

    def _judge(self, staged: ChangeSet) -> ChangeJudge:
        saved, context = self._saved, self.context
        goal, written = check_goal(context.state), saved.net_change.changes
        return ChangeJudge(
            self.verifier, context.emit, goal, saved.baselines, staged.changes, written
        )

    async def _digest(self, checks: list[Check], changes: ChangeSet) -> str:
        return await self.verifier.runner.digest(changes.changes) if checks else ""

    def _finished(self, result: CheckResult) -> CheckResult:
        self.context.emit(CheckFinished(check=result))
        return result
