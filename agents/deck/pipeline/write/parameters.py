"""A parameter that a function gains."""

import re

from agents.deck.pipeline.outlines import outline_of, span
from agents.deck.pipeline.syntax import CallShape, call_shape
from agents.deck.pipeline.write.jobs import Job, spliced


def gained_parameter(job: Job, after: str) -> tuple[str, CallShape, slice] | None:
    """The one parameter that the job's function gains, and the function's new shape and lines."""
    symbols = outline_of(job.path, after).symbols
    new = next((span(s) for s in symbols if s.qualified == job.step.place.symbol), None)
    if not (job.symbol and new and job.step.kind == "rewrite"):
        return None
    was = call_shape(job.path, job.lines[span(job.symbol)])
    now = call_shape(job.path, after.split("\n")[new])
    if not (was and now) or len(now.parameters) != len(was.parameters) + 1:
        return None
    return next(((name, now, new) for name in now.parameters if name not in was.parameters), None)


def without_new_default(job: Job, after: str) -> tuple[str, str] | None:
    """The parameter with a default that the job's function gains, and the file without that."""
    if not (gained := gained_parameter(job, after)):
        return None
    (name, now, rows), lines = gained, after.split("\n")
    value = r"""(?:[\w.-]+|"[^"]*"|'[^']*')"""
    default = rf"(\b{re.escape(name)}\b(?:: [^=]+?)?)\s*=\s*{value}(?=,?\s*\))"
    code, count = re.subn(default, r"\1", "\n".join(lines[rows]), count=1)
    return (
        (name, spliced(lines, (rows, [code])))
        if count and now.parameters[now.required :] == (name,)
        else None
    )
