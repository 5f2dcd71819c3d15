"""Refuse an edit that is sound code, and plainly not what the request asks for."""

import re
from collections import Counter

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import FUNCTIONS, VALUES, is_code, span
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.shapes import is_hollow
from agents.deck.guided.wording import identifiers
from context_loom.parsing import outline

_BOUND = re.compile(r"\b(?:when|if|unless) \w+ (?:is|equals|==) ([1-9]\d*)\b(?!\.\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_PLAIN_NUMBER = re.compile(
    rf"(?:\bto|\bbe|=) {_NUMBER.pattern}(?:\.?$|[.,;]\s| (?:in|and|so|because|instead)\b)", re.M
)


def check_fits_request(job: Job, after: str) -> None:
    """Raises Rejected."""
    if is_code(job.path):
        _check_definitions(job, after)
    _check_items(job, after)
    _check_literals(job, after)
    _check_number(job, after)
    _check_condition(job, after)


def _check_definitions(job: Job, after: str) -> None:
    """The old ones stay, and a new one is there and has a body."""
    symbols, wording = outline(job.path, after).symbols, job.wording
    left = {symbol.qualified for symbol in symbols}
    scope = job.symbol.qualified if job.symbol and job.symbol.kind != "class" else None
    for symbol in job.outline.symbols:
        is_local = symbol.qualified.rpartition(".")[0] == scope
        if symbol.qualified not in left and not is_local and not wording.relates_to(symbol.name):
            raise Rejected(f"It dropped `{symbol.name}`.", f"Keep `{symbol.name}`.")
    if job.name and job.name not in identifiers(after):
        raise Rejected("It did not hold the new definition.", f"Write `{job.name}` itself.")
    new = [s for s in symbols if s.name == job.name and s.kind in FUNCTIONS]
    is_stub = new and all(is_hollow(job.path, after.split("\n")[span(s)]) for s in new)
    if is_stub and not wording.hints("stub|empty|placeholder|abstract|nothing"):
        raise Rejected("It had no body.", f"Write the body of `{job.name}` out.")


def _check_items(job: Job, after: str) -> None:
    """Adding to a list or a table takes nothing out of it."""
    wording = job.wording
    is_value = job.kind == "rewrite" and job.symbol and job.symbol.kind in VALUES
    is_collection = is_value and re.search(r"[])}];?$", job.shown)
    adds = wording.hints("add|append|insert|put|includ") and not wording.hints("instead|replac")
    if is_collection and adds and not wording.removes:
        before, now = (Counter(re.findall(r"\w+", text)) for text in (job.text, after))
        if lost := next(iter(before - now), None):
            raise _left_out(lost)


def _check_literals(job: Job, after: str) -> None:
    """Where a value or a guessed place is edited, one of the request's values must come or go."""
    wording = job.wording
    is_value = job.symbol.kind in VALUES if job.symbol else job.kind == "lines"
    is_guess = job.is_guess and not wording.hints(r"exact|example|e\.g")
    wanted = [*wording.literals, *wording.numbers]
    if not (is_value or is_guess) or job.kind == "add" or wording.hints(r"by \d|line \d"):
        return
    gone, come = _only_in(job.text, after), _only_in(after, job.text)
    moved = any(gone.count(value) != come.count(value) for value in wanted)
    digits = (number.replace(".", "").strip("0") or "0" for number in wording.numbers)
    if wanted and not moved and not any(found in re.sub("[._]", "", come) for found in digits):
        raise _left_out(wanted[-1])


def _check_number(job: Job, after: str) -> None:
    """A setting that is given a number without a unit gets that number, or that percentage."""
    is_setting = job.symbol.kind in VALUES if job.symbol else not is_code(job.path)
    is_plain = _PLAIN_NUMBER.search(job.wording.prose)
    if job.kind in ("add", "create") or not (is_setting and is_plain):
        return
    come = _only_in(after, job.text).replace("_", "")
    asked = job.wording.numbers
    forms = {_shortest(form) for number in asked for form in (number, f"0.{number:0>2}")}
    if forms.isdisjoint(map(_shortest, _NUMBER.findall(come))):
        raise _left_out(asked[-1])


def _only_in(text: str, other: str) -> str:
    return "\n".join(Counter(text.split("\n")) - Counter(other.split("\n")))


def _shortest(number: str) -> str:
    number = re.sub(r"(?:\.0+)+$", "", number)
    return number.rstrip("0") if number.count(".") == 1 else number


def _left_out(value: str) -> Rejected:
    return Rejected(f"It left out {value}.", f"Your last try leaves out {value}.")


def _check_condition(job: Job, after: str) -> None:
    """A request for one case is not met by a change to all cases."""
    wording = job.wording
    if job.kind != "rewrite" or not wording.has_condition or wording.removes:
        return
    before, now = (Counter(re.findall(r"[\w.]+|\S", text)) for text in (job.text, after))
    only_takes_away = now < before and wording.hints(r"not\b|only|unless|\w+n't")
    bound = _BOUND.search(wording.prose)
    is_untested = bound and bound[1] not in job.shown and now[bound[1]] <= before[bound[1]]
    if only_takes_away or (is_untested and not wording.hints("exact|crash|fail|wrong")):
        advice = "Change it only for the case that the request names. Use an `if`."
        raise Rejected("It changed more cases than the one named.", advice)
