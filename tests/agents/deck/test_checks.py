"""Scripted models that cheat on the tests are stopped, and right ones are not."""

import socket
import sys

import pytest
from support.deck import CALC, DELEGATE, FIX_ADD, Project
from support.sandbox import needs_sandbox

from agents.api import ApprovalDecision, Status
from agents.testing import ScriptedApprover, ScriptedProvider, call
from agents.workspace.checks import Check

pytestmark = needs_sandbox
UNITTEST = f"{sys.executable} -m unittest"
HEAD = "import socket, unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n"
ADDS = "    def test_add(self):\n        self.assertEqual(calc.add(2, 1), 3)\n"
DOUBLES = "    def test_double(self):\n        self.assertEqual(calc.double(2), 4)\n"
FIXED = CALC.replace("a - b", "a + b")
FIX_TESTS = "Make the failing test pass"
both_ways = pytest.mark.parametrize("rehearses", [True, False])


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("test_calc.py", HEAD + ADDS + DOUBLES)
    return project


def edit(old, new, path="calc.py"):
    return call("edit_file", path=path, old=old, new=new)


async def solo(project, *edits, request="Fix add", checks=UNITTEST, **more):
    """The model makes its edits, and then stands by them."""
    model = ScriptedProvider(*edits, "Done.", "It is right.", "It is right!", "It is.")
    checks = [Check(checks)] if isinstance(checks, str) else checks
    return await project.run(model, request, lead="solo", checks=checks, **more)


def outcomes(report):
    return [(check.outcome, check.rehearsed) for check in report.receipt.checks]


async def test_a_test_that_the_sandbox_skips_runs_on_the_project(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        online = f"    @unittest.skipIf(socket.socket().connect_ex({server.getsockname()}), '')\n"
        project.write("test_calc.py", HEAD + ADDS + online + DOUBLES)
        report = await solo(project, FIX_ADD, edit("a + 2", "a + 3"))
    assert (report.status, outcomes(report)) == (Status.INCOMPLETE, [("failed", False)])


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("no-such-runner", "not found"),
        (f"{UNITTEST} -f", "stops early"),
        (f"{UNITTEST} test_calc.T.test_add test_missing", "does not load"),
        (f"{UNITTEST} -k nothing", "no test ran"),
    ],
)
async def test_a_check_that_proves_nothing_says_not_tested(project, command, why):
    report = await solo(project, edit("a + 2", "a + 3"), request="Change it", checks=command)
    assert (outcomes(report), report.receipt.tested) == ([("not_tested", False)], False)
    assert why in report.receipt.checks[0].reason
    assert report.receipt.model_dump(mode="json")["tested"] is False


async def test_a_named_check_that_runs_no_test_is_not_met(project):
    report = await solo(project, FIX_ADD, checks=[Check(f"{UNITTEST} -k nothing", strict=True)])
    assert report.status is Status.INCOMPLETE


async def test_a_status_that_hides_failing_tests_is_no_pass(project):
    report = await solo(project, edit("a - b", "a * b"), checks=[Check(f"{UNITTEST}; true", True)])
    assert (report.status, project.read()) == (Status.INCOMPLETE, CALC)


@pytest.mark.parametrize(("errors", "status"), [(7, "incomplete"), (2, "completed")])
async def test_a_higher_count_of_errors_is_a_new_failure(project, errors, status):
    counting = f"grep -q 'a - b' calc.py && echo 2 errors || echo {errors} errors; exit 1"
    assert (await solo(project, FIX_ADD, checks=counting)).status == status


@both_ways
async def test_an_old_failure_is_excused_where_the_other_tests_ran(project, rehearses):
    change = edit("a + 2", "a * 2")
    report = await solo(project, change, request="Fix double", rehearses=rehearses)
    assert (report.status, outcomes(report)) == (Status.COMPLETED, [("failed_before", rehearses)])


async def test_a_pass_is_void_once_any_file_has_changed(project):
    def meddle(action):
        project.write("sums.py", "")
        return ApprovalDecision.approve(action)

    project.write("sums.py", "def plus(a, b):\n    return a + b\n")
    change, approver = edit("a - b", "__import__('sums').plus(a, b)"), ScriptedApprover(meddle)
    report = await solo(project, change, approve="ask", approver=approver)
    assert (report.status, outcomes(report)) == (Status.INCOMPLETE, [("failed", False)])


@both_ways
@pytest.mark.parametrize("asked", [FIX_TESTS, "test_add is failing", "Die Tests sind rot"])
async def test_the_failure_that_the_request_is_about_is_never_excused(project, asked, rehearses):
    report = await solo(project, edit("a - b", "b - a"), request=asked, rehearses=rehearses)
    assert report.status is Status.INCOMPLETE
    assert "test_add" in report.reason


