"""Ranks functions by how likely they are to hold the fault."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cache

from agents.frozen import frozen
from agents.workspace.checks.results import Lines, without_parameters
from agents.workspace.checks.sources import Sources, is_test
from agents.workspace.suspects.frames import StackFrame
from context_loom import Loom, Symbol
from context_loom.parsing import outline

MOST_SUSPECTS = 20
MANY_LINES = 10
Function = tuple[str, Symbol]
Scores = dict[Function, float]
SIGNALS = {
    "coverage": (1.0, "the failing tests run it, and few others do"),
    "frame": (0.5, "it is in the traceback"),
    "title": (0.4, "the failing test is named after it"),
    "called": (0.25, "the failing test or its error names it"),
    "loom": (0.25, "it shares words with the failure"),
    "work": (0.25, "the failing tests run much of it"),
}
"""Each signal runs from 0 to 1, and has a weight and a reason to show."""
NOT_EXECUTED = 0.3
"""What is left of a score where the trace shows that no failing test ran the function."""


@frozen
class Suspect:
    path: str
    symbol: Symbol
    score: float
    reason: str


@frozen
class Symptoms:
    """Any of these may be empty."""

    failing: Sequence[str] = ()
    test_source: str = ""
    message: str = ""
    tracebacks: Sequence[Sequence[StackFrame]] = ()
    executed: Mapping[str, Lines] = field(default_factory=dict)
    """By test, for the failing ones and for passing ones."""


def rank(symptoms: Symptoms, sources: Sources, loom: Loom) -> list[Suspect]:
    signals = signals_of(symptoms, sources, loom)
    suspects = []
    for function in dict.fromkeys(f for scores in signals.values() for f in scores):
        parts = {name: SIGNALS[name][0] * signals[name].get(function, 0) for name in SIGNALS}
        was_run = function in signals["coverage"] or function in signals["frame"]
        score = sum(parts.values()) * (1 if was_run or not signals["coverage"] else NOT_EXECUTED)
        suspects.append(Suspect(*function, score, SIGNALS[max(parts, key=parts.__getitem__)][1]))
    return sorted(suspects, key=lambda s: (-s.score, s.path, s.symbol.start))[:MOST_SUSPECTS]


def signals_of(symptoms: Symptoms, sources: Sources, loom: Loom) -> dict[str, Scores]:
    functions = _Functions(sources)
    coverage, frame = _coverage(symptoms, functions), _frames(symptoms, functions)
    titles = " ".join(without_parameters(test).partition("::")[2] for test in symptoms.failing)
    query = f"{titles}\n{symptoms.test_source}\n{symptoms.message}"
    found = {
        (definition.path, definition.symbol): share
        for definition, share in loom.rank_symbols(query, 50)
        if _is_function(definition.path, definition.symbol)
    }
    called = set(re.findall(r"(\w+)\s*[(.,)]", symptoms.test_source))
    known = {*coverage, *frame, *found}
    for name in () if coverage else sorted(called)[:50]:
        definitions = ((d.path, d.symbol) for d in loom.definitions(name))
        known.update(function for function in definitions if _is_function(*function))
    return {
        "coverage": coverage,
        "frame": frame,
        "title": _title_matches(known, _words(titles)),
        "called": {
            f: 1.0
            for f in known
            if _own_name(f[1]) in called or f"'{f[1].qualified.split('.')[0]}'" in symptoms.message
        },
        "work": _work(symptoms, functions),
        "loom": _scaled(found),
    }


def _coverage(symptoms: Symptoms, functions: "_Functions") -> Scores:
    """Ochiai's measure, for the line of each function that has the highest."""
    failing = {test for test in symptoms.failing if test in symptoms.executed}
    in_failing: Counter[tuple[str, int]] = Counter()
    in_all: Counter[tuple[str, int]] = Counter()
    for test, lines in symptoms.executed.items():
        places = [(path, line) for path, numbers in lines.items() for line in numbers]
        in_all.update(places)
        in_failing.update(places if test in failing else ())
    scores: Scores = defaultdict(float)
    for place, count in in_failing.items():
        if function := functions.at(*place):
            ochiai = count / math.sqrt(len(failing) * in_all[place])
            scores[function] = max(scores[function], ochiai)
    return _scaled(scores)


def _work(symptoms: Symptoms, functions: "_Functions") -> Scores:
    """More lines leave more room for a fault."""
    traces = (symptoms.executed.get(test, {}) for test in symptoms.failing)
    places = {(path, n) for lines in traces for path, numbers in lines.items() for n in numbers}
    counts = Counter(filter(None, (functions.at(*place) for place in places)))
    return {function: min(math.log(count, MANY_LINES), 1) for function, count in counts.items()}


def _title_matches(known: Collection[Function], title: set[str]) -> Scores:
    """The share of a name that is in the title. A word that many names have counts for less."""
    names = {function: _words(_own_name(function[1])) for function in known}
    uses = Counter(word for words in names.values() for word in words)
    return {
        function: len(shared) / len(words) * min(sum(uses[word] ** -0.5 for word in shared), 1)
        for function, words in names.items()
        if (shared := words & title)
    }


def _frames(symptoms: Symptoms, functions: "_Functions") -> Scores:
    scores: Scores = defaultdict(float)
    for traceback in symptoms.tracebacks:
        found = dict.fromkeys(filter(None, map(functions.of_frame, traceback)))
        for depth, function in enumerate(found):
            scores[function] = max(scores[function], 1 / (1 + depth / 2))
    return dict(scores)


class _Functions:
    """Finds the outermost function at a line, since an inner one cannot be shown alone."""

    def __init__(self, sources: Sources) -> None:
        self._symbols = cache(lambda path: outline(path, sources.read(path)).symbols)

    def _in(self, path: str) -> Iterator[Function]:
        return ((path, s) for s in self._symbols(path) if _is_function(path, s))

    def at(self, path: str, line: int) -> Function | None:
        return next((f for f in self._in(path) if f[1].start <= line <= f[1].end), None)

    def of_frame(self, frame: StackFrame) -> Function | None:
        """A pasted traceback may be of an older version, where only the name still holds."""
        named = [f for f in self._in(frame.path) if f[1].name == frame.function]
        nearest = min(named, key=lambda f: abs(f[1].start - frame.line), default=None)
        here = self.at(frame.path, frame.line)
        is_inner = here and nearest and here[1].start <= nearest[1].start <= here[1].end
        return here if here in named or is_inner or not nearest else nearest


def _is_function(path: str, symbol: Symbol) -> bool:
    is_inline_test = symbol.qualified.startswith("tests.")
    return symbol.kind in ("function", "method") and not is_inline_test and not _in_tests(path)


_in_tests = cache(is_test)


def _own_name(symbol: Symbol) -> str:
    """A constructor or an operator goes by its class's name."""
    is_special = symbol.name.startswith("__") or symbol.name == "constructor"
    return symbol.qualified.split(".")[-2:][0] if is_special else symbol.name


def _words(name: str) -> set[str]:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)
    return {word.lower().removesuffix("ing").removesuffix("s") for word in words} - {"test", ""}


def _scaled(scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    return {function: score / best for function, score in scores.items()}
