"""Reads what the test runners reported. The code under test can write there too."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from agents.patterns import regex
from agents.workspace.checks.coverage import read_coverage
from agents.workspace.checks.results import CheckRun, Failure, Lines, Outcome, Selection
from agents.workspace.checks.sources import Sources
from agents.workspace.commands import Finished

FAILURE_CHARACTERS = 8_000
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, OSError)
_COLOUR = regex(r"\x1b\[[0-9;]*[A-Za-z]")
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("passed", "pass", "ok"), "passed"),
    **dict.fromkeys(("failed", "fail", "FAILED"), "failed"),
    **dict.fromkeys(("skipped", "skip", "pending", "disabled", "ignored"), "skipped"),
    **dict.fromkeys(("expected", "todo"), "expected"),
}
_CARGO_TEST = regex(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.M)


def read_run(finished: Finished, results: Path, sources: Sources, chosen: Selection) -> CheckRun:
    reader = _Reader(results, sources)
    for pattern, read in (
        ("python-*.jsonl", reader.read_probe),
        ("node-*.jsonl", reader.read_probe),
        ("jest-*.json", reader.read_jest),
        ("go-*.jsonl", reader.read_go),
    ):
        for file in sorted(results.glob(pattern), key=lambda file: file.stat().st_mtime_ns):
            with suppress(*_MALFORMED):
                read(file)
    reader.read_cargo(finished.output)
    if chosen.trace and not reader.executed:
        with suppress(*_MALFORMED):
            if lines := read_coverage(results, reader.root, sources, reader.go_folder):
                reader.executed = dict.fromkeys(chosen.tests, lines)
    return CheckRun(
        code=finished.code,
        output=finished.output,
        seconds=finished.seconds,
        ending=finished.ending,
        has_runner=reader.has_runner,
        complete=reader.complete and finished.code is not None,
        tests=reader.tests,
        failures=reader.failures,
        unfinished=reader.unfinished,
        executed=reader.executed,
    )


class _Reader:
    def __init__(self, results: Path, sources: Sources) -> None:
        self.sources, self.root = sources, str(sources.root)
        with suppress(*_MALFORMED):
            self.root = (results / "root").read_text().removesuffix("\n")
        self.has_runner, self.complete, self.unfinished = False, True, ""
        self.tests: dict[str, Outcome] = {}
        self.failures: dict[str, Failure] = {}
        self.executed: dict[str, Lines] = {}

    def add(self, test: str, status: str, text: str = "", loading: bool = False) -> None:
        self.has_runner = True
        if test in self.failures:
            return
        self.tests[str(test)] = _OUTCOMES[status]
        if self.tests[test] == "failed":
            text = _COLOUR.sub("", text).replace("file://", "").replace(f"{self.root}/", "")
            half = FAILURE_CHARACTERS // 2
            text = text if len(text) <= 2 * half else f"{text[:half]}\n…\n{text[-half:]}"
            self.failures[test] = Failure(text=text, loading=loading)

    def read_probe(self, file: Path) -> None:
        ended, running = False, ""
        for row in _rows(file):
            self.has_runner = True
            if row["event"] == "begin":
                running = str(row["id"])
            elif row["event"] == "test":
                self.add(row["id"], row["status"], row["text"], row["loading"])
            elif row["event"] == "lines":
                lines = {path: set(map(int, numbers)) for path, numbers in row["lines"].items()}
                self.executed[row["id"]] = lines
            elif row["event"] == "end":
                ended, running = bool(row["complete"]), ""
        self.complete &= ended
        self.unfinished = self.unfinished or (running if running not in self.tests else "")

    def read_jest(self, file: Path) -> None:
        """Vitest writes the same format."""
        report = json.loads(file.read_bytes())
        self.has_runner = True
        self.complete &= not report.get("wasInterrupted")
        for suite in report["testResults"]:
            path = suite["name"].removeprefix(f"{self.root}/")
            for test in suite["assertionResults"]:
                name = "::".join([path, *filter(None, test["ancestorTitles"]), test["title"]])
                self.add(name, test["status"], "\n".join(test.get("failureMessages") or ()))
            if suite["status"] == "failed" and not suite["assertionResults"]:
                self.add(path, "failed", suite["message"], loading=True)

    def read_go(self, file: Path) -> None:
        output: defaultdict[str, str] = defaultdict(str)
        for row in _rows(file):
            self.has_runner = True
            package = self.go_folder(row.get("Package") or row["ImportPath"].partition(" ")[0])
            name, _, subtest = row.get("Test", "").partition("/")
            whole = f"{package}::{name}" if name else package
            test = f"{whole}[{subtest}]" if subtest else whole
            if not row.get("Output", "=== ").lstrip().startswith(("=== ", "--- ")):
                for owner in {test, whole}:
                    output[owner] += row["Output"]
            if name and row["Action"] in _OUTCOMES:
                self.add(test, row["Action"], output[test])
                self.complete &= "\npanic: " not in f"\n{output[test]}"
            elif row["Action"] == "fail" and not any(
                failed.startswith(f"{package}::") for failed in self.failures
            ):
                self.add(package, "failed", output[package], loading=True)

    def go_folder(self, import_path: str) -> str:
        """Where a package or a file lies in the project."""
        manifests = (path for path in self.sources.paths if PurePosixPath(path).name == "go.mod")
        for manifest in sorted(manifests, key=len, reverse=True):
            module = re.search(r'^module\s+"?([^\s"]+)', self.sources.read(manifest), re.M)
            if module and f"{import_path}/".startswith(f"{module[1]}/"):
                return str(PurePosixPath(manifest).parent / import_path[len(module[1]) + 1 :])
        return import_path

    def read_cargo(self, output: str) -> None:
        """Stable Rust has no structured report, but these lines are its fixed format."""
        output = _COLOUR.sub("", output)
        if self.has_runner or not re.search(r"^running \d+ tests?$", output, re.M):
            return
        accounts = dict(
            re.findall(r"^---- (.+) stdout ----\n((?:(?!---- |failures:).*\n)*)", output, re.M)
        )
        for name, status in _CARGO_TEST.findall(output):
            self.add("::" + re.sub(r" \(line \d+\)", "", name), status, accounts.get(name, ""))
        # Without --no-fail-fast, the targets after the first that fails are not run.
        self.complete = not self.failures or bool(re.search(r"\d+ targets? failed", output))


def _rows(file: Path) -> Iterator[dict[str, Any]]:
    with file.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            try:
                row = json.loads(line)
            except ValueError:
                continue
            yield row
