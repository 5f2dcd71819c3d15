"""Real test runners, on one small project each, in the sandbox."""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.sandbox import needs_sandbox

from agents.core.outcome import FileChange
from agents.workspace.checks import Check, Verifier
from agents.workspace.suspects import diagnose
from context_loom import Loom

pytestmark = needs_sandbox
# Taken before each test gets an empty home folder, in which rustup would find no toolchain.
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
ENVIRONMENT.pop("COVERAGE_PROCESS_CONFIG", None)
# In each project `total` calls `clean`, then the faulty `scale`. Only the failing test scales.
PYTHON = {
    "src/shop.py": (
        "def clean(a):\n    return abs(a)\n\n\ndef scale(a):\n    return a + 3\n\n\n"
        "def total(a, big):\n    return scale(clean(a)) if big else clean(a)\n"
    ),
    "test_shop.py": (
        "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n"
        "    def test_good(self):\n        self.assertEqual(shop.total(2, False), 2)\n\n"
        "    def test_bad(self):\n        self.assertEqual(shop.total(2, True), 6)\n\n"
        "    @unittest.skip('no')\n    def test_off(self):\n        pass\n"
    ),
    "Makefile": "test:\n\tPYTHONPATH=src pytest -q\n",
}
SCRIPT = (
    "function clean(a) {\n  return Math.abs(a);\n}\nfunction scale(a) {\n  return a + 3;\n}\n"
    "function total(a, big) {\n  return big ? scale(clean(a)) : clean(a);\n}\n"
)
SCRIPT_TESTS = (
    "describe('T', () => {\n"
    "  it('is good', () => {\n    assert.strictEqual(total(2, false), 2);\n  });\n"
    "  it('is bad (2)', () => {\n    assert.strictEqual(total(2, true), 6);\n  });\n"
    "  it.skip('is off', () => {});\n});\n"
)
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.20\n",
    "cart/shop.go": (
        "package cart\n\nfunc clean(a int) int {\n\treturn a\n}\n\n"
        "func scale(a int) int {\n\treturn a + 3\n}\n\nfunc Total(a int, big bool) int {\n"
        "\tif a = clean(a); big {\n\t\treturn scale(a)\n\t}\n\treturn a\n}\n"
    ),
    "cart/shop_test.go": (
        'package cart\n\nimport "testing"\n\n'
        'func TestGood(t *testing.T) {\n\tif Total(2, false) != 2 {\n\t\tt.Error("no")\n\t}\n}\n\n'
        "func TestBad(t *testing.T) {\n"
        '\tif n := Total(2, true); n != 6 {\n\t\tt.Error("got", n)\n\t}\n}\n\n'
        "func TestOff(t *testing.T) { t.Skip() }\n"
    ),
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
    "src/lib.rs": (
        "pub fn scale(a: i32) -> i32 {\n    a + 3\n}\n\n#[cfg(test)]\nmod tests {\n"
        "    #[test]\n    fn good() {}\n    #[test]\n    #[ignore]\n    fn off() {}\n"
        "    #[test]\n    fn bad() {\n        assert_eq!(super::scale(2), 6);\n    }\n}\n"
    ),
}


def script_project(runner, imports=""):
    imports += "const assert = require('node:assert');\nconst { total } = require('./shop.js');\n"
    return {
        "package.json": json.dumps({"scripts": {"test": runner}}),
        "shop.js": SCRIPT + "module.exports = { total };\n",
        "shop.test.js": imports + SCRIPT_TESTS,
    }


NODE = script_project("node --test", "const { describe, it } = require('node:test');\n")
SCRIPT_ID, PYTHON_ID = "shop.test.js::T::is bad (2)", "test_shop.py::T::test_bad"
RUNNERS = {
    "pytest": (PYTHON, f"env PYTHONPATH=src {sys.executable} -m pytest", PYTHON_ID, True),
    "make": (PYTHON, "make test", PYTHON_ID, True),
    "python3": (PYTHON, "PYTHONPATH=src python3 -m unittest", PYTHON_ID, True),
    "npm": (NODE, "npm test", SCRIPT_ID, True),
    "jest": (script_project("jest"), "npm test", SCRIPT_ID, True),
    "vitest": (script_project("vitest run --globals"), "npm test", SCRIPT_ID, False),
    "go": (GO, "go test ./...", "cart::TestBad", True),
    "cargo": (RUST, "cargo test --no-fail-fast", "::tests::bad", False),
}


def ignore(event):
    pass


def lay_out(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


@pytest.mark.parametrize("program", RUNNERS)
async def test_a_runner_reports_each_test_and_leads_to_the_fault(tmp_path, program):
    if not (found := shutil.which(program, path=ENVIRONMENT["PATH"])):
        pytest.skip(f"{program} is not installed")
    files, command, failing, is_traced = RUNNERS[program]
    root = tmp_path / "project"
    lay_out(root, files)
    if (packages := Path(found).parent.parent).name == "node_modules":
        shutil.copytree(packages, root / packages.name, symlinks=True)
    verifier = Verifier(root, ENVIRONMENT, 300, [Check(command)], detected_seconds=300)

    run = await verifier.baseline(Check(command), ignore)
    assert sorted(run.tests.values()) == ["failed", "passed", "skipped"], run.output
    assert (run.failing, run.complete) == ([failing], True)
    assert "5" in run.failures[failing].message
    assert '"Action"' not in run.output

    with closing(Loom(root)) as loom:
        diagnosis = await diagnose(verifier, loom, "Fix it", ignore)
    names = [suspect.symbol.name for suspect in diagnosis.suspects]
    assert "6" in diagnosis.failure
    assert names
    assert not any("bad" in name.lower() for name in names)
    if is_traced:
        assert names.index("scale") < names.index("clean")

    path, text = next(item for item in files.items() if "a + 3" in item[1])
    for body, outcome in (("a + 5", "failed"), ("a * 3", "passed")):
        after = text.replace("a + 3", body).encode()
        change = FileChange(path=path, before=text.encode(), after=after)
        trial = await verifier.try_change([change], ignore, diagnosis.check, diagnosis.failing)
        assert trial.outcome == outcome, trial.run.output
        # Only a candidate that passes the failing test is run on the others.
        if is_traced:
            assert len(trial.run.having("passed")) == (2 if outcome == "passed" else 0)


async def test_a_runner_that_a_test_starts_is_not_counted(tmp_path):
    inner = "import subprocess\n\ndef test_outer():\n    subprocess.run(['pytest', 'inner.py'])\n"
    lay_out(tmp_path, {"test_a.py": inner, "inner.py": "def test_inner():\n    assert False\n"})
    run = await Verifier(tmp_path, ENVIRONMENT, 300).baseline(Check("pytest"), ignore)
    assert run.tests == {"test_a.py::test_outer": "passed"}


async def test_the_projects_own_sitecustomize_still_runs(tmp_path):
    lay_out(tmp_path, {"own/sitecustomize.py": "print('mine')\n"})
    check = Check("PYTHONPATH=own python3 -c pass")
    assert (await Verifier(tmp_path, ENVIRONMENT, 300).baseline(check, ignore)).output == "mine\n"
