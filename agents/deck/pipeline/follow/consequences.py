"""What a change leaves to do: callers to update, names to define, and what it comes back with."""

import re
from collections.abc import Iterator, Sequence

from agents.core.compaction import clip
from agents.deck.pipeline.locate.described import calling
from agents.deck.pipeline.outlines import FUNCTIONS, span
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.syntax import CallShape, call_shape, repeated_literals, squeezed
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_python, is_test
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.calls import calls_in
from agents.deck.pipeline.write.extracting import value_of
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.mechanical import MECHANICAL
from agents.deck.places import Place
from agents.workspace.imports import undefined_names
from agents.workspace.symbols.nodes import text_of
from agents.workspace.symbols.receivers import SELVES

MOST_CALLS = 40
FEEDBACK_TOKENS = 150
NO_LONGER_ASYNC = "no longer async, so call it directly."


def consequences(view: CodeView, job: Job) -> list[Step]:
    """The steps that follow from what was written for a job."""
    after, home = view.text(job.path), Place(job.path, job.step.place.symbol)
    missing = undefined_names(after) - undefined_names(job.text) if is_python(job.path) else set()
    names = sorted(missing & job.asked_names)
    steps = [job.step.then("add", home, name=name, note=f"Write only `{name}`.") for name in names]
    name = job.step.name
    is_stated = re.search(rf"{re.escape(name)}\s*=", job.step.instruction)
    if job.step.kind == "add" and name.isupper() and not is_stated:
        value = squeezed(text_of(value_of(view, name)))
        is_said = value in job.text.replace("'", '"') and value.strip('"') in job.step.instruction
        if is_said or value in map(squeezed, repeated_literals(job.path, job.text)):
            steps.append(job.step.then("rewrite", Place(job.path), uses=name, optional=True))
    for old in (s for s in job.symbols if s.kind in FUNCTIONS and job.shows(s)):
        place, was = Place(job.path, old.qualified), call_shape(job.path, job.lines[span(old)])
        now = view.symbol(place) and call_shape(job.path, view.source(place).split("\n"))
        if was and now:
            steps += _call_steps(view, job.step, place, was, now)
    return steps


def _call_steps(
    view: CodeView, step: Step, callee: Place, was: CallShape, now: CallShape
) -> Iterator[Step]:
    name = callee.name
    old, new = (tuple(p for p in shape.parameters if p not in SELVES) for shape in (was, now))
    is_moved = any(a != b and a in new for a, b in zip(old, new, strict=False))
    is_broken = was.is_async != now.is_async or now.required > was.required or len(new) < len(old)
    # Where the name has several definitions, only the language server can tell the calls apart.
    if not (is_broken or is_moved) or len(view.definitions(name)) != 1:
        return
    for place in list(calls_of(view, callee))[:MOST_CALLS]:
        note, parameters = f"`{name}` now takes ({', '.join(new)}).", None
        if was.is_async != now.is_async:
            note = f"`{name}` is {'now async.' if now.is_async else NO_LONGER_ASYNC}"
        elif len(calls := calls_in(view.source(place), name)) == 1 and calls[0].is_plain:
            count = len(calls[0].arguments)
            is_served = now.required <= was.required and set(calls[0].bound_to(old)) <= set(new)
            if (is_served and not is_moved) or len(old) < count == len(new):
                continue
            parameters = old
        yield step.then(
            "rewrite", place, note=note, subject=name, parameters=parameters, new_parameters=new
        )


def calls_of(view: CodeView, callee: Place) -> Iterator[Place]:
    """Each statement that calls it."""
    own, paths = view.span(callee), filter(is_code, view.files_mentioning(callee.name))
    for path in (path for path in paths if is_python(path) == is_python(callee.path)):
        for call in calling(view, Place(path), lambda n: re.split("[.:]", n)[-1] == callee.name):
            if not (path == callee.path and own.start < view.span(call).stop <= own.stop):
                yield call


async def revisions(
    work: Work, done: Sequence[Step], problem: str, *, from_user: bool
) -> list[Step]:
    """New errors are mended where they are. Anything else goes to the code that it names."""
    view, changes = work.view, work.view.workspace.change_set()
    if done and not from_user:
        notes: dict[Place, str] = {}
        for error in await work.verifier.new_errors(changes):
            line = view.text(error.path).split("\n")[error.line - 1].strip()
            notes.setdefault(view.around(error.path, error.line), f"Fix `{line}`: {error.message}")
        if notes:
            return [done[0].then("rewrite", place, note=note) for place, note in notes.items()]
        trial = await work.verifier.try_change(changes.changes, work.context.emit)
        problem = trial.feedback or problem
    written = [
        s for s in done if s.kind not in MECHANICAL and (from_user or not is_test(s.place.path))
    ]
    written = [s for s in written if not s.place.symbol or view.symbol(s.place)]
    blamed = [s for s in written if s.place.name in identifiers(problem)]
    blamed = blamed or [s for s in written if s.place.path in problem]
    code = [step for step in written if is_code(step.place.path)]
    blamed = blamed or (written if from_user else (code or written)[-1:])
    note = clip(problem, FEEDBACK_TOKENS)
    return list({s.place: s.then("rewrite", s.place, note=note) for s in blamed}.values())
