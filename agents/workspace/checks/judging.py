"""Holds one change to the checks: in the sandbox before approval, on the project after it."""

import asyncio
from collections.abc import Sequence
from dataclasses import field

from agents.core.compaction import clip
from agents.core.events import Listener, Progress
from agents.core.outcome import CheckResult, FileChange, OutcomeCounts
from agents.frozen import frozen
from agents.workspace.checks import prose
from agents.workspace.checks.check import Check, CheckGoal
from agents.workspace.checks.detection import nearest_tests
from agents.workspace.checks.doubts import NOT_INSTALLED, SandboxDoubts, lacks_dependency
from agents.workspace.checks.results import CheckRun, Selection
from agents.workspace.checks.runner import ALL_TESTS
from agents.workspace.checks.sources import is_test
from agents.workspace.checks.verdict import Judgement, judge, listed
from agents.workspace.checks.verifier import Verifier, shown_by
from agents.workspace.checks.weakening import altered_tests, retired_tests, weakened_files
from agents.workspace.commands import Ending
from context_loom.parsing.languages import GRAMMARS, language_of

OUTPUT_TOKENS = 1_000
QUICK_SECONDS = 10
"""If a detected check's baseline keeps a change waiting this long, the nearest tests go first."""
Baselines = dict[str, CheckRun]
"""How each check fared outside the sandbox, before the run's first write."""


