"""Fit Context Loom's weights, cross-validate them by project, and show what each signal adds.

    python benchmarks/loom_fit.py CASES.jsonl... --releases DIR --indexes DIR

A case is a JSON line with `id`, `project`, `package` (`registry`, `name`, `version`), `query`,
`gold_files` and `gold_lines`. Its release lies unpacked in DIR/REGISTRY-NAME-VERSION.
A query of several lines is used twice: whole, and cut to its first line. An `id` may come again
in a later file, on another release. Each use but the first counts for less in the fit.
"""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from context_loom import Loom
from context_loom.ranking import weights

Vector = NDArray[np.float64]

# Signals are scaled alike, so weights are drawn towards one value. On other projects that holds
# up better than drawing them towards zero.
USUAL_WEIGHT = 0.8
RIDGE = 4.0
FIRST_LINES = "first lines"
REPEAT_WEIGHT = 0.4
MAY_BE_NEGATIVE = ("class_body", "commentary", "crowded")
# Signals overlap so much that leaving out a single one shows little.
GROUPS = {
    "words": "words title_words word_pairs likelihood",
    "path": "path path_pairs file_name whole_file_name folder",
    "names": "defines best_member best_name",
    "passages": "best_passage second_passage best_title_share",
    "phrases": "best_phrase title_phrase",
    "places": "frame named",
    "graph": "imported called tested",
    "crowding": "crowded",
    "role": "test prose aside data",
}


@dataclass(frozen=True)
class Choice:
    """The signals of each option in one case, and which options are right."""

    project: str
    suite: str
    weight: float
    options: list[Mapping[str, float]]
    right: NDArray[np.bool_]


class Model:
    """A softmax over each case's options, with the weights in `fixed` left as they are."""

    def __init__(
        self, choices: Sequence[Choice], names: Sequence[str], fixed: Mapping[str, float]
    ) -> None:
        self.choices, self.names = choices, [*names, *fixed]
        self._start = np.array([*(0.0 for _ in names), *fixed.values()])
        self._free = np.array([name not in fixed for name in self.names])
        self._signed = np.array([name in MAY_BE_NEGATIVE for name in self.names])
        self._rows = [
            np.array([[option.get(name, 0) for name in self.names] for option in choice.options])
            for choice in choices
        ]

    def fit(self, skip_project: str = "", without: Sequence[str] = ()) -> Vector:
        """Newton's method. A weight that turns against its signal's meaning is held at zero."""
        used = [
            i for i, c in enumerate(self.choices) if c.project != skip_project and c.right.any()
        ]
        rows = np.vstack([self._rows[i] for i in used])
        right = np.concatenate([self.choices[i].right for i in used])
        sizes = np.array([len(self._rows[i]) for i in used])
        starts = np.cumsum(sizes) - sizes
        case_weight = np.array([self.choices[i].weight for i in used])
        row_weight = np.repeat(case_weight, sizes)

        def shares(values: Vector) -> Vector:
            totals: Vector = np.repeat(np.add.reduceat(values, starts), sizes)
            return values / totals

        kept = np.array([name not in without for name in self.names])
        fitted: Vector = self._start * kept
        free = self._free & kept
        for step in range(9):
            belief = shares(np.exp(rows @ fitted))
            slope = rows.T @ (row_weight * (belief - shares(belief * right)))
            slope += RIDGE * (fitted - USUAL_WEIGHT * ~self._signed)
            means = np.add.reduceat(rows * belief[:, None], starts)
            curve = (rows.T * row_weight * belief) @ rows - (means.T * case_weight) @ means
            curve += RIDGE * np.eye(len(fitted))
            move = np.linalg.solve(curve[np.ix_(free, free)], slope[free])
            fitted[free] -= move / 2 if step < 2 else move
            if step > 2:
                wrong = free & ~self._signed & (fitted < 0)
                fitted[wrong], free = 0, free & ~wrong
        return fitted

    def held_out_ranks(self, without: Sequence[str] = ()) -> list[float]:
        """Each case's best right option, ranked by weights fitted on the other projects."""
        fit = cache(lambda project: self.fit(project, without))
        ranks = []
        for choice, rows in zip(self.choices, self._rows, strict=True):
            ordered = choice.right[np.argsort(-rows @ fit(choice.project), kind="stable")]
            ranks.append(int(ordered.argmax()) + 1 if ordered.any() else np.inf)
        return ranks

    def summary(self, ranks: Sequence[float]) -> str:
        """Acc@1, Acc@5 and MRR for each suite."""
        cells = []
        for suite in dict.fromkeys(choice.suite for choice in self.choices):
            own = np.array(
                [r for r, c in zip(ranks, self.choices, strict=True) if c.suite == suite]
            )
            hits = f"{np.mean(own == 1):.1%} {np.mean(own <= 5):.1%}"
            cells.append(f"{suite}: {hits} {np.mean(1 / own):.3f}")
        return " | ".join(cells)


