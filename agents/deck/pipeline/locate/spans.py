"""The smallest span that is enough for a step, and the other definitions that it needs."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import PurePosixPath

from agents.deck.pipeline.outlines import CONTAINERS, FUNCTIONS, VALUES, holds, members, outermost
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.syntax import dedented, repeated_literals, statement_around
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_python, is_test, stems
from agents.deck.pipeline.write.jobs import Job
from agents.deck.places import Place
from context_loom.tokens import estimate_tokens

SMALL_FILE = 45
"""Lines. A longer file is never shown whole."""
LONG_FUNCTION = 120
SHORT = 12
"""Lines of a definition or a text that is shown whole."""
PARAGRAPH = 8
MOST_BACKGROUND = 4


def job_for(view: CodeView, step: Step, window: int) -> Job:
    path, symbol = step.place.path, view.symbol(step.place)
    job = Job(step, view.text(path), _span(view, step), symbol)
    is_long = symbol and job.shown.count("\n") > LONG_FUNCTION and step.kind == "rewrite"
    wanted = stems(step.instruction) - stems(step.place.symbol or "")
    if is_long and (best := _best_line(job.lines[job.span][1:], wanted)):
        lines = statement_around(path, job.text, job.span.start + 1 + best, widest=True)
        return job_for(view, step.but(place=Place(path, lines=lines)), window)
    if 3 * estimate_tokens(job.shown) > window:
        raise Unclear(
            f"{step.place} is too long for this model. Tag fewer lines, as @{path}:10-20."
        )
    has_background = is_code(path) and step.kind not in ("document", "repair")
    known = list(dict(_background(view, job)).items()) if has_background else []
    return replace(job, background=dict(known[:MOST_BACKGROUND]))


def is_single(view: CodeView, path: str) -> bool:
    """Whether the file is little more than one function or class."""
    blocks = [s for s in outermost(view.symbols(path)) if s.kind not in VALUES]
    return len(blocks) == 1 and view.text(path).count("\n") <= SMALL_FILE


def fills_its_file(view: CodeView, place: Place) -> bool:
    """Whether the file is little more than this function and its helpers."""
    names = {function.name for function in view.functions(place.path)}
    is_small = view.text(place.path).count("\n") <= SMALL_FILE
    return is_small and len(names) > 1 and names <= identifiers(view.source(place))


def _span(view: CodeView, step: Step) -> slice:
    path, symbol = step.place.path, view.symbol(step.place)
    if symbol and symbol.kind in CONTAINERS:
        # A long class, or one that only gains a member, is shown up to its first method's end.
        method = next((m for m in members(symbol, view.symbols(path)) if m.kind in FUNCTIONS), None)
        # A new method whose header is written for the model cannot turn into a copy of the class.
        is_pinned = step.kind == "add" and f"{step.name}(" in step.instruction and is_python(path)
        is_long = symbol.end - symbol.start >= SMALL_FILE
        if method and (is_long or not (step.kind == "rewrite" or is_pinned)):
            is_short = method.end - method.start <= SMALL_FILE // 2
            return slice(symbol.start - 1, method.end if is_short else method.start - 1)
    elif step.kind in ("create", "test", "add"):
        return slice(0, 0)
    elif not (is_code(path) or step.place.lines or symbol):
        return _passage(view, path, step.instruction)
    elif symbol and symbol.kind == "function" and step.kind == "rewrite" and is_single(view, path):
        return view.span(Place(path))
    return view.span(step.place)


def _passage(view: CodeView, path: str, words: str) -> slice:
    """The paragraph or section of a text that fits best. Where none does, the text's end."""
    lines = view.text(path).rstrip("\n").split("\n")
    # A fence that is shown would be taken for the end of the reply's own.
    lines = ["" if line.lstrip().startswith("```") else line for line in lines]
    best = _best_line(lines, stems(words) - stems(PurePosixPath(path).name))
    if re.search(r"(?<!\S)--\w", words):
        # A new option goes beside the others, if they are listed.
        listed = (n for n, line in enumerate(lines, 1) if re.match(r"[\s*`-]*--\w", line))
        is_known = any(flag in view.text(path) for flag in re.findall(r"--\w[\w-]+", words))
        best = best if is_known else max(listed, default=best)
    if section := next((s for s in view.symbols(path) if s.start == best), None):
        return slice(best - 1, min(section.end, best + 2 * SHORT))
    if not best and len(lines) <= SHORT and "```" not in view.text(path):
        return slice(0, len(lines))
    row = best or max((n for n, line in enumerate(lines, 1) if line.strip()), default=1)
    gaps = [n for n, line in enumerate(lines) if not line.strip()]
    start = max((n + 1 for n in gaps if n < row), default=0)
    end = min((n for n in gaps if n >= row), default=len(lines))
    reach = 2 if end - start > PARAGRAPH else PARAGRAPH
    return slice(max(start, row - 1 - reach), min(end, row + reach))