@frozen
class ChangeJudge:
    verifier: Verifier
    emit: Listener
    goal: CheckGoal = field(default_factory=CheckGoal)
    baselines: Baselines = field(default_factory=dict)
    staged: Sequence[FileChange] = ()
    written: Sequence[FileChange] = ()
    """What the run has written already. It is judged together with what is staged."""

    async def checks(self) -> list[Check]:
        checks = await self.verifier.checks_for([*self.written, *self.staged])
        shown = await self.verifier.reproduction(self.goal, self._undo)
        is_new = shown and all(check.command != shown.command for check in checks)
        return [shown, *checks] if shown and is_new else checks

    async def rehearse(self, check: Check) -> CheckResult:
        """Where the sandbox cannot stand in, the result is `deferred`."""
        self.emit(Progress(phase="checking", detail=f"{check.command} (rehearsal)"))
        if not check.detected or check.reproduces:
            return await self._rehearse(check, ALL_TESTS)
        slow, nearest = self.verifier.too_slow, None
        baseline = asyncio.create_task(self._fits_its_time(check))
        try:
            await asyncio.wait([baseline], timeout=QUICK_SECONDS)
            if not baseline.done() or check.command in slow:
                nearest = await self._rehearse_nearest(check)
            if (nearest and nearest.outcome == "failed") or not await baseline:
                nearest = nearest or await self._rehearse_nearest(check)
                late = f"it takes over {self.verifier.detected_seconds:.0f} s"
                return nearest or CheckResult(
                    command=check.command, outcome="not_tested", reason=late, rehearsed=True
                )
        finally:
            baseline.cancel()
        return await self._rehearse(check, ALL_TESTS)

    async def take_baseline(self, check: Check) -> CheckRun | None:
        """Outside the sandbox, so only for the user's checks, and only before the first write."""
        if check.command not in self.baselines and not (check.detected or self.written):
            self.emit(Progress(phase="checking", detail=f"{check.command} (before the change)"))
            run = await self.verifier.runner.on_project(check.command, self.verifier.seconds)
            self.baselines[check.command] = run.model_copy(
                update={"output": clip(run.output, 20_000)}
            )
        return self.baselines.get(check.command)

    def needs_baseline(self, check: Check) -> bool:
        """One that must pass needs it only to see which tests were there."""
        paths = [change.path for change in self.staged]
        only_code = all(language_of(path) in GRAMMARS and not is_test(path) for path in paths)
        return not check.strict or not only_code or self.goal.fixes_tests

    async def verify(self, check: Check) -> CheckResult:
        """Run the check on the project as it is."""
        self.emit(Progress(phase="checking", detail=check.command))
        before = self.baselines.get(check.command)
        if before is None and self.written and await self.verifier.can_rehearse():
            before = await self._in_sandbox(check, self._undo)
        after = await self.verifier.runner.on_project(
            check.command, self.verifier.seconds, output=shown_by(self.emit)
        )
        judged = self._judge(check, before, after)
        if judged.outcome == "failed" and lacks_dependency(after.output, self.written):
            return _result(check, Judgement("not_tested", NOT_INSTALLED), after, required=True)
        return _result(check, judged, after, required=check.strict)

    async def weakening(self, checks: Sequence[Check]) -> str:
        """What the staged change does to tests that the request did not ask for, if anything."""
        touched = [c for c in self.staged if is_test(c.path) or c.path.endswith(".rs")]
        if self.goal.changes_tests or not touched:
            return ""
        for check in checks:
            if altered := await self._passing_by_alteration(check):
                return f"alters the failing test {listed(altered)} in place of fixing the code"
        files = await asyncio.to_thread(weakened_files, self.staged)
        return f"removes, skips or loosens tests in {listed(files)}" if files else ""

    async def _passing_by_alteration(self, check: Check) -> list[str]:
        if not await self.verifier.can_rehearse():
            before = await self.take_baseline(check)
            failing = before.failing if before and (self.goal.fixes_tests or check.strict) else []
            return altered_tests(failing, self.staged)
        if check.command in self.verifier.too_slow:
            return []
        before = await self._baseline(check)
        if before.is_green:
            return []
        after = await self._in_sandbox(check, self.staged)
        mended = [test for test in before.failing if test not in after.failures]
        if not mended and not after.is_green:
            # They may fail only for want of what the sandbox lacks, and pass after approval.
            return altered_tests(before.failing, self.staged) if self.goal.fixes_tests else []
        # The tests as they were, on the code as it would be.
        code = [change for change in self.staged if not is_test(change.path)]
        old_tests = await self._in_sandbox(check, code)
        if not before.failures:
            edited = [c.path for c in self.staged if c.before and is_test(c.path)]
            return [] if old_tests.is_green else edited
        return [test for test in mended if test in old_tests.failures] or altered_tests(
            mended, code
        )

    @property
    def _undo(self) -> list[FileChange]:
        return [FileChange(path=c.path, before=c.after, after=c.before) for c in self.written]

    async def _in_sandbox(self, check: Check, changes: Sequence[FileChange]) -> CheckRun:
        seconds = self.verifier.seconds_for(check)
        return await self.verifier.runner.in_sandbox(check.command, changes, seconds)

    async def _baseline(self, check: Check, selection: Selection = ALL_TESTS) -> CheckRun:
        seconds = self.verifier.seconds_for(check)
        return await self.verifier.runner.baseline(check.command, self._undo, seconds, selection)

    async def _fits_its_time(self, check: Check) -> bool:
        if check.command not in self.verifier.too_slow:
            run = await self._baseline(check)
            # A test that hangs may be the very thing to fix.
            if run.ending is Ending.TIME_LIMIT and not self.goal.fixes_tests:
                self.verifier.too_slow.add(check.command)
        return check.command not in self.verifier.too_slow

    async def _rehearse_nearest(self, check: Check) -> CheckResult | None:
        sources = self.verifier.runner.sources(self.staged)
        changed = [change.path for change in (*self.written, *self.staged)]
        if not (files := await asyncio.to_thread(nearest_tests, sources, changed)):
            return None
        nearest = Selection(files=files)
        if (await self._baseline(check, nearest)).ending is Ending.TIME_LIMIT:
            return None
        result = await self._rehearse(check, nearest)
        reason = result.reason or "only the tests nearest to the change ran"
        return result.model_copy(update={"reason": reason})

    async def _rehearse(self, check: Check, selection: Selection) -> CheckResult:
        runner, seconds = self.verifier.runner, self.verifier.seconds_for(check)
        before = await self._baseline(check, selection)
        after = await runner.in_sandbox(
            check.command, self.staged, seconds, selection, shown_by(self.emit)
        )
        if before.recalled and self._judge(check, before, after).outcome != "passed":
            before = await runner.in_sandbox(check.command, self._undo, seconds, selection)
        judged = self._judge(check, before, after)
        if doubt := await self._doubt(check, before, after, judged):
            required = check.strict or (self.goal.fixes_tests and judged.outcome == "failed")
            unsettled = Judgement("not_tested", doubt)
            return _result(check, unsettled, after, required, rehearsed=True, deferred=True)
        return _result(check, judged, after, check.strict, rehearsed=True)

    def _judge(self, check: Check, before: CheckRun | None, after: CheckRun) -> Judgement:
        changes = [*self.written, *self.staged]
        retired = retired_tests(before, after, changes) if before else set()
        return judge(check, before, after, self.goal, retired)

    async def _doubt(
        self, check: Check, before: CheckRun, after: CheckRun, judged: Judgement
    ) -> str:
        """Why the sandbox's result settles nothing; else nothing."""
        skipped = (
            len(after.having("skipped")) if after.has_runner else prose.count_of("skipped", after)
        )
        if skipped and judged.outcome != "failed":
            return f"the sandbox skipped {skipped} of its tests"
        if judged.outcome == "passed" or (judged.outcome == "failed" and after.is_green):
            return ""
        if judged.outcome == "not_tested" and not check.detected:
            return judged.reason
        # A test that fails in the sandbox just as it does outside, before and after, is no doubt.
        tests, outside = list(judged.tests), None
        if all(test in before.failures for test in tests) and not before.is_green:
            outside = await self.take_baseline(check)
        if outside and not _fails_alike(outside, before, tests):
            return "it fails in another way outside the sandbox"
        if (outside or check.reproduces) and _fails_alike(before, after, tests):
            return ""
        changes = [*self.written, *self.staged]
        doubts = SandboxDoubts(self.verifier.runner.sources(changes), changes, before, after)
        return await asyncio.to_thread(doubts.about, tests)


def _fails_alike(one: CheckRun, other: CheckRun, tests: Sequence[str]) -> bool:
    if not tests:
        return prose.is_no_worse(one, other) and prose.is_no_worse(other, one)
    return all(
        test in one.failures and one.failures[test].signature == other.failures[test].signature
        for test in tests
    )


def _result(
    check: Check,
    judged: Judgement,
    run: CheckRun,
    required: bool,
    rehearsed: bool = False,
    deferred: bool = False,
) -> CheckResult:
    counts = OutcomeCounts(
        passed=len(run.having("passed")),
        failed=len(run.failing),
        skipped=len(run.having("skipped", "expected")),
    )
    return CheckResult(
        command=check.command,
        outcome=judged.outcome,
        output=clip(run.report, OUTPUT_TOKENS),
        seconds=run.seconds,
        rehearsed=rehearsed,
        reason=judged.reason,
        tests=counts if run.tests else None,
        required=required,
        deferred=deferred,
    )
