"""Time Context Loom beside rebuilding rank-bm25 for each query.

    python benchmarks/loom_speed.py FOLDER [--copies 10]

FOLDER is an unpacked project, such as Django's wheel. With `--copies`, that many copies of it
side by side are measured as well.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from context_loom import Loom

QUERIES = (
    "change the default session cookie age",
    "make the admin search case-insensitive",
    "slugify should strip trailing dashes",
    """Deleting an object leaves its cached relations behind
    After calling delete() on a model instance that was loaded with select_related(), the related
    manager still returns the old rows. I expected the prefetch cache to be cleared together with
    the primary key. It happens on SQLite and PostgreSQL, inside or outside a transaction.
    Traceback (most recent call last):
      File "app/views.py", line 31, in remove_order
      File "django/db/models/deletion.py", line 400, in delete
    ValueError: Unsaved model instance cannot be used in an ORM query.""",
    """Form validation ignores a custom error message for choice fields
    When a ModelForm sets error_messages in its Meta class, the text for invalid_choice is not used
    if the field has a queryset and the widget is a multiple select. The default message appears
    instead, untranslated, and the value that the user entered is missing from the rendered page.
    Overriding clean() works around it, but the formset then validates each form twice.""",
)
REBUILD_BM25 = """
import pathlib, re, sys
from rank_bm25 import BM25Okapi
split = lambda text: [w.lower() for w in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", text)]
files = [f for f in pathlib.Path(sys.argv[1]).rglob("*") if f.suffix in (".py", ".js", ".ts")]
BM25Okapi([split(f.read_text(errors="replace")) for f in files]).get_scores(split(sys.argv[2]))
"""
_RSS_PER_MB = 1024**2 if sys.platform == "darwin" else 1024


def run(*command: str | Path, home: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes of one process."""
    started = time.perf_counter()
    environment = os.environ | {"PROTOAGENT_HOME": str(home)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - started, cpu, usage.ru_maxrss / _RSS_PER_MB


def show(label: str, runs: Sequence[tuple[float, ...]]) -> None:
    seconds, cpu, *memory = map(statistics.median, zip(*runs, strict=True))
    peak = f"{memory[0]:.0f}" if memory else ""
    print(f"| {label} | {seconds:.3f} | {cpu:.3f} | {peak} |", flush=True)


def measure_processes(name: str, project: Path, home: Path) -> None:
    context = (Path(sys.executable).with_name("protoagent"), "context", "--json", "--cwd", project)
    show(f"{name}: cold build", [run(*context, QUERIES[0], home=home)])
    show(f"{name}: warm process", [run(*context, query, home=home) for query in QUERIES])


def measure_queries(name: str, project: Path, home: Path) -> None:
    loom = Loom(project, home / "indexes")
    # The folders are watched from the fourth question on.
    for _ in range(5):
        loom.refresh()

    def timed(query: str) -> tuple[float, float]:
        started, cpu = time.perf_counter(), time.process_time()
        loom.pack(query)
        return time.perf_counter() - started, time.process_time() - cpu

    def after_saving(name: str, query: str) -> tuple[float, float]:
        (project / "saving").write_text(f"EDITS = {time.time_ns()}\n")
        (project / "saving").replace(project / name)
        return timed(query)

    runs = [timed(query) for query in QUERIES * 3]
    after_new = [after_saving(f"new{n}.py", query) for n, query in enumerate(QUERIES)]
    after_edits = [after_saving("new0.py", query) for query in QUERIES * 3]
    loom.close()
    show(f"{name}: query in a running process", runs)
    show(
        f"{name}: the same, bug reports only",
        [r for i, r in enumerate(runs) if "\n" in QUERIES[i % len(QUERIES)]],
    )
    show(f"{name}: the first query after an edit", after_edits)
    show(f"{name}: the first query after a new file", after_new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=0)
    args = parser.parse_args()
    print("| Median | Seconds | CPU seconds | Peak MB |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        home, projects = Path(scratch, "home"), {"Loom": Path(scratch, "one")}
        shutil.copytree(args.folder, projects["Loom"])
        for copy in range(args.copies):
            shutil.copytree(args.folder, Path(scratch, "copies", f"copy{copy}"))
            projects[f"Loom, {args.copies} copies"] = Path(scratch, "copies")
        rebuild = (sys.executable, "-P", "-c", REBUILD_BM25, args.folder)
        show("rank-bm25, rebuilt", [run(*rebuild, query, home=home) for query in QUERIES[:3]])
        # A child's peak memory starts from its parent's, so the children go first.
        for measure in (measure_processes, measure_queries):
            for name, project in projects.items():
                measure(name, project, home)


if __name__ == "__main__":
    main()
