"""A reply is refused only for what is surely wrong. A doubt is a reason to try again."""

import builtins
import re
from collections.abc import Iterator

from agents.deck.obligations.dropped import dropped_code
from agents.deck.pipeline.outlines import FUNCTIONS, VALUES, outline_of, span
from agents.deck.pipeline.steps import Rejected, Unchanged
from agents.deck.pipeline.syntax import bare_code
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_python, stems
from agents.deck.pipeline.write.calls import calls_in
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.parameters import gained_parameter
from agents.deck.request.sentences import ENCLOSED
from agents.patterns import regex
from agents.workspace.imports import undefined_names
from agents.workspace.vetting import find_problem

LONG_GAP = 10
"""Lines. A reply that skips more without a reason has only quoted the function."""
_EMPTY_BODY = regex(r"\s*(?:pass|\.\.\.)|[{}\s;]*")
_CLASS_NAME = regex(r"\b(?:[A-Z][a-z]+){2,}\b")
_NUMBER = regex(r"(?<![\w.])\d+(?:\.\d+)*")


def refuse_faults(view: CodeView, job: Job, after: str) -> None:
    """Raises Rejected."""
    if after == job.text:
        raise Unchanged
    if (problem := find_problem(job.path, job.text, after)) and problem.certain:
        # The model does not see its last reply, and would take "that" for the code shown.
        raise Rejected(problem.message.partition("\n")[0], "Write all of the code, and no more.")
    old = {symbol.qualified: job.lines[span(symbol)] for symbol in job.symbols}
    new = after.split("\n")
    for symbol in outline_of(job.path, after).symbols:
        lines, was = new[span(symbol)], old.get(symbol.qualified, [])
        is_due = symbol.name in job.asked_names or symbol.name == job.step.place.name
        if symbol.kind in FUNCTIONS and is_due and lines != was:
            _refuse_stub(job, symbol.name, was, lines)
    if (helper := job.step.uses) and after.count(helper) <= job.text.count(helper):
        raise Rejected(f"It does not use `{helper}`.", f"Use `{helper}`.")
    was_missing, missing = (
        view.imports.missing_modules(job.path, text) for text in (job.text, after)
    )
    if missing - was_missing:
        raise Rejected(f"There is no module `{min(missing - was_missing)}`.")
    # In a fragment that lacks names already, one more proves nothing.
    is_complete = is_python(job.path) and not undefined_names(job.text)
    if is_complete and (made_up := sorted(undefined_names(after) - job.asked_names)):
        raise Rejected(f"`{made_up[0]}` is not defined.", f"There is no `{made_up[0]}`.")


def _refuse_stub(job: Job, name: str, old: list[str], new: list[str]) -> None:
    is_hollow = len(new) > 1 and all(map(_EMPTY_BODY.fullmatch, bare_code(job.path, new)[1:]))
    if is_hollow and not new[0].lstrip().startswith("@"):
        raise Rejected("It had no body.", f"Write the body of `{name}` out.")
    lost, come = [line for line in old if line not in new], set(new) - set(old)
    is_excerpt = len(lost) > LONG_GAP + 5 * len(come) and len(come) < len(new) - 1
    has_no_result = "return" in identifiers("\n".join(old)) - identifiers("\n".join(new))
    is_only_a_guard = has_no_result and re.search(r"\b(?:raise|throw)\b", "".join(new[-3:]))
    if is_only_a_guard or (is_excerpt and not job.relates_to("\n".join(lost))):
        raise Rejected("It left code out.", f"Write all of `{name}`.")


def doubts(job: Job, after: str) -> list[str]:
    """Each is worded as advice for the next try."""
    step, found = job.step, []
    if problem := find_problem(job.path, job.text, after):
        found.append(problem.message)
    if is_code(job.path) and step.kind == "rewrite":
        dropped = dropped_code(job.path, job.text, after, step.instruction)
        found += [f"Keep `{lost.lines}` and the rest." for lost in dropped if lost.sure][:1]
    come = "\n".join(set(after.split("\n")) - set(job.lines))
    if step.kind == "add" and step.name and step.name not in identifiers(come):
        found.append(f"Write `{step.name}`.")
    fields = set(re.findall(r"\bself\.(\w+)", come)) - identifiers(job.text) - job.asked_names
    fields -= set(re.findall(r"self\.(\w+)(?=[^\n=(]*(?<![<>!])=[^=])", come))
    fields -= set(re.findall(r"def (\w+)", come))
    found += [f"There is no `self.{name}`." for name in sorted(fields)]
    code = ENCLOSED.sub(lambda text: text[0] * ("{" in text[0]), after)
    offered = (place.name for place in job.background if f"{place.name}(" in step.instruction)
    found += [f"Call `{name}`." for name in offered if name and not calls_in(code, name)]
    gained = gained_parameter(job, after)
    if gained and gained[0] in gained[1].parameters[:-1][:1] and not job.relates_to("first"):
        found.append(f"Put `{gained[0]}` last.")
    if step.replaces:
        found += _call_doubts(job, come)
    quoted = [text[1:-1] for text in ENCLOSED.findall(step.instruction) if text[0] != "`"]
    if len(quoted) == 2 and any(text in job.shown for text in quoted):
        found += [f'Write "{text}" just so.' for text in quoted if text not in job.shown + come]
    flags = re.findall(r"(?<!\S)--\w[\w-]+", step.instruction)
    found += [f"Mention `{flag}`." for flag in flags if flag not in after]
    unread = {flag[2:].replace("-", "_") for flag in flags if is_python(job.path)}
    unread = {
        name
        for name in unread
        if "parse_args" in code and not re.search(rf"args.*\b{name}\b", code)
    }
    found += [f"Use `args.{name}`." for name in sorted(unread)]
    coined = set(_CLASS_NAME.findall(step.instruction.partition("\n")[0])) - identifiers(after)
    found += [
        f"Define `{name}`, and raise it."
        for name in sorted(coined)
        if re.search(r"raise |throw ", come) and not hasattr(builtins, name)
    ]
    is_setting = job.symbol.kind in VALUES if job.symbol else not is_code(job.path)
    numbers = _NUMBER.findall(step.instruction)
    digits = [number.replace(".", "").strip("0") for number in numbers]
    if is_setting and numbers and not any(d in re.sub("[._]", "", come) for d in digits):
        found.append(f"Use {numbers[-1]}.")
    return found


def _call_doubts(job: Job, new: str) -> Iterator[str]:
    """A call gives way to one that the request speaks of, and keeps its message."""
    callee = "".join(re.findall(r"(?m)^\s*([\w.:]+)!?\(", new)[:1])
    if not job.shown.startswith(job.step.replaces):
        yield from [f"Do without `{job.step.replaces}`."] * (f"{job.step.replaces}" in new)
        return
    ours, asked = ({word[:3] for word in stems(text)} for text in (callee, job.step.instruction))
    if not ours & asked:
        yield f"Do not call `{callee}`."
    message = stems(" ".join(ENCLOSED.findall(job.shown)))
    if callee != job.step.replaces and message - stems(new) - stems(job.step.instruction):
        yield "Keep the words of the message."
