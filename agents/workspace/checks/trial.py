"""What came of trying a candidate change in the sandbox."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from agents.core.compaction import clip
from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.workspace.checks.check import Check, CheckGoal
from agents.workspace.checks.doubts import SandboxDoubts
from agents.workspace.checks.results import CheckRun, Selection
from agents.workspace.checks.runner import CheckRunner
from agents.workspace.checks.verdict import broken_tests, fixed_tests, judge

FEEDBACK_TOKENS = 200
SLOWDOWN, GRACE_SECONDS = 5, 20
"""A candidate that takes this much longer than the unchanged project is taken to hang."""


@frozen
class Trial:
    outcome: Literal["passed", "failed", "unknown"]
    """`unknown`: there is no sandbox or check, no test ran, or the sandbox may be the cause."""
    feedback: str = ""
    """The first failure's own message, for another try."""
    fixed: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    still_failing: tuple[str, ...] = ()
    run: CheckRun | None = None


async def try_candidate(
    runner: CheckRunner,
    check: Check,
    changes: Sequence[FileChange],
    wanted: Sequence[str] | None,
    seconds: float | None,
) -> Trial:
    """`wanted`: the tests to mend, which run first; None if the check need only get no worse."""
    before = await runner.baseline(check.command, (), seconds)
    if before.code is None and not wanted:
        return Trial("unknown")
    bound = min(before.seconds * SLOWDOWN + GRACE_SECONDS, seconds or float("inf"))
    goal = CheckGoal(fixes_tests=wanted is not None, changes_tests=True)
    wanted, after = wanted or (), None
    if wanted and before.having("passed"):
        after = await runner.in_sandbox(check.command, changes, bound, Selection(tuple(wanted)))
    # One that mends some of the tests may be worth keeping, so the rest run for it too.
    if after is None or after.is_green or not after.tests or fixed_tests(before, after):
        after = await runner.in_sandbox(check.command, changes, bound)
    if before.recalled and not after.is_green:
        before = await runner.in_sandbox(check.command, (), seconds)
    fixed, broken = fixed_tests(before, after), broken_tests(before, after, goal)
    left = [test for test in wanted if test not in fixed]
    judged = judge(replace(check, strict=False), before, after, goal)
    trial = Trial("passed", "", tuple(fixed), tuple(broken), tuple(left), after)
    if judged.outcome != "failed" and not left:
        return replace(trial, outcome="unknown") if judged.outcome == "not_tested" else trial
    failing = [test for test in (*broken, *left) if test in after.failures]
    doubts = SandboxDoubts(runner.sources(changes), changes, before, after)
    # A failure that is just as it was shows that the candidate did not help, whatever its cause.
    changed = [t for t in failing if t in broken or _differs(t, before, after)]
    in_doubt = await asyncio.to_thread(doubts.about, failing) if changed == failing else ""
    feedback = failure_text(after, failing[0] if failing else "")
    return replace(trial, outcome="unknown" if in_doubt else "failed", feedback=feedback)


def _differs(test: str, before: CheckRun, after: CheckRun) -> bool:
    old = before.failures.get(test)
    return old is None or old.signature != after.failures[test].signature


def failure_text(run: CheckRun, test: str = "", tokens: int = FEEDBACK_TOKENS) -> str:
    """A test's message; for want of one, the end of the output."""
    failure = run.failures.get(test)
    if failure and failure.message:
        return clip(f"{test.removeprefix('::')} fails:\n{failure.message}", tokens)
    if run.unfinished:
        return f"{run.unfinished} does not finish."
    return clip("\n".join(run.report.splitlines()[-30:]), tokens)
