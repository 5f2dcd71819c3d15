"""Build cases for `loom_signals.py` from the history of a git repository.

    python benchmarks/loom_cases.py REPOSITORY NAME --suffix .go [--shortest N] > NAME.jsonl
    python benchmarks/loom_cases.py REPOSITORY NAME --suffix .py --issues ISSUES.jsonl > NAME.jsonl

The first form takes the newest commits whose subject speaks of a fix, with their messages as the
requests. The second takes the requests from JSON lines with `project`, `query` and an `id` that
ends in the number of the pull request that closed the issue, as in SWE-bench.

A case is a JSON line with `id`, `project`, `repository`, `commit` (the last one with the bug),
`query`, `issue` (false for a commit's message), `gold_files` (the one to three source files that
the fix changed) and `gold_lines`.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from unidiff import PatchSet

MOST_FILES = 3
FEWEST_WORDS = 4
FIX = re.compile(r"\bfix(?:e[sd])?\b", re.IGNORECASE)
CHORE = re.compile(
    r"\b(?:typos?|(?:java)?docs?|documentation|comments?|lint\w*|clippy|ci|tests?|build|chore"
    r"|warnings?|spelling|checkstyle|formatting|revert|deps)\b",
    re.IGNORECASE,
)
# Written apart from Loom's own idea of a test, which is among the things measured.
NOT_PRODUCT = re.compile(
    r"(?:^|/)(?:tests?|testing|__tests__|docs?|examples?|benches|benchmarks?)/"
    r"|[._-](?:test|spec|test-d)\.\w+$|(?:^|/)tests?\.rs$"
)
NOISE = re.compile(r"^[\w-]+-by: .*$| \(#\d+\)$|^-{5,}$", re.IGNORECASE | re.MULTILINE)


class Fix(NamedTuple):
    id: str
    query: str
    before: str
    after: str


def git(repository: Path, *args: str) -> str:
    done = subprocess.run(["git", "-C", repository, *args], capture_output=True, check=True)
    return done.stdout.decode("utf-8", "replace")


def commits(repository: Path, *options: str) -> Iterator[tuple[str, list[str], str]]:
    """The hash, the parents and the message of each commit, newest first."""
    for record in git(repository, "log", "-z", "--format=%H %P%n%B", *options).split("\0")[:-1]:
        hashes, _, message = record.partition("\n")
        commit, *parents = hashes.split()
        yield commit, parents, message


def fix_commits(repository: Path, name: str) -> Iterator[Fix]:
    subjects = set()
    for commit, parents, message in commits(repository, "--no-merges", "-5000"):
        query = NOISE.sub("", message).strip()
        subject = query.partition("\n")[0]
        says_enough = len(re.findall(r"[^\W\d]+", subject)) >= FEWEST_WORDS
        is_fix = FIX.search(subject) and not CHORE.search(subject)
        if parents and is_fix and says_enough and subject not in subjects:
            subjects.add(subject)
            yield Fix(f"{name}-{commit[:10]}", query, parents[0], commit)


def closed_issues(repository: Path, name: str, issues: Path) -> Iterator[Fix]:
    rows = map(json.loads, filter(None, issues.read_text("utf-8").split("\n")))
    wanted = {row["id"].rpartition("-")[2]: row for row in rows if row["project"] == name}
    for commit, parents, message in commits(repository):
        number = re.match(r"Merge pull request #(\d+)|.*\(#(\d+)\)$", message, re.MULTILINE)
        if number and (row := wanted.pop(number[1] or number[2], None)):
            merged = len(parents) > 1
            before = git(repository, "merge-base", *parents).strip() if merged else parents[0]
            yield Fix(row["id"], row["query"], before, parents[1] if merged else commit)


def changed_lines(repository: Path, fix: Fix, suffix: str) -> dict[str, list[int]]:
    """By source file, the lines that the fix removes, or the two around an insertion."""
    compare = ("diff", "--no-renames", "--diff-filter=M", fix.before, fix.after)
    names = git(repository, *compare, "--name-only", "-z").split("\0")
    paths = [path for path in names if path.endswith(suffix) and not NOT_PRODUCT.search(path)]
    if not 0 < len(paths) <= MOST_FILES:
        return {}
    return {
        file.path: [
            line
            for hunk in file
            for line in range(hunk.source_start, hunk.source_start + (hunk.source_length or 2))
        ]
        for file in PatchSet(git(repository, *compare, "-U0", "--", *paths))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("name")
    parser.add_argument("--suffix", required=True)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--shortest", type=int, default=0, help="characters of a request")
    parser.add_argument("--issues", type=Path)
    args = parser.parse_args()
    repository, name = args.repository.resolve(), args.name
    fixes = (
        closed_issues(repository, name, args.issues)
        if args.issues
        else fix_commits(repository, name)
    )
    cases = (
        {
            "id": fix.id,
            "project": name,
            "repository": str(repository),
            "commit": fix.before,
            "query": fix.query,
            "issue": bool(args.issues),
            "gold_files": list(gold),
            "gold_lines": gold,
        }
        for fix in fixes
        if len(fix.query) >= args.shortest and (gold := changed_lines(repository, fix, args.suffix))
    )
    for case in islice(cases, args.count):
        print(json.dumps(case))


if __name__ == "__main__":
    main()
