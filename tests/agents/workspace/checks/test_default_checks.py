"""Detection, the time bound and the reuse of runs."""

import asyncio
import os
import sys

import pytest
from support.sandbox import needs_sandbox

from agents.core.outcome import FileChange
from agents.masking import Masker
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import Check, CheckGoal, Verifier
from agents.workspace.checks.detection import suggest_check
from agents.workspace.checks.judging import ChangeJudge
from agents.workspace.checks.sources import Sources
from agents.workspace.commands import Ending, Finished
from agents.workspace.sandbox import SandboxResult
from context_loom import SecretsRule

CASE = "import unittest, {0}\nclass T(unittest.TestCase):\n    def test_it(self):\n        {1}\n"


class FakeSandbox:
    def __init__(self, finished):
        self.finished, self.jobs = finished, []

    def mask_with(self, masker):
        pass

    async def unavailable_reason(self):
        return None

    async def run(self, job, on_output=None):
        self.jobs.append(job)
        return SandboxResult(self.finished)


def ignore(event):
    pass


def creating(path, text):
    return FileChange(path=path, before=None, after=text.encode())


def with_fake_sandbox(root, finished):
    verifier = Verifier(root, os.environ, 60, [Check("true")])
    verifier.runner.sandbox = FakeSandbox(finished)
    return verifier


@pytest.mark.parametrize(
    ("path", "text", "command"),
    [
        ("Cargo.toml", "", "cargo test --no-fail-fast"),
        ("go.mod", "", "go test ./..."),
        ("package.json", '\ufeff{"scripts": {"test": "jest"}}', "npm test"),
        ("package.json", "[]", None),
        ("my app/package.json", '{"scripts": {"test": "x"}}', "cd './my app' && npm test"),
        ("test_a.py", "", "python3 -m pytest -q"),
        ("tests/test_a.py", "import unittest", "python3 -m unittest discover -s tests"),
        ("Makefile", "all:\r\n\r\ntest: all\r\n", "make test"),
        ("a.test.js", "require('node:test')", "node --test"),
    ],
)
def test_a_check_is_detected_from_staged_files(tmp_path, path, text, command):
    sources = Sources(tmp_path, SecretsRule(), [creating(path, text)])
    assert suggest_check(sources, {"PATH": ""}, [path]) == command


async def test_a_run_is_reused_until_a_file_changes_though_git_ignores_it(tmp_path):
    (tmp_path / ".gitignore").write_text("local.cfg\n")
    verifier = with_fake_sandbox(tmp_path, Finished(0, "", 1))
    verifier.start_baselines()
    await asyncio.gather(*(verifier.baseline(Check("true"), ignore) for _ in range(2)))
    await verifier.stop()
    assert len(verifier.sandbox.jobs) == 1
    (tmp_path / "local.cfg").write_text("x")
    await verifier.baseline(Check("true"), ignore)
    assert len(verifier.sandbox.jobs) == 2


async def test_a_candidates_run_serves_as_the_rehearsal_and_as_the_next_baseline(tmp_path):
    verifier, change = with_fake_sandbox(tmp_path, Finished(0, "", 1)), creating("a.py", "a = 1\n")
    assert (await verifier.try_change([change], ignore)).outcome == "passed"
    await ChangeJudge(verifier, ignore, staged=[change]).rehearse(Check("true"))
    (tmp_path / "a.py").write_bytes(change.after)
    await verifier.baseline(Check("true"), ignore)
    assert [len(job.changes) for job in verifier.sandbox.jobs] == [0, 1]


async def test_a_candidates_errors_are_those_of_the_project_as_it_is_when_they_are_asked_for(
    tmp_path,
):
    (tmp_path / "lib.py").write_text("def old(): ...\n")
    verifier = with_fake_sandbox(tmp_path, Finished(0, "", 1))
    change = creating("a.py", "from lib import new\n")
    for text, errors in (("def old(): ...\n", 1), ("def new(): ...\n", 0)):
        await verifier.try_change([change], ignore)
        (tmp_path / "lib.py").write_text(text)
        assert len(await verifier.new_errors(ChangeSet.of([change]))) == errors
    await verifier.stop()


PASSED, FAILED = Finished(0, "3 passed", 1), Finished(1, "FAILED test_a.py::test_a\n1 failed", 1)


@pytest.fixture
def process(tmp_path):
    """Makes a verifier as a new process would, whose sandbox gives this result."""
    (root := tmp_path / "project").mkdir()
    (tmp_path / "tools/lib/python3.12/site-packages").mkdir(parents=True)
    (tmp_path / "tools/bin").mkdir()

    def make(finished):
        environment = {"PATH": str(tmp_path / "tools/bin")}
        verifier = Verifier(root, environment, 60, [Check("t")], cache=tmp_path / "cache")
        verifier.runner.sandbox = FakeSandbox(finished)
        return verifier

    return make


