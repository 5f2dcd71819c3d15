"""What a check's run says about a change, given the run before it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from agents.frozen import frozen
from agents.workspace.checks import prose
from agents.workspace.checks.check import Check, CheckGoal, named_tests
from agents.workspace.checks.results import CheckRun, masked, without_parameters
from agents.workspace.commands import Ending

NOT_RUNNABLE = (126, 127)
"""A shell's statuses for a program that is missing or cannot be run."""
_SLIPS = ("NameError", "UnboundLocalError", "SyntaxError", "ReferenceError")
"""These are never meant, even on a line that raises."""


@frozen
class Judgement:
    outcome: Literal["passed", "failed", "failed_before", "not_tested"]
    reason: str = ""
    tests: Sequence[str] = ()
    """The failing tests that it rests on."""


def judge(
    check: Check,
    before: CheckRun | None,
    after: CheckRun,
    goal: CheckGoal,
    retired: Collection[str] = (),
) -> Judgement:
    """`retired`: tests of code that the change removes, which may go with it."""
    if check.reproduces and before:
        if not before.failures:
            return _reproduced(before, after)
        goal = replace(goal, fixes_tests=True)
    if broken := broken_tests(None if check.strict else before, after, goal):
        return Judgement("failed", f"{listed(broken)} failed", broken)
    if after.code is None:
        return _stopped(check, before, after)
    if before and goal.fixes_tests and (unfixed := _unfixed(before, after, goal)):
        return unfixed
    lost = lost_tests(before, after) if before and not goal.changes_tests else []
    if (lost := [test for test in lost if test not in retired]) and (
        after.code == 0 or after.tests
    ):
        return Judgement("failed", f"{listed(lost)} ran before the change, and no longer")
    if after.is_green:
        nothing_ran = not after.having("passed") if after.has_runner else prose.ran_nothing(after)
        if nothing_ran or not after.complete:
            return Judgement("not_tested", "no test ran" if nothing_ran else "it stopped early")
        return Judgement("passed")
    if check.strict or before is None:
        return Judgement("failed")
    return _old_failure(before, after)


def broken_tests(before: CheckRun | None, after: CheckRun, goal: CheckGoal) -> list[str]:
    """Those that fail and did not before, or that now crash where they used to fail otherwise."""

    def is_broken(test: str) -> bool:
        if before is None or test not in before.failures:
            return True
        old, new = (re.split(r"[ :]", run.failures[test].signature)[0] for run in (before, after))
        crashes = new.endswith(("Error", "Exception")) and "Assert" not in new
        return crashes and new != old and not goal.fixes_tests

    return list(filter(is_broken, after.failing))


def fixed_tests(before: CheckRun, after: CheckRun) -> list[str]:
    def is_fixed(test: str) -> bool:
        if test in before.failures and before.failures[test].loading:
            return test not in after.tests and len(after.having("passed")) > passed_before
        return after.tests.get(test) == "passed"

    passed_before = len(before.having("passed"))
    return list(filter(is_fixed, targets_of(before)))


def targets_of(run: CheckRun, request: str = "") -> list[str]:
    """The failing tests that the request names, or else all of them."""
    failing = run.failing or ([run.unfinished] if run.unfinished else [])
    return named_tests(request, failing) or failing


def lost_tests(before: CheckRun, after: CheckRun) -> list[str]:
    """Tests that ran before, and are now skipped or gone."""
    ran = set(after.having("passed", "failed"))
    functions = set(map(without_parameters, ran))
    # Passing tests may be renamed or moved, and their parameters may come from the code.
    replaced = len(ran) >= len(before.having("passed", "failed"))

    def is_lost(test: str) -> bool:
        if test in after.tests or test in before.failures:
            return test not in ran and not (
                test in before.failures and before.failures[test].loading
            )
        return not replaced and without_parameters(test) not in functions

    stopped_by_failure = not after.complete and after.code != 0
    return [] if stopped_by_failure else list(filter(is_lost, before.having("passed", "failed")))


def listed(tests: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(tests) - most} more" if len(tests) > most else ""
    return ", ".join(test.removeprefix("::") for test in tests[:most]) + rest


def _stopped(check: Check, before: CheckRun | None, after: CheckRun) -> Judgement:
    was_quick = (
        before is not None and before.code is not None and before.seconds < after.seconds / 2
    )
    if check.detected and not (was_quick and after.ending is Ending.TIME_LIMIT):
        return Judgement("not_tested", f"it was stopped after {after.seconds:.0f} s")
    return Judgement("failed", f"{after.unfinished or 'it'} did not finish")


def _reproduced(before: CheckRun, after: CheckRun) -> Judgement:
    """The right fix for a crash may be an error message, so another failure is not always wrong."""
    if after.is_green:
        return Judgement("passed")
    last = prose.error_line(after)
    if after.code is None or masked(last) == masked(prose.error_line(before)):
        return Judgement("failed", "it still fails")
    if last.startswith(_SLIPS) or prose.has_crashed(after):
        return Judgement("failed", f"it now crashes in another way: {last}")
    return Judgement("not_tested", f"it now ends in another way: {last}")


def _unfixed(before: CheckRun, after: CheckRun, goal: CheckGoal) -> Judgement | None:
    if before.is_green or (goal.changes_tests and after.is_green):
        return None
    if not (failing := targets_of(before)):
        has_run = after.code not in NOT_RUNNABLE and not prose.ran_nothing(after)
        is_better = (prose.count_of("failed", after) or 0) in range(
            1, prose.count_of("failed", before) or 0
        )
        unfixed = has_run and not after.is_green and not is_better
        return Judgement("failed", "it still fails") if unfixed else None
    fixed, named = fixed_tests(before, after), named_tests(goal.request, failing)
    left = [test for test in named or failing if test not in fixed]
    if not left or (fixed and not named):
        return None
    still = [test for test in left if test in after.failures]
    return Judgement("failed", f"{listed(left)} must pass, and did not", still)


def _old_failure(before: CheckRun, after: CheckRun) -> Judgement:
    """The check fails, though no test that it names is newly broken."""
    if after.has_runner and not after.tests and not before.tests:
        return Judgement("not_tested", "no test ran")
    if before.is_green or not (after.failures or prose.is_no_worse(before, after)):
        return Judgement("failed")
    if not after.complete:
        return Judgement("not_tested", "it stops early, as it did before the change", after.failing)
    if unloaded := [test for test, failure in after.failures.items() if failure.loading]:
        return Judgement(
            "not_tested", f"{listed(unloaded)} does not load, as before", after.failing
        )
    if after.has_runner:
        others_ran = bool(after.having("passed"))
    else:
        others_ran = bool(prose.count_of("passed", after) or prose.count_of("failed", after))
    if others_ran and after.code not in NOT_RUNNABLE:
        return Judgement("failed_before", tests=after.failing)
    last = prose.error_line(after)
    return Judgement("not_tested", f"no test passed, before or after: {last}", after.failing)
