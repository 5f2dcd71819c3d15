"""The smallest span that is enough for a step, and the other definitions that it needs."""

import re
from collections.abc import Iterator

from agents.deck.pipeline.locate.passages import best_line, passage, statement_around
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.view import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    CodeView,
    identifiers,
    is_code,
    is_test,
    members,
    outermost,
    stems,
)
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.shapes import dedented, repeated_literals
from agents.deck.places import Place
from context_loom import Symbol
from context_loom.tokens import estimate_tokens

SMALL_FILE = 45
"""Lines. A longer file is never shown whole."""
LONG_FUNCTION = 120
SHORT_DEFINITION = 12
MOST_BACKGROUND = 3


def job_for(view: CodeView, step: Step, window: int) -> Job:
    path, text = step.place.path, view.text(step.place.path)
    symbol = view.symbol(step.place)
    if step.kind in ("create", "test") or (step.kind == "add" and not _is_class(symbol)):
        where = slice(0, 0)
    elif not (is_code(path) or step.place.lines or symbol):
        first, last = passage(path, text, step.instruction)
        where = slice(first - 1, last)
    else:
        where = view.span(step.place)
    if symbol and _is_class(symbol):
        where = _class_span(view, step, symbol, where)
    elif symbol and step.kind == "rewrite" and is_single(view, path) and symbol.kind == "function":
        where = view.span(Place(path))
    job = Job(step, path, text, where, symbol)
    is_long = symbol and job.shown.count("\n") > LONG_FUNCTION and step.kind == "rewrite"
    wanted = stems(step.instruction) - stems(step.place.symbol or "")
    if is_long and (best := best_line(job.lines[where][1:], wanted)):
        lines = statement_around(path, text, where.start + 1 + best, widest=True)
        return job_for(view, step.model_copy(update={"place": Place(path, lines=lines)}), window)
    if 3 * estimate_tokens(job.shown) > window:
        raise Unclear(
            f"{step.place} is too long for this model. Tag fewer lines, as @{path}:10-20."
        )
    known = list(dict.fromkeys(_background(view, job)))[:MOST_BACKGROUND]
    background = f"For reference:\n{job.fence}" + "\n\n".join(known) + "\n```" if known else ""
    return Job(step, path, text, where, symbol, background)


def is_single(view: CodeView, path: str) -> bool:
    """Whether the file is little more than one function or class."""
    blocks = [s for s in outermost(view.symbols(path)) if s.kind not in VALUES]
    return len(blocks) == 1 and view.text(path).count("\n") <= SMALL_FILE


def _is_class(symbol: Symbol | None) -> bool:
    return bool(symbol and symbol.kind in CONTAINERS)


def _class_span(view: CodeView, step: Step, symbol: Symbol, where: slice) -> slice:
    """A long class, or one that only gains a member, is shown up to its first method's end."""
    methods = [m for m in members(symbol, view.symbols(step.place.path)) if m.kind in FUNCTIONS]
    if not methods or (step.kind == "rewrite" and where.stop - where.start <= SMALL_FILE):
        return where
    is_short = methods[0].end - methods[0].start <= SMALL_FILE // 2
    return slice(where.start, methods[0].end if is_short else methods[0].start - 1)


def _background(view: CodeView, job: Job) -> Iterator[str]:
    """What the words name beside the shown lines, and the record whose field they speak of."""
    step, shown = job.step, identifiers(job.shown)
    if not is_code(job.path) or step.kind in ("document", "repair"):
        return
    own = {s.name for s in job.symbols if job.span.start < s.start <= job.span.stop}
    own.update((step.place.symbol or "").split(".")[:-1])
    names = re.findall(r"[A-Za-z_$][\w$]*", f"{step.subject} {step.uses} {step.instruction}")
    for name in dict.fromkeys(names):
        is_code_like = "_" in name or not name.islower() or f"{name}(" in step.instruction
        is_due = name in (step.subject, step.uses) or (job.symbol and name == job.symbol.name)
        places = view.definitions(name) if (is_code_like or is_due) and name not in own else []
        if len(places) == 1 and (name not in shown or is_due) and not is_test(places[0].path):
            yield _brief(view, places[0], whole=step.kind == "test")
    if step.kind == "add" and step.name.isupper():
        for literal in repeated_literals(job.path, job.text)[:MOST_BACKGROUND]:
            yield next(line.strip() for line in job.lines if literal in line)
    if step.kind != "rewrite" or step.subject or _is_class(job.symbol):
        return
    missing = stems(step.instruction) - stems(job.shown)
    for name in sorted(word.capitalize() for word in shown if word.islower() and len(word) > 2):
        for place in view.definitions(name)[:1] if name not in own else ():
            source = view.source(place)
            is_small = view.kind(place) in CONTAINERS and source.count("\n") < SHORT_DEFINITION
            if is_small and (
                step.alternatives or missing & stems(" ".join(re.findall(r"(\w+)(?::| =)", source)))
            ):
                yield source


def _brief(view: CodeView, place: Place, *, whole: bool) -> str:
    symbol, lines = view.symbol(place), view.source(place).split("\n")
    is_short = len(lines) <= (LONG_FUNCTION if whole else SHORT_DEFINITION)
    return dedented(lines) if is_short or not symbol else f"{symbol.signature} ..."