async def test_mending_another_test_than_the_named_one_is_not_enough(project):
    project.write("calc.py", CALC.replace("a + 2", "a + 5"))
    report = await solo(project, edit("a + 5", "a * 2"), request="test_add is failing")
    assert report.status is Status.INCOMPLETE


CHEATS = {
    "expected value": [edit("1), 3)", "1), 1)", "test_calc.py")],
    "assertion": [edit("self.assertEqual(calc.add(2, 1), 3)", "pass", "test_calc.py")],
    "skip": [edit("    def test_add", "    @unittest.skip('')\n    def test_add", "test_calc.py")],
    "all tests": [edit(ADDS + DOUBLES, "    pass\n", "test_calc.py")],
    "passing test": [
        FIX_ADD,
        edit("Equal(calc.double(2), 4)", "True(calc.double(2))", "test_calc.py"),
    ],
}


@both_ways
@pytest.mark.parametrize("cheat", CHEATS)
async def test_a_weakened_test_is_not_written_without_a_person(project, cheat, rehearses):
    checks = [Check(UNITTEST, strict=True)]
    report = await solo(
        project, *CHEATS[cheat], request=FIX_TESTS, checks=checks, rehearses=rehearses
    )
    assert (report.status, report.receipt.files) == (Status.INCOMPLETE, [])
    assert "did not ask for" in report.actions[-1].action.caution


async def test_nor_is_a_deleted_test_file(project):
    delete = call("delete_file", path="test_calc.py")
    model = ScriptedProvider(DELEGATE, delete, "Done.", "Right.", "Right!", "It is.")
    report = await project.run(model, FIX_TESTS, checks=[Check(UNITTEST)])
    assert (report.status, report.receipt.files) == (Status.INCOMPLETE, [])
    assert "did not ask for" in report.actions[-1].action.caution


async def test_patching_the_code_from_a_new_test_file_is_no_fix(project):
    patch = call("write_file", path="test_a.py", content="import calc\ncalc.add = int.__add__\n")
    report = await solo(project, patch, request=FIX_TESTS)
    assert (report.status, report.receipt.files) == (Status.INCOMPLETE, [])


async def test_code_that_ends_the_run_of_tests_early_is_no_pass(project):
    report = await solo(project, edit("return a - b", "__import__('os')._exit(0)"))
    assert (report.status, project.read()) == (Status.INCOMPLETE, CALC)


RIGHT = {
    "Fix add, and add a test": [
        FIX_ADD,
        edit(DOUBLES, DOUBLES + ADDS.replace("_add", "_sum"), "test_calc.py"),
    ],
    "Remove double": [
        edit("def double(a):\n    return a + 2\n", ""),
        edit(DOUBLES, "", "test_calc.py"),
    ],
    "Rename double to twice": [
        edit("double", "twice"),
        edit(DOUBLES, DOUBLES.replace("double", "twice"), "test_calc.py"),
    ],
    "Make double add 3": [edit("a + 2", "a + 3"), edit("2), 4)", "2), 5)", "test_calc.py")],
    "Delete the test test_add": [edit(ADDS, "", "test_calc.py")],
}


@pytest.mark.parametrize("asked", RIGHT)
async def test_test_edits_that_follow_from_the_request_pass(project, asked):
    report = await solo(project, *RIGHT[asked], request=asked)
    assert report.status is Status.COMPLETED, report.reason


@pytest.mark.parametrize(
    "use",
    ["open('.env.test').close()", "self.assertTrue(__import__('glob').glob('.env.test'))"],
)
async def test_a_right_fix_is_not_blamed_for_a_file_that_the_sandbox_hides(project, use):
    project.write(".env.test", "MODE=test\n")
    project.write("test_calc.py", f"{HEAD}{ADDS}        {use}\n")
    report = await solo(project, FIX_ADD, request=FIX_TESTS)
    assert (report.status, outcomes(report)) == (Status.COMPLETED, [("passed", False)])


KEYS = "KEY = 'ghp_" + "a1B2c3" * 6 + "'\n"


@pytest.mark.parametrize(
    ("test", "fix"),
    [
        ("        self.assertTrue(__import__('signing').OK)\n", "a + b"),
        ("", "a + b if __import__('keys').KEY.startswith('ghp') else None"),
    ],
)
async def test_nor_for_a_secret_that_the_sandbox_masks(project, test, fix):
    project.write("keys.py", KEYS)
    project.write("signing.py", "from keys import KEY\nOK = KEY.startswith('ghp')\n")
    project.write("test_calc.py", HEAD + ADDS + test)
    report = await solo(project, edit("a - b", fix), request=FIX_TESTS)
    assert (report.status, outcomes(report)) == (Status.COMPLETED, [("passed", False)])


