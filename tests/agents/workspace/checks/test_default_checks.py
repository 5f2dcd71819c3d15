"""Detection, the time bound and the reuse of runs."""

import asyncio
import os
import sys

import pytest
from support.sandbox import needs_sandbox

from agents.core.outcome import FileChange
from agents.workspace.checks import Check, Verifier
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