def requests(case_files: Sequence[Path]) -> Iterator[tuple[dict[str, Any], str, float, str]]:
    """Each use of a case, with its suite, its weight and its text."""
    seen = set()
    for file in case_files:
        for case in map(json.loads, filter(None, file.read_text("utf-8").split("\n"))):
            is_new = case["id"] not in seen
            seen.add(case["id"])
            yield case, file.stem, 1 if is_new else REPEAT_WEIGHT, case["query"]
            first_line, _, rest = case["query"].strip().partition("\n")
            if rest and is_new:
                yield case, FIRST_LINES, REPEAT_WEIGHT, first_line


def collect(
    case_files: Sequence[Path], releases: Path, indexes: Path
) -> Iterator[tuple[Choice, Choice]]:
    """For each query, the choice among files and the choice among the right files' passages."""
    open_release = cache(lambda folder: Loom(releases / folder, indexes)._answers())
    for case, suite, weight, text in requests(case_files):
        found = open_release("{registry}-{name}-{version}".format(**case["package"])).candidates(
            text
        )
        gold = [candidate.file.path in case["gold_files"] for candidate in found]
        passages = {
            passage: signals
            for candidate, is_gold in zip(found, gold, strict=True)
            if is_gold
            for passage, signals in candidate.passages.items()
        }
        hit = [
            any(p.start <= line <= p.end for line in case["gold_lines"].get(p.path, ()))
            for p in passages
        ]
        yield (
            Choice(case["project"], suite, weight, [c.signals for c in found], np.array(gold)),
            Choice(case["project"], suite, weight, list(passages.values()), np.array(hit)),
        )


def report(title: str, model: Model) -> None:
    print(f"\n{title}: Acc@1, Acc@5 and MRR with each project held out in turn")
    print(model.summary(model.held_out_ranks()))
    print(json.dumps(dict(zip(model.names, model.fit().round(2).tolist(), strict=True))))


def report_groups(model: Model) -> None:
    """The shortlist stays as it is; only the final order changes."""
    for group, names in GROUPS.items():
        kept = {*names.split(), *GROUPS["words"].split()}
        others = [name for name in model.names if name not in kept]
        print(f"words + {group:10}{model.summary(model.held_out_ranks(others))}")
        print(f"all   - {group:10}{model.summary(model.held_out_ranks(names.split()))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--releases", type=Path, required=True)
    parser.add_argument("--indexes", type=Path, required=True)
    args = parser.parse_args()
    pairs = list(collect(args.cases, args.releases, args.indexes))
    files = Model([pair[0] for pair in pairs], list(weights.FILE), weights.FILE_BY_JUDGEMENT)
    passages = Model([pair[1] for pair in pairs if pair[1].options], list(weights.PASSAGE), {})
    report("Files", files)
    report_groups(files)
    report("Passages of the right file", passages)


if __name__ == "__main__":
    main()
