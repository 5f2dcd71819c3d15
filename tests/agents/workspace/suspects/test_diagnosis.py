import os
import sys
from contextlib import closing

import pytest
from support.sandbox import needs_sandbox

from agents.workspace.checks import Check, CheckGoal, Verifier
from agents.workspace.suspects import diagnose
from agents.workspace.suspects.frames import frames_in
from context_loom import Loom

SHOP = (
    "import functools\n\n\n@functools.cache\ndef load():\n    a = 1\n    return a\n\n\n"
    "def share(n):\n    return 10 // n\n\n\n"
    "def total(n):\n    load()\n    return share(n) if n < 1 else n\n"
)
TESTS = (
    "import unittest, shop\n\n\nclass T(unittest.TestCase):\n"
    "    def test_a(self):\n        assert shop.total(-1) == 0\n\n"
    "    def test_b(self):\n        assert shop.total(1) == 1\n\n"
    "    def test_c(self):\n        assert 0\n"
)


async def diagnosed(root, request, *checks, **more):
    (root / "shop.py").write_text(SHOP)
    (root / "test_shop.py").write_text(TESTS)
    verifier = Verifier(root, os.environ, 60, checks, **more)
    with closing(Loom(root)) as loom:
        diagnosis = await diagnose(verifier, loom, request, lambda event: None)
    return diagnosis, [suspect.symbol.name for suspect in diagnosis.suspects]


@pytest.mark.parametrize("rehearses", [pytest.param(True, marks=needs_sandbox), False])
async def test_a_named_test_is_evidence_and_never_a_suspect(tmp_path, rehearses):
    check = Check(f"{sys.executable} -m unittest")
    diagnosis, names = await diagnosed(tmp_path, "test_a fails", check, rehearses=rehearses)
    assert diagnosis.failing == ("test_shop.py::T::test_a",)
    assert "shop.total(-1) == 0" in diagnosis.failure
    assert set(names[:2]) == {"share", "total"}
    assert "test_a" not in names


async def test_a_traceback_from_another_machine_and_version_needs_no_check(tmp_path):
    pasted = (
        'Traceback (most recent call last):\n  File "C:\\app\\shop.py", line 15, in total\n'
        '  File "C:\\app\\shop.py", line 6, in share\nZeroDivisionError: division by zero'
    )
    diagnosis, names = await diagnosed(tmp_path, pasted)
    assert (diagnosis.check, names[:2]) == (None, ["share", "total"])


@needs_sandbox
async def test_a_command_that_the_request_shows_is_run_again(tmp_path):
    command = f"{sys.executable} -c 'import shop; shop.total(0)'"
    request = f"$ {command}\nZeroDivisionError: integer division or modulo by zero"
    diagnosis, names = await diagnosed(tmp_path, request)
    assert (diagnosis.check.command, names[0]) == (command, "share")


async def test_without_a_sandbox_nothing_unapproved_runs(tmp_path):
    diagnosis, _ = await diagnosed(tmp_path, "$ touch ran\nboom", detects=True, rehearses=False)
    assert (diagnosis.check, (tmp_path / "ran").exists()) == (None, False)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("at f (file:///srv/app/src/a.js:3:9)\nat g (/srv/app/b.js:7:1)", ["src/a.js", "b.js"]),
        ("    cart_test.go:9: got 5", ["cart/cart_test.go"]),
        ("at f (/srv/app/node_modules/x/b.js:3:9)", []),
        ('File "/usr/lib/python3.11/json/util.py", line 3', []),
        ('File "/v/lib/python3.11/site-packages/other/util.py", line 3', []),
    ],
)
def test_frames_are_those_of_the_project(text, places):
    paths = {"src/a.js", "b.js", "cart/cart_test.go", "util.py"}
    assert [frame.path for frame in frames_in(text, paths)] == places


@needs_sandbox
@pytest.mark.parametrize("runner", ["pytest", "unittest"])
async def test_an_endless_loop_is_stopped_and_blamed(tmp_path, monkeypatch, runner):
    monkeypatch.setattr("agents.workspace.checks.verifier.LOOP_SECONDS", 0.5)
    endless = "def total(n):\n    while n != 1:\n        n = less(n)\n    return n\n"
    (tmp_path / "shop.py").write_text(f"{endless}\n\ndef less(n):\n    return min(n, 0)\n")
    (tmp_path / "test_shop.py").write_text(TESTS.replace("assert 0", "pass"))
    verifier = Verifier(tmp_path, os.environ, 60, [Check(f"{sys.executable} -m {runner}")])
    verifier.start_baselines()
    verifier.note_goal(CheckGoal(fixes_tests=True))
    with closing(Loom(tmp_path)) as loom:
        diagnosis = await diagnose(verifier, loom, "the tests fail", lambda event: None)
    await verifier.stop()
    assert diagnosis.failing == ("test_shop.py::T::test_a",)
    assert "the while loop at shop.py:2 does not end" in diagnosis.failure
    assert "total" in [suspect.symbol.name for suspect in diagnosis.suspects[:2]]
