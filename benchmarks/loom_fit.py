"""Report Context Loom's accuracy from the output of `loom_signals.py`, and refit its weights.

    python benchmarks/loom_fit.py SIGNALS.jsonl... [--fit]

With `--fit`, each project is also ranked by file weights that were fitted on all the others.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from context_loom.ranking import weights
from context_loom.ranking.ranker import weigh
from context_loom.roles import FileRole, role_of

Row = dict[str, Any]
Vector = NDArray[np.float64]

# File weights are drawn towards 0, so that a project that is left out has had no say in them.
# The passages' signals overlap too much for that, and are drawn towards their present weights.
FILE_RIDGE, PASSAGE_RIDGE = 1.2, 15.0
# Not fitted: they mostly repeat other signals, but break ties sensibly in a small project.
TIE_BREAKERS = ("words", "word_pairs", "whole_file_name")
# A commit's message was written with the fix in hand, so it is less like a request than an issue.
COMMIT_WORTH = 0.35
NEWTON_STEPS = 8


def fit(
    choices: Sequence[tuple[float, Sequence[Row]]],
    start: Mapping[str, float],
    fixed: Mapping[str, float],
    ridge: float,
) -> dict[str, float]:
    """The weights under which a softmax over each choice's options best picks a right one.

    A choice comes with how much it counts.
    """
    prior = np.array(list(start.values()))
    prepared = [
        (
            worth,
            np.array([[option["signals"].get(name, 0) for name in start] for option in options]),
            np.array([weigh(option["signals"], fixed) for option in options]),
            np.array([option["right"] for option in options]),
        )
        for worth, options in choices
        if any(option["right"] for option in options)
    ]
    fitted: Vector = prior.copy()
    for _ in range(NEWTON_STEPS):
        slope, curve = ridge * (fitted - prior), ridge * np.eye(len(prior))
        for worth, rows, offsets, right in prepared:
            belief = np.exp(rows @ fitted + offsets)
            belief /= belief.sum()
            mean = belief @ rows
            slope += worth * (mean - (belief * right) @ rows / belief[right].sum())
            curve += worth * ((rows.T * belief) @ rows - np.outer(mean, mean))
        step = np.linalg.solve(curve, slope)
        fitted -= step / max(1, np.abs(step).max())
    return dict(zip(start, fitted.round(2).tolist(), strict=True))


def place(options: Sequence[Row], table: Mapping[str, float]) -> int:
    """Where the first right option stands under these weights; 0 if there is none."""
    ordered = sorted(options, key=lambda option: -weigh(option["signals"], table))
    return next((number for number, option in enumerate(ordered, 1) if option["right"]), 0)


def hits(places: Sequence[int]) -> str:
    shares = (np.mean([0 < found <= most for found in places] or 0) for most in (1, 5))
    return " | ".join([str(len(places)), *(f"{share:.1%}" for share in shares)])


def report(rows: Sequence[Row], key: Callable[[Row], str]) -> None:
    for name, group in groupby(sorted(rows, key=key), key=key):
        own = list(group)
        functions = [row["function"] for row in own if row["function"] is not None]
        line = np.mean([row["line"] for row in own])
        print(f"| {name} | {hits([row['file'] for row in own])} | {hits(functions)} | {line:.1%} |")


def kind(row: Row) -> str:
    language = "Python" if row["language"] == "python" else "Other languages"
    return f"{language}, {'issues' if row['issue'] else 'commit messages'}"


def worth_of(row: Row) -> float:
    return 1 if row["issue"] else COMMIT_WORTH


def file_weights(rows: Sequence[Row]) -> dict[str, float]:
    """Only source files are fitted on: no case's answer is a test, but a user's may be."""
    fixed = {name: weights.FILE[name] for name in TIE_BREAKERS}
    start = {name: 0.0 for name in weights.FILE if name not in fixed}
    choices = [
        (worth_of(row), [c for c in row["candidates"] if role_of(c["path"]) is FileRole.CODE])
        for row in rows
    ]
    return fixed | fit(choices, start, fixed | weights.FILE_BY_JUDGEMENT, FILE_RIDGE)


def refit(rows: Sequence[Row]) -> None:
    passages = [
        (worth_of(row), [p for c in row["candidates"] if c["right"] for p in c["passages"]])
        for row in rows
    ]
    print("FILE =", json.dumps(file_weights(rows)))
    print("PASSAGE =", json.dumps(fit(passages, weights.PASSAGE, {}, PASSAGE_RIDGE)))
    places = defaultdict(list)
    for project in {row["project"] for row in rows}:
        others = [row for row in rows if row["project"] != project]
        table = file_weights(others) | weights.FILE_BY_JUDGEMENT
        for row in rows:
            if row["project"] == project:
                places[kind(row)].append(place(row["candidates"], table))
    for name in sorted(places):
        print(f"| {name}, each project left out of the fit | {hits(places[name])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("signals", type=Path, nargs="+")
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    lines = (line for file in args.signals for line in file.read_text("utf-8").splitlines())
    rows = list(map(json.loads, lines))
    print("| | Cases | File first | In five | With a function | First | In five | Line in pack |")
    report(rows, lambda row: row["project"])
    report(rows, kind)
    if args.fit:
        refit(rows)


if __name__ == "__main__":
    main()