def _best_line(lines: Sequence[str], wanted: frozenset[str]) -> int:
    """The number of the line that shares the rarest wanted words, even misspelt; 0 for none."""
    words = [stems(line) for line in lines]
    counts = Counter(word for line in words for word in line)
    # A line that has the request's number is more often another setting than the one to change.
    found = {word for word in wanted if word in counts and not word.isdigit()}
    rare = [word for word, count in counts.items() if count == 1 and not word.isdigit()]
    found.update(*(get_close_matches(word, rare, cutoff=0.85) for word in wanted if len(word) > 4))
    weights = {word: math.log(1 + len(lines) / counts[word]) for word in found}
    scores = [sum(weights.get(word, 0) for word in line) / (len(line) + 8) ** 0.3 for line in words]
    return scores.index(max(scores)) + 1 if any(scores) else 0


def _background(view: CodeView, job: Job) -> Iterator[tuple[Place, str]]:
    """What the words name beside the shown lines, and the record whose field they speak of."""
    step, shown = job.step, identifiers(job.shown)
    own = {s.name for s in job.symbols if job.shows(s) or (job.symbol and holds(s, job.symbol))}
    called = re.findall(r"(\w+)\(", step.instruction)
    for name in re.findall(r"[A-Za-z_$][\w$]*", f"{step.subject} {step.uses} {step.instruction}"):
        is_code_like = "_" in name or not name.islower() or name in called
        is_due = name in (step.subject, step.uses, step.place.name)
        is_wanted = name not in own and (is_due or (is_code_like and name not in shown))
        places = view.definitions(name) if is_wanted else []
        if len(places) == 1 and not is_test(places[0].path) and (symbol := view.symbol(places[0])):
            lines = view.source(places[0]).split("\n")
            is_short = len(lines) <= (LONG_FUNCTION if step.kind == "test" else SHORT)
            yield places[0], dedented(lines) if is_short else f"{symbol.signature} ..."
    is_constant = step.kind == "add" and step.name.isupper()
    for literal in repeated_literals(job.path, job.text) if is_constant else ():
        row = job.text.count("\n", 0, job.text.index(literal))
        yield Place(job.path, lines=(row + 1, row + 1)), job.lines[row].strip()
    if step.kind == "test":
        # Only the constants and the helpers that the function reads show which inputs are valid.
        places = view.definitions(step.subject)[:1]
        for place in places:
            used = (view.definitions(name)[:1] for name in sorted(identifiers(view.source(place))))
            near = [p for found in used for p in found if p.path == place.path or p.name.isupper()]
            places += [p for p in near if p not in places][: MOST_BACKGROUND - len(places)]
        shown = identifiers("\n".join(map(view.source, places[:1])))
        yield from ((p, dedented(view.source(p).split("\n")[:SHORT])) for p in places[1:])
    elif step.kind == "add" and not shown:
        shown = identifiers(
            " ".join(re.findall(rf"{re.escape(step.name)}\((.*?)\)", step.instruction))
        )
    elif step.kind != "rewrite" or step.subject or view.kind(step.place) in CONTAINERS:
        return
    missing = stems(step.instruction) - stems(job.shown)
    for name in sorted(
        {word.capitalize() for word in shown if word.islower() and len(word) > 2} - own
    ):
        for place in view.definitions(name)[:1]:
            source = view.source(place)
            is_record = view.kind(place) in CONTAINERS and source.count("\n") < SHORT
            fields = stems(" ".join(re.findall(r"(\w+)(?::| =)", source)))
            if is_record and (step.alternatives or step.kind != "rewrite" or missing & fields):
                yield place, source
