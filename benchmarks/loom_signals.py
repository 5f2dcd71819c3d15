"""Run Context Loom on cases once, and keep what `loom_fit.py` needs to score and refit it.

    python benchmarks/loom_signals.py CASES.jsonl... --work DIR [--releases DIR] > SIGNALS.jsonl

A case comes from `loom_cases.py`. Each repository gets one working tree under --work, which moves
from commit to commit, so that its index is only updated. A case may instead have a `package`
(`registry`, `name`, `version`), which lies unpacked in --releases as REGISTRY-NAME-VERSION.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

from context_loom import Loom
from context_loom.parsing import language_of, outline
from context_loom.ranking.ranker import Candidate
from context_loom.sources import read_text

Case = dict[str, Any]
FUNCTIONS = ("function", "method")


def git(folder: Path | str, *args: str | Path) -> str:
    return subprocess.check_output(["git", "-C", folder, *args], text=True)


def prepared(cases: Sequence[Case], work: Path, releases: Path) -> Iterator[tuple[Case, Loom]]:
    """Each case with a Loom on its tree, as that was before the fix."""

    def folder(case: Case) -> Path:
        if "commit" in case:
            return work / case["project"]
        return releases / "{registry}-{name}-{version}".format(**case["package"])

    def age(case: Case) -> str:
        commit = case.get("commit")
        return git(case["repository"], "show", "-s", "--format=%ct", commit) if commit else ""

    for tree, group in groupby(sorted(cases, key=folder), key=folder):
        own = sorted(group, key=age)
        if "commit" in own[0] and not tree.exists():
            git(work, "clone", "-q", "--shared", "--no-checkout", own[0]["repository"], tree)
        with closing(Loom(tree, work / "indexes")) as loom:
            for case in own:
                if "commit" in case:
                    git(tree, "checkout", "-qf", "--detach", case["commit"])
                yield case, loom


def touches(case: Case, path: str, start: int, end: int) -> bool:
    return any(start <= line <= end for line in case["gold_lines"].get(path, ()))


def rounded(signals: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in signals.items() if value}


def described(case: Case, found: Candidate) -> dict[str, Any]:
    path = found.file.path
    passages = [
        {
            "signals": rounded(signals),
            "right": touches(case, path, passage.start, passage.end),
        }
        for passage, signals in found.passages.items()
    ]
    right = path in case["gold_files"]
    return {"path": path, "right": right, "signals": rounded(found.signals), "passages": passages}


def measured(case: Case, loom: Loom) -> dict[str, Any]:
    """The places of the first right file and function, as the product gives them, and the signals.

    A function is right if it holds a changed line. Without such a function, its place is None.
    """
    query, pack = case["query"], loom.pack(case["query"])
    files = [file.path in case["gold_files"] for file in pack.files]
    shown = [touches(case, f.path, s.start, s.end) for f in pack.files for s in f.snippets]
    functions = [
        touches(case, found.path, found.symbol.start, found.symbol.end)
        for found, _ in loom.rank_symbols(query, 1000)
        if found.symbol.kind in FUNCTIONS
    ]
    has_function = any(
        symbol.kind in FUNCTIONS and touches(case, path, symbol.start, symbol.end)
        for path in case["gold_files"]
        for symbol in outline(path, read_text(loom.root / path) or "").symbols
    )
    return {
        "id": case["id"],
        "project": case["project"],
        "language": language_of(case["gold_files"][0]),
        "issue": case.get("issue", True),
        "file": files.index(True) + 1 if any(files) else 0,
        "function": (functions.index(True) + 1 if any(functions) else 0) if has_function else None,
        "line": any(shown),
        "candidates": [described(case, found) for found in loom._answers().candidates(query)],
    }


def read_cases(files: Sequence[Path]) -> list[Case]:
    lines = (line for file in files for line in file.read_text("utf-8").split("\n"))
    return [json.loads(line) for line in lines if line]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--releases", type=Path, default=Path())
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for case, loom in prepared(read_cases(args.cases), args.work.resolve(), args.releases):
        print(json.dumps(measured(case, loom)), flush=True)


if __name__ == "__main__":
    main()
