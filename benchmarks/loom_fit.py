"""Report Context Loom's accuracy from the output of `loom_signals.py`, and refit its weights.

    python benchmarks/loom_fit.py SIGNALS.jsonl... [--fit PROJECT...]

With `--fit`, the weights are fitted on those projects, and the others are ranked by the result.
"""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from context_loom.ranking import weights
from context_loom.ranking.ranker import weigh

Row = dict[str, Any]
Vector = NDArray[np.float64]

# A few hundred cases cannot settle twenty weights, so each is drawn towards its present value.
RIDGE = 25.0
NEWTON_STEPS = 8


def fit(
    choices: Sequence[Sequence[Row]], start: Mapping[str, float], fixed: Mapping[str, float]
) -> dict[str, float]:
    """The weights under which a softmax over each choice's options best picks a right one."""
    prior = np.array(list(start.values()))
    prepared = [
        (
            np.array([[option["signals"].get(name, 0) for name in start] for option in options]),
            np.array([weigh(option["signals"], fixed) for option in options]),
            np.array([option["right"] for option in options]),
        )
        for options in choices
        if any(option["right"] for option in options)
    ]
    fitted: Vector = prior.copy()
    for _ in range(NEWTON_STEPS):
        slope, curve = RIDGE * (fitted - prior), RIDGE * np.eye(len(prior))
        for rows, offsets, right in prepared:
            belief = np.exp(rows @ fitted + offsets)
            belief /= belief.sum()
            mean = belief @ rows
            slope += mean - (belief * right) @ rows / belief[right].sum()
            curve += (rows.T * belief) @ rows - np.outer(mean, mean)
        fitted -= np.linalg.solve(curve, slope)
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
    return f"{language}, {'checkouts' if row['checkout'] else 'releases'}"


def refit(rows: Sequence[Row], projects: Sequence[str]) -> None:
    used = [row["candidates"] for row in rows if row["project"] in projects]
    files = fit(used, weights.FILE, weights.FILE_BY_JUDGEMENT)
    passages = [[p for c in found if c["right"] for p in c["passages"]] for found in used]
    print("FILE =", json.dumps(files))
    print("PASSAGE =", json.dumps(fit(passages, weights.PASSAGE, {})))
    others = sorted((row for row in rows if row["project"] not in projects), key=kind)
    for name, group in groupby(others, key=kind):
        places = [place(row["candidates"], files | weights.FILE_BY_JUDGEMENT) for row in group]
        print(f"| {name}, not fitted on | {hits(places)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("signals", type=Path, nargs="+")
    parser.add_argument("--fit", nargs="+", metavar="PROJECT")
    args = parser.parse_args()
    lines = (line for file in args.signals for line in file.read_text("utf-8").splitlines())
    rows = list(map(json.loads, lines))
    print("| | Cases | File first | In five | With a function | First | In five | Line in pack |")
    report(rows, lambda row: row["project"])
    report(rows, kind)
    if args.fit:
        refit(rows, args.fit)


if __name__ == "__main__":
    main()
