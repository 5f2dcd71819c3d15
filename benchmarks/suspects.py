"""Where the faulty function stands among the suspects, on real bugs with a failing test.

    python benchmarks/suspects.py CASES.jsonl --mirrors DIR

A case names a public fix: `repository`, `commit`, `source`, `function`, `tests`, `pythonpath` and
`request`. DIR holds a clone of each repository as `owner+name` or `owner+name/repo`.
"""

import argparse
import asyncio
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from agents.workspace.checks import Check, Verifier
from agents.workspace.suspects import diagnose
from context_loom import Loom


def lay_out(case, mirrors, root):
    """The project just before the fix, with the fix's tests."""
    clone = mirrors / case["repository"].replace("/", "+")
    git = ["git", "-C", clone / "repo" if (clone / "repo").is_dir() else clone]
    for tree in ([f"{case['commit']}^"], [case["commit"], *case["tests"]]):
        archive = subprocess.run([*git, "archive", *tree], capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", root], input=archive.stdout, check=True)


async def rank_of(case, root):
    setting = ["env", f"PYTHONPATH={case['pythonpath']}"] if case["pythonpath"] else []
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-o", "addopts="]
    check = Check(shlex.join([*setting, *pytest, *case["tests"]]))
    verifier = Verifier(root, os.environ, 600, [check])
    with closing(Loom(root)) as loom:
        diagnosis = await diagnose(verifier, loom, case["request"], lambda event: None)
    places = [(suspect.path, suspect.symbol.qualified) for suspect in diagnosis.suspects]
    wanted = case["source"], case["function"]
    return places.index(wanted) + 1 if wanted in places else float("inf")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--mirrors", type=Path, required=True)
    options = parser.parse_args()
    ranks = []
    for case in map(json.loads, options.cases.read_text().splitlines()):
        with tempfile.TemporaryDirectory() as folder:
            lay_out(case, options.mirrors, folder)
            ranks.append(asyncio.run(rank_of(case, Path(folder).resolve())))
        print(f"{case['id']:<28} {ranks[-1]}", flush=True)
    within = (f"top {n}: {sum(rank <= n for rank in ranks)}" for n in (1, 3, 5, 10))
    print(f"{len(ranks)} cases; {', '.join(within)}; median {statistics.median(ranks):g}")


if __name__ == "__main__":
    main()
