"""Parts of a request that small models skip by habit, and that the syntax tree can carry out."""

import builtins
import re

from agents.deck.pipeline.outlines import VALUES, outline_of, span
from agents.deck.pipeline.syntax import CallShape, call_shape, nodes, repeated_literals
from agents.deck.pipeline.view import CodeView
from agents.deck.pipeline.write.jobs import Job, spliced
from agents.workspace.symbols.nodes import text_of
from agents.workspace.symbols.spans import comment_start


def with_constants_used(job: Job, after: str) -> str:
    """A new constant takes the place of its literal: in the named function, or if repeated."""
    asked = job.asked_names - {symbol.name for symbol in job.symbols}
    symbols = outline_of(job.path, after).symbols
    target = next((s for s in symbols if s.qualified == job.step.place.symbol), None)
    for symbol in (s for s in symbols if s.kind in VALUES and s.name in asked):
        if re.search(rf"{re.escape(symbol.name)}\s*=", job.step.instruction):
            continue
        value = after.split("\n")[symbol.start - 1].partition("=")[2].strip(" ;").replace("'", '"')
        same, rows = {value, value.replace('"', "'")}, range(symbol.end, after.count("\n") + 1)
        if target and value.strip('"') in job.step.instruction:
            rows = range(max(target.start, symbol.end), target.end)
        elif same.isdisjoint(repeated_literals(job.path, job.text)):
            continue
        data = after.encode()
        for node in reversed(list(nodes(job.path, after.split("\n")))):
            is_whole = node.is_named and not (node.parent and text_of(node.parent) in same)
            if is_whole and text_of(node) in same and node.start_point[0] in rows:
                data = data[: node.start_byte] + symbol.name.encode() + data[node.end_byte :]
        after = data.decode()
    return after


def with_asked_error(view: CodeView, job: Job, after: str) -> str:
    """A model raises a built-in error for one that it does not know. That one extends it."""
    asked = re.search(r"(?<!not |n.t |ver )\braise (?:an? )?`?(\w+Error)\b", job.step.instruction)
    raised = {name for name in re.findall(r"raise (\w+)", after) if f"raise {name}" not in job.text}
    bases = [name for name in raised - job.asked_names if hasattr(builtins, name)]
    if not (asked and len(bases) == 1) or hasattr(builtins, asked[1]):
        return after
    blocks = [s for s in outline_of(job.path, after).symbols if s.kind not in VALUES]
    if asked[1] in after or view.files_mentioning(asked[1]) or not blocks:
        return after
    at = comment_start(job.path, after, blocks[0].start) - 1
    lines = after.replace(f"raise {bases[0]}", f"raise {asked[1]}").split("\n")
    return spliced(lines, (slice(at, at), [f"class {asked[1]}({bases[0]}):", "    pass", "", ""]))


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
