"""Refuse an edit that is sound code, and plainly not what the request asks for."""

import re
from collections import Counter

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import VALUES, is_code
from agents.deck.guided.replies import Rejected
from context_loom.parsing import outline

_BOUND = re.compile(r"\b(?:when|if|unless) \w+ (?:is|equals|==) ([1-9]\d*)\b(?!\.\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_PLAIN_NUMBER = re.compile(
    rf"(?:\bto|\bbe|=) {_NUMBER.pattern}(?:\.?$|[.,;]\s| (?:in|and|so|because|instead)\b)", re.M
)


def check_fits_request(job: Job, after: str) -> None:
    """Raises Rejected."""
    _check_neighbours(job, after)
    _check_literals(job, after)
    _check_number(job, after)
    _check_condition(job, after)


def _check_neighbours(job: Job, after: str) -> None:
    if is_code(job.path):
        left = {symbol.qualified for symbol in outline(job.path, after).symbols}
        for symbol in job.outline.symbols:
            owner = symbol.qualified.rpartition(".")[0]
            is_local = job.symbol and owner == job.symbol.qualified and job.symbol.kind != "class"
            if (
                symbol.qualified not in left
                and not is_local
                and not job.wording.relates_to(symbol.name)
            ):
                raise Rejected(f"It dropped `{symbol.name}`.", f"Keep `{symbol.name}`.")


def _check_literals(job: Job, after: str) -> None:
    """Where a value or a guessed place is edited, one of the request's values must come or go."""
    is_value = job.symbol.kind in VALUES if job.symbol else job.kind == "lines"
    wanted = [*job.wording.literals, *job.wording.numbers]
    if (
        not (is_value or job.is_guess)
        or not wanted
        or job.kind == "add"
        or job.wording.hints(r"by \d|line \d")
    ):
        return
    if not is_value and job.wording.hints(r"exact|example|e\.g"):
        return
    digits = [number.replace(".", "").strip("0") or "0" for number in job.wording.numbers]
    old, new = set(job.lines), set(after.split("\n"))
    gone, come = "\n".join(old - new), "\n".join(new - old)
    if not any(gone.count(value) != come.count(value) for value in wanted) and not any(
        digit in re.sub("[._]", "", come) for digit in digits
    ):
        raise _left_out(wanted[-1])


def _check_number(job: Job, after: str) -> None:
    """A setting that is given a number without a unit gets that number, or that percentage."""
    is_setting = job.symbol.kind in VALUES if job.symbol else not is_code(job.path)
    if (
        job.kind in ("add", "create")
        or not is_setting
        or not _PLAIN_NUMBER.search(job.wording.prose)
    ):
        return
    come = "\n".join(set(after.split("\n")) - set(job.lines)).replace("_", "")
    asked = job.wording.numbers
    forms = {_shortest(form) for number in asked for form in (number, f"0.{number:0>2}")}
    if forms.isdisjoint(map(_shortest, _NUMBER.findall(come))):
        raise _left_out(asked[-1])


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
