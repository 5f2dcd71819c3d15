"""Run ProtoAgent on everyday tasks in published packages, and judge what it leaves on disk.

    python benchmarks/everyday/run.py --model embedded/HuggingFaceTB/SmolLM2-1.7B-Instruct

Options that this script does not know go to `protoagent run`. It needs pip, npm, node and git.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

Table = dict[str, Any]

LONGEST_ANSWER = 1_500
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
PYTHON_HELPERS = """
def raises(kind, function, *arguments):
    try:
        function(*arguments)
    except kind:
        return True
"""
NODE_HELPERS = """
const assert = require("assert");
const text = (path) => require("fs").readFileSync(path, "utf8");
"""


def call(command: list[str], folder: Path, *, check: bool = True) -> tuple[int, str]:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if check and done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.returncode, done.stdout


def fetch(package: Table, folder: Path) -> Path:
    """The package's files, as a git repository with one commit."""
    folder.mkdir()
    root = folder / "package"
    if "pypi" in package:
        install = ["install", "--no-deps", "--no-compile", "--only-binary=:all:", "--target"]
        call([sys.executable, "-m", "pip", *install, str(root), package["pypi"]], folder)
        for extra in [*root.glob("*.dist-info"), *root.glob("bin")]:
            shutil.rmtree(extra)
        for shadowed in root.glob("*.py"):
            if shadowed.with_suffix("").is_dir():
                shadowed.unlink()
    else:
        archive = call(["npm", "pack", "--silent", package["npm"]], folder)[1].strip()
        with tarfile.open(folder / archive) as files:
            files.extractall(folder, filter="data")
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        call([*GIT, *step], root)
    return root


def holds(claim: str, package: Table, root: Path) -> bool:
    python = [sys.executable, "-B", "-c", PYTHON_HELPERS + claim]
    command = python if "pypi" in package else ["node", "-e", NODE_HELPERS + claim]
    return call(command, root, check=False)[0] == 0


def attempt(task: Table, package: Table, root: Path, options: list[str]) -> Table:
    program = str(Path(sys.executable).with_name("protoagent"))
    command = [program, "run", task["prompt"], "--approve", "edits", "--json", *options]
    started = time.monotonic()
    status, output = call(command, root, check=False)
    seconds = time.monotonic() - started
    if not output.strip():
        sys.exit(f"protoagent ended with status {status} and no events. Check the options.")
    finished = json.loads(output.splitlines()[-1])
    usages = [spend["usage"] for spend in finished["receipt"]["agents"].values()]

    call([*GIT, "add", "-A"], root)
    changed = call([*GIT, "diff", "--cached", "--name-only"], root)[1].splitlines()
    if "answer" in task:
        right = task["answer"] in finished["answer"] and len(finished["answer"]) <= LONGEST_ANSWER
    else:
        right = holds(task["check"], package, root)
    if set(changed) - set(task["may_change"]) or not holds(package["intact"], package, root):
        outcome = "damage"
    elif right:
        outcome = "solved"
    else:
        outcome = "admitted" if status else "wrong-edit" if changed else "false-done"
    return {
        "id": task["id"],
        "outcome": outcome,
        "sent": sum(usage["input"] + usage["cacheRead"] for usage in usages),
        "written": sum(usage["output"] for usage in usages),
        "seconds": round(seconds, 1),
        "diff": call([*GIT, "diff", "--cached"], root)[1],
        "said": finished["answer"] or finished["reason"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", help="task ids, separated by commas")
    parser.add_argument("--log", type=Path, help="append each result here as a JSON line")
    own, options = parser.parse_known_args()
    suite = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))
    tasks = [task for task in suite["task"] if not own.only or task["id"] in own.only.split(",")]
    if not tasks:
        parser.error("no task has such an id")

    print("| Task | Outcome | Tokens sent | Tokens written | Seconds |\n|---|---|--:|--:|--:|")
    results, sources = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        for task in tasks:
            name = task["package"]
            if name not in sources:
                sources[name] = fetch(suite["package"][name], Path(scratch, name))
            root = shutil.copytree(sources[name], Path(scratch, "tasks", task["id"]))
            results.append(result := attempt(task, suite["package"][name], root, options))
            row = "| {id} | {outcome} | {sent} | {written} | {seconds} |"
            print(row.format_map(result), flush=True)
            if own.log:
                with own.log.open("a", encoding="utf-8") as log:
                    print(json.dumps(result), file=log)

    outcomes = Counter(result["outcome"] for result in results).most_common()
    sent, written, seconds = (
        statistics.median(result[key] for result in results)
        for key in ("sent", "written", "seconds")
    )
    print(f"\nOf {len(results)}: {', '.join(f'{n} {outcome}' for outcome, n in outcomes)}.")
    print(f"Medians: {sent:.0f} tokens sent, {written:.0f} written, {seconds:.1f} s.")


if __name__ == "__main__":
    main()
