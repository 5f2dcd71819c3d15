"""What a change leaves to do: callers to update, names to define, errors to mend."""

import re
from collections.abc import Iterator, Sequence

from agents.deck.pipeline.locate.passages import statement_around
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import FUNCTIONS, CodeView, is_code, is_python, name_of, span
from agents.deck.pipeline.write.calls import calls_in
from agents.deck.pipeline.write.imports import undefined_names
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.shapes import CallShape, call_shape, split_comments
from agents.deck.places import Place
from agents.workspace.language_servers import Diagnostic
from agents.workspace.symbols.receivers import SELVES
from context_loom.parsing import language_of

MOST_CALLS = 40


def consequences(view: CodeView, job: Job) -> list[Step]:
    """The steps that follow from what was written for a job."""
    if not is_code(job.path):
        return []
    after, step = view.text(job.path), job.step
    missing = undefined_names(after) - undefined_names(job.text) if is_python(job.path) else set()
    home = Place(job.path, job.symbol.qualified if job.symbol else None)
    steps = [
        Step(
            kind="add",
            place=home,
            instruction=step.instruction,
            name=name,
            part=step.part,
            note=f"Write only `{name}`.",
        )
        for name in sorted(missing & job.asked_names)
    ]
    for old in (symbol for symbol in job.symbols if symbol.kind in FUNCTIONS):
        place = Place(job.path, old.qualified)
        is_shown = job.span.start < old.start <= job.span.stop
        if is_shown and view.symbol(place):
            was = call_shape(job.path, job.lines[span(old)])
            now = call_shape(job.path, view.source(place).split("\n"))
            if was and now and now.breaks_calls_to(was):
                steps += _call_steps(view, step, place, was, now)
    return steps


def _call_steps(
    view: CodeView, step: Step, callee: Place, was: CallShape, now: CallShape
) -> Iterator[Step]:
    name = name_of(callee)
    old, new = (tuple(p for p in shape.parameters if p not in SELVES) for shape in (was, now))
    # Where the name has several definitions, only the language server can tell the calls apart.
    places = list(_calls(view, callee))[:MOST_CALLS] if len(view.definitions(name)) == 1 else []
    for place in places:
        note, parameters = f"`{name}` now takes ({', '.join(new)}). Rewrite this call.", None
        if was.is_async != now.is_async:
            change = "now async" if now.is_async else "no longer async, so call it directly"
            note = f"`{name}` is {change}. Rewrite this line."
        elif len(calls := calls_in(view.source(place), name)) == 1:
            if len(old) < len(calls[0].arguments) == len(new):
                continue
            parameters = old
        call = {"place": place, "note": note, "subject": name, "parameters": parameters}
        yield step.model_copy(
            update=call | {"kind": "rewrite", "optional": False, "uses": "", "alternatives": ()}
        )


def _calls(view: CodeView, callee: Place) -> Iterator[Place]:
    """Each statement that calls it."""
    name, own = name_of(callee), view.span(callee)
    call = re.compile(rf"(?<![\w$]){re.escape(name)}\(")
    for path in view.files_mentioning(name):
        if not is_code(path) or is_python(path) != (language_of(callee.path) == "python"):
            continue
        text = view.text(path)
        for row, line in enumerate(split_comments(path, text.split("\n"))):
            is_own = path == callee.path and own.start <= row < own.stop
            if call.search(line.code) and not is_own and not line.in_string:
                is_closed = line.code.count("(") <= line.code.count(")")
                lines = (row + 1, row + 1) if is_closed else statement_around(path, text, row + 1)
                yield Place(path, lines=lines)


def steps_for_errors(view: CodeView, errors: Sequence[Diagnostic], instruction: str) -> list[Step]:
    """One step for each definition that has a new error."""
    notes: dict[Place, str] = {}
    for error in errors:
        line = view.text(error.path).split("\n")[error.line - 1].strip()
        notes.setdefault(view.around(error.path, error.line), f"Fix `{line}`: {error.message}")
    return [
        Step(kind="rewrite", place=place, instruction=instruction, note=note)
        for place, note in notes.items()
    ]