async def baseline_runs(verifier):
    await verifier.baseline(Check("t"), ignore)
    return len(verifier.sandbox.jobs)


async def test_a_passed_baseline_serves_a_later_process_and_is_kept_without_its_output(
    process, tmp_path
):
    await baseline_runs(process(Finished(0, "printed-by-a-test", 1)))
    assert all("printed" not in file.read_text() for file in (tmp_path / "cache").iterdir())
    later = process(PASSED)
    result = await ChangeJudge(later, ignore, staged=[creating("a", "")]).rehearse(Check("t"))
    assert (result.outcome, [len(job.changes) for job in later.sandbox.jobs]) == ("passed", [1])


@pytest.mark.parametrize("first", [FAILED, Finished(None, "", 60, Ending.TIME_LIMIT)])
async def test_a_baseline_that_did_not_pass_is_not_kept(process, first):
    await baseline_runs(process(first))
    assert await baseline_runs(process(PASSED)) == 1


@pytest.mark.parametrize("path", ["project/a.py", "tools/lib/python3.12/site-packages/new.py"])
async def test_a_new_file_or_package_ends_a_kept_baseline(process, tmp_path, path):
    os.utime((tmp_path / path).parent, (1, 1))
    await baseline_runs(process(PASSED))
    (tmp_path / path).touch()
    assert await baseline_runs(process(PASSED)) == 1


@pytest.mark.parametrize(
    "text", ["", "[]", '{"code": 0', '{"code": 1, "output": "", "seconds": 1}']
)
async def test_a_damaged_kept_baseline_is_run_again(process, tmp_path, text):
    await baseline_runs(process(PASSED))
    next((tmp_path / "cache").iterdir()).write_text(text)
    assert [await baseline_runs(process(PASSED)) for _ in range(2)] == [1, 0]


async def test_a_kept_baseline_is_never_a_result_and_convicts_no_change(process):
    for staged in ([], [creating("a", "")]):
        await baseline_runs(process(PASSED))
        result = await ChangeJudge(process(FAILED), ignore, staged=staged).rehearse(
            Check("t", detected=True)
        )
        assert result.outcome not in ("passed", "failed")
    await baseline_runs(process(PASSED))
    assert (await process(FAILED).try_change(staged, ignore)).outcome == "passed"


async def test_a_request_about_failing_tests_gets_a_fresh_baseline(process):
    await baseline_runs(process(PASSED))
    (later := process(FAILED)).note_goal(CheckGoal(fixes_tests=True))
    assert not (await later.baseline(Check("t"), ignore)).is_green


async def test_one_tasks_failing_baseline_excuses_nothing_in_the_next(process):
    await baseline_runs(verifier := process(FAILED))
    verifier.begin_task(Masker())
    assert await baseline_runs(verifier) == 2


async def test_only_the_newest_baselines_are_kept(process, tmp_path, monkeypatch):
    monkeypatch.setattr("agents.workspace.checks.passed_runs.MOST_RUNS", 2)
    for command in "abc":
        await process(PASSED).baseline(Check(command), ignore)
    assert len(list((tmp_path / "cache").iterdir())) == 2


@pytest.mark.parametrize("ending", [Ending.NOT_STARTED, Ending.MEMORY_CAP])
async def test_the_sandboxs_own_failure_is_no_verdict(tmp_path, ending):
    verifier, staged = (
        with_fake_sandbox(tmp_path, Finished(None, "", 0, ending)),
        [creating("a", "")],
    )
    result = await ChangeJudge(verifier, ignore, staged=staged).rehearse(Check("true", strict=True))
    assert (result.outcome, result.deferred) == ("not_tested", True)
    assert (await verifier.try_change(staged, ignore)).outcome == "unknown"


@needs_sandbox
@pytest.mark.parametrize(("value", "outcome"), [(1, "passed"), (2, "failed")])
async def test_of_a_slow_suite_the_nearest_tests_run(tmp_path, value, outcome):
    (tmp_path / "cart.py").write_text("N = 1\n")
    (tmp_path / "test_a.py").write_text(CASE.format("time", "time.sleep(600)"))
    (tmp_path / "test_z.py").write_text(CASE.format("cart", "assert cart.N == 1"))
    check = Check(f"{sys.executable} -m unittest", detected=True)
    verifier = Verifier(tmp_path, os.environ, 60, too_slow={check.command})
    staged = [FileChange(path="cart.py", before=b"N = 1\n", after=b"N = %d + 0\n" % value)]
    result = await ChangeJudge(verifier, ignore, staged=staged).rehearse(check)
    assert (result.outcome, result.tests.passed + result.tests.failed) == (outcome, 1)
