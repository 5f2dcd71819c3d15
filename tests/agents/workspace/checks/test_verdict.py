import pytest

from agents.workspace.checks import Check, CheckGoal, CheckRun
from agents.workspace.checks.results import Failure
from agents.workspace.checks.verdict import judge
from agents.workspace.commands import KEPT_CHARACTERS, Ending


def printed(output, code=1, **more):
    return CheckRun(code=code, output=output, seconds=1, **more)


def reported(error="AssertionError", **tests):
    failures = {test: Failure(text=error) for test in tests if tests[test] == "failed"}
    return printed("", int(bool(failures)), has_runner=True, tests=tests, failures=failures)


def outcome(before, after, **goal):
    return judge(Check("test"), before, after, CheckGoal(**goal)).outcome


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_a.py::test_{} - assert 1 == 2",
        "FAIL: test_{} (tests.A)",
        "--- FAIL: Test_{} (0.00s)",
        "not ok 3 - {}",
        "  ✕ adds {} (3 ms)",
        "a.py:12: error: {} is not defined",
    ],
)
def test_an_unknown_runners_new_failures_are_told_from_old_ones(line):
    def failing(*names, seconds):
        return printed("\n".join([*map(line.format, names), f"4 passed in {seconds} s"]))

    before = failing("old", "older", seconds=1.5)
    assert outcome(before, failing("old", seconds=2.25)) == "failed_before"
    assert outcome(before, failing("old", "new", seconds=1.5)) == "failed"


def test_much_blank_output_is_read_without_a_stall():
    padded = printed("\n" * KEPT_CHARACTERS + f"FAIL a{' ' * KEPT_CHARACTERS}b")
    assert outcome(printed("FAIL a b"), padded) == "not_tested"


@pytest.mark.parametrize(
    ("output", "wanted"),
    [
        ("0 passing (1ms)", "not_tested"),
        ("Tests run: 0, Failures: 0", "not_tested"),
        ("3 skipped in 0.1s", "not_tested"),
        ("12 examples, 0 failures", "passed"),
        ("All checks passed!", "passed"),
        ("", "passed"),
    ],
)
def test_an_unknown_runner_that_ran_no_test_has_not_passed(output, wanted):
    assert outcome(None, printed(output, 0)) == wanted


def test_a_check_that_runs_out_of_time_is_no_old_failure():
    late = printed("", None, ending=Ending.TIME_LIMIT)
    assert outcome(late, late) == "failed"


def test_an_old_failure_that_becomes_a_crash_is_worse():
    before = reported(a="failed", b="passed")
    assert outcome(before, reported("NameError: x", a="failed", b="passed")) == "failed"


@pytest.mark.parametrize("now", [{}, {"b": "skipped"}, {"b": "expected"}])
def test_a_test_that_no_longer_runs_is_no_pass_unless_that_was_asked(now):
    before, after = reported(a="passed", b="passed"), reported(a="passed", **now)
    assert outcome(before, after) == "failed"
    assert outcome(before, after, changes_tests=True) == "passed"


def test_a_failing_test_cannot_be_swapped_for_another():
    assert outcome(reported(a="failed"), reported(b="passed")) == "failed"
    assert outcome(reported(a="passed"), reported(b="passed")) == "passed"


def traceback_of(line, error):
    frames = '  File "a.py", line 9, in main\n    raise_all()\n  File "a.py", line 2, in f\n'
    return printed(f"Traceback (most recent call last):\n{frames}    {line}\n{error}\n")


@pytest.mark.parametrize(
    ("after", "wanted"),
    [
        (printed("3", 0), "passed"),
        (printed("error: the name is empty", 2), "not_tested"),
        (traceback_of("raise ValueError('no name')", "ValueError: no name"), "not_tested"),
        (printed("/a.js:2\n  throw new Error('x');\n  ^\n\nError: x\n"), "not_tested"),
        (traceback_of("return f'{g():.0%}'", "TypeError: unsupported format"), "failed"),
        (traceback_of("raise Empty()", "NameError: name 'Empty' is not defined"), "failed"),
        (traceback_of("return names[key]", "KeyError: 0"), "failed"),
        (traceback_of("return name[0]", "IndexError: string index out of range"), "failed"),
        (printed("/a.js:2\n  a.b.c;\n      ^\n\nTypeError: Cannot read 'c'\n"), "failed"),
        (printed("panic: runtime error: index out of range [0]\n", 2), "failed"),
    ],
)
def test_a_crash_may_give_way_to_a_deliberate_error_but_not_to_another_crash(after, wanted):
    before = traceback_of("return parts[0]", "IndexError: list index out of range")
    assert judge(Check("run", reproduces=True), before, after, CheckGoal()).outcome == wanted
