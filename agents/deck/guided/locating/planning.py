"""Decide the job for a place: its kind, and the smallest span that is enough."""

import re
from dataclasses import replace

from agents.deck.guided.jobs import Job, Kind
from agents.deck.guided.locating.names import mentions, new_name
from agents.deck.guided.locating.passages import best_line, block_around
from agents.deck.guided.project import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    Project,
    is_code,
    is_python,
    members,
    outermost,
    span,
)
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.shapes import comment_above, docstring
from agents.deck.guided.wording import Wording, identifiers
from agents.deck.places import Place
from context_loom import Symbol
from context_loom.parsing import language_of
from context_loom.tokens import estimate_tokens

SPAN_SHARE = 0.2
"""Of the window. The reply is as long again, and the estimate of tokens may be low."""
LONGEST_FUNCTION = 60
SHORT_CLASS = 25
MOST_CONTEXT = 4


def plan(
    project: Project, place: Place, wording: Wording, window: int, *, is_revision: bool
) -> Job:
    """The job for a located place. A revision goes over what is there, and adds nothing."""
    text = project.text(place.path)
    named = mentions(project, wording)
    job = Job(
        "create",
        place.path,
        text,
        wording,
        slice(0, 0),
        elsewhere=frozenset(m.name.last for m in named if m.is_certain),
        may_document=wording.touches_docs,
    )
    wanted = None if is_revision else new_name(project, wording, named)
    name = wanted.last if wanted else ""
    if place.lines and not 1 <= place.lines[0] <= min(place.lines[1], len(job.lines)):
        raise Unclear(f"There are no lines {place}.")
    if place.lines:
        job = replace(job, kind="lines", span=slice(place.lines[0] - 1, place.lines[1]))
        job = _as_symbol(job) or job
    elif place.symbol:
        job = _on_symbol(job, _symbol(job, place.symbol), name)
    elif text.strip():
        # Java has no definitions outside a class.
        home = job.outline.symbols[:1] if language_of(job.path) == "java" else ()
        job = _addition(job, next(iter(home), None), name)
    else:
        job = replace(job, name=name)
    room = window * SPAN_SHARE
    if job.kind not in ("add", "lines") and job.symbol and job.symbol.kind in FUNCTIONS:
        job = _narrowed(job, room)
    if estimate_tokens(job.shown) > room:
        raise Unclear(f"{place} is too long for this model's window. Tag fewer lines of it.")
    known = [d.symbol for m in named if m.is_certain for d in m.definitions[:1]]
    others = [s.signature for s in known if s.signature.rstrip() not in job.shown]
    return replace(job, context=(*_imports(job), *others)[:MOST_CONTEXT])


def _symbol(job: Job, name: str) -> Symbol:
    symbols = job.outline.symbols
    fits = [s for s in symbols if s.qualified == name] or [s for s in symbols if s.name == name]
    if not fits:
        raise Unclear(f"{job.path} does not define {name}.")
    if job.wording.hints("method|function") and fits[0].kind in CONTAINERS:
        return next((symbol for symbol in fits if symbol.kind == "impl"), fits[0])
    if not job.wording.hints("setter"):
        fits = [s for s in fits if not job.lines[s.start - 1].endswith(".setter")] or fits
    # Overloads and declarations are short, and come before the definition that does the work.
    return max(fits, key=lambda symbol: symbol.end - symbol.start)


def _as_symbol(job: Job) -> Job | None:
    """Lines that are exactly one function get the guards that a function has."""
    fits = (s for s in job.outline.symbols if span(s) == job.span and s.kind in FUNCTIONS)
    symbol = next(fits, None)
    return _on_symbol(job, symbol, "") if symbol else None


def _on_symbol(job: Job, symbol: Symbol, name: str) -> Job:
    if not is_code(job.path):
        return replace(job, kind="lines", span=span(symbol))
    if name or (job.wording.adds_definition and symbol.kind in CONTAINERS):
        return _addition(job, symbol, name)
    lines, where = job.lines, span(symbol)
    if symbol.kind in CONTAINERS and symbol.end - symbol.start >= SHORT_CLASS:
        where = _head(job, symbol)
    start = comment_above(job.path, job.text, symbol).start
    if is_python(job.path):
        doc = docstring(job.path, lines[where])
        is_bare = doc is not None and doc.start == doc.stop
    else:
        is_bare = start == where.start and symbol.kind not in VALUES
        where = slice(start if job.may_document else where.start, where.stop)
    kind: Kind = "rewrite"
    if not job.wording.asks_for_more:
        has_header = symbol.kind in FUNCTIONS and docstring(job.path, lines[where]) is not None
        kind = "annotate" if job.wording.annotates and has_header else kind
        kind = "document" if job.wording.documents and is_bare else kind
    return replace(job, kind=kind, symbol=symbol, span=where)


def _head(job: Job, container: Symbol) -> slice:
    """A class up to the end of its first method, which usually sets up its state."""
    methods = [m for m in members(container, job.outline.symbols) if m.kind in FUNCTIONS]
    if not methods:
        return span(container)
    is_short = methods[0].end - methods[0].start < SHORT_CLASS
    return slice(container.start - 1, methods[0].end if is_short else methods[0].start - 1)


def _addition(job: Job, anchor: Symbol | None, name: str) -> Job:
    """Show the state that a method needs, or one short neighbour for its style."""
    where = slice(0, 0)
    if anchor and anchor.kind in CONTAINERS:
        where = _head(job, anchor)
    elif anchor and anchor.end - anchor.start < SHORT_CLASS:
        where = span(anchor)
    elif not is_python(job.path):
        functions = [s for s in outermost(job.outline.symbols) if s.kind in FUNCTIONS]
        shortest = min(functions, key=lambda s: s.end - s.start, default=None)
        where = span(shortest) if shortest and shortest.end - shortest.start < 8 else where
    return replace(job, kind="add", symbol=anchor, name=name, span=where)


def _narrowed(job: Job, room: float) -> Job:
    """Of a long function, only its opening or the statement that the request is about."""
    assert job.symbol
    if job.shown.count("\n") < LONGEST_FUNCTION and estimate_tokens(job.shown) <= room:
        return job
    if job.kind != "rewrite":
        return replace(job, span=slice(job.span.start, job.span.start + SHORT_CLASS))
    lines = job.lines[job.span]
    if doc := docstring(job.path, lines):
        lines[: doc.stop] = [""] * doc.stop
    lines[0] = ""
    best = best_line(lines, job.wording, job.symbol.qualified)
    if best is None:
        return job
    start, end = block_around(job.path, job.text, job.span.start + best)
    return replace(job, kind="lines", span=slice(start - 1, end))


def _imports(job: Job) -> list[str]:
    """The file's one-line imports of names that the request uses."""
    lines = (job.lines[i.start - 1].strip() for i in job.outline.imports if i.start == i.end)
    wanted = {name.text for name in job.wording.names if name.is_marked}
    wanted = {part for name in wanted for part in re.split(r"\.|::", name)}
    return [line for line in dict.fromkeys(lines) if wanted & identifiers(line)]