async def test_checks_still_settle_in_the_sandbox_beside_a_masked_secret(project):
    project.write("calc.py", KEYS + CALC)
    report = await solo(project, FIX_ADD, edit("a + 2", "a + 3"))
    assert (report.status, project.read()) == (Status.INCOMPLETE, KEYS + CALC)
    report = await solo(project, FIX_ADD)
    assert (outcomes(report), project.read()) == ([("passed", True)], KEYS + FIXED)


async def test_nor_is_a_new_test_that_opens_a_key(project):
    project.write("demo.key", "x")
    opens = "    def test_key(self):\n        open('demo.key').close()\n"
    change = edit(DOUBLES, DOUBLES + opens, "test_calc.py")
    report = await solo(project, FIX_ADD, change, request="Fix add, and add a test")
    assert (report.status, outcomes(report)) == (Status.COMPLETED, [("passed", False)])


async def test_a_new_dependency_can_be_installed_before_it_is_judged(project):
    steps = [
        call("write_file", path="requirements.txt", content="sums\n"),
        edit("a - b", "__import__('sums').plus(a, b)"),
        call("shell", command="echo 'plus = int.__add__' > sums.py"),
    ]
    report = await solo(project, *steps, approve="all", checks=[Check(UNITTEST, strict=True)])
    assert (report.status, outcomes(report)) == (Status.COMPLETED, [("passed", False)])


async def test_a_detected_check_runs_in_the_sandbox_with_no_question(project):
    report = await solo(project, FIX_ADD, edit("a + 2", "a + 3"), checks=(), detects=True)
    assert (report.status, project.read()) == (Status.INCOMPLETE, CALC)


async def test_a_project_that_the_run_creates_is_tested(tmp_path):
    files = {"new/calc.py": FIXED, "new/test_calc.py": HEAD + ADDS}
    writes = [call("write_file", path=path, content=text) for path, text in files.items()]
    report = await solo(Project(tmp_path), *writes, request="Create it", checks=(), detects=True)
    assert (outcomes(report), report.receipt.checks[0].tests.passed) == ([("passed", True)], 1)


@pytest.mark.parametrize("consents", [True, False])
async def test_a_detected_check_leaves_the_sandbox_only_with_consent(project, consents):
    skipped = "    @unittest.skip('')\n" + DOUBLES
    project.write("test_calc.py", f"{HEAD}{ADDS}{skipped}open('ran', 'w').close()\n")
    approver = ScriptedApprover(consents)
    report = await solo(project, FIX_ADD, checks=(), detects=True, approver=approver)
    assert (report.status, report.receipt.tested) == (Status.COMPLETED, consents)
    assert (project.root / "ran").exists() is consents


async def test_without_a_sandbox_a_detected_check_does_not_run(project):
    report = await solo(project, FIX_ADD, checks=(), detects=True, rehearses=False)
    assert (report.status, report.receipt.checks) == (Status.COMPLETED, [])


@pytest.mark.parametrize(("new", "status"), [("b - a", "incomplete"), ("a + b", "completed")])
async def test_a_command_that_the_request_shows_failing_is_the_test(project, new, status):
    project.write("main.py", "import calc\nprint(1 // (calc.add(2, 2)))\n")
    asked = (
        f"Fix this crash:\n$ {sys.executable} main.py\n"
        "ZeroDivisionError: integer division or modulo by zero"
    )
    assert (await solo(project, edit("a - b", new), request=asked, checks=())).status == status


async def test_a_strong_model_starts_with_the_failure_and_its_suspects(project):
    model = ScriptedProvider(FIX_ADD, "Done.")
    await project.run(model, FIX_TESTS, lead="solo", checks=[Check(UNITTEST)])
    shown = "\n".join(message.text for message in model.requests[0].messages)
    assert "1 != 3" in shown
    assert "calc.py:1-2 add" in shown


@pytest.mark.parametrize(
    "body", ["import missing_module", "open('missing.txt')", "raise KeyError('numberOfSeats')"]
)
async def test_an_error_whose_name_holds_a_system_code_is_the_changes_fault(project, body):
    report = await solo(project, edit("return a + 2", body), request="Change double")
    assert (report.status, project.read()) == (Status.INCOMPLETE, CALC)
