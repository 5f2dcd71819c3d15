"""Keep what a definition's callers depend on: its decorators, modifiers and parameters."""

import re

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import is_python
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.shapes import bare_header, header, parameters, renamed
from agents.deck.guided.wording import Wording, identifiers

_DECORATOR = re.compile(r"\s*(?:@|#\[)([\w.]+)")


def with_old_signature(job: Job, name: str, old: list[str], new: list[str]) -> list[str]:
    """The definition's new lines, without the changes to its opening that were not asked for."""
    new = _old_parameters(job, old, _old_opening(job.wording, name, old, new))
    if not is_python(job.path) or job.wording.touches_types:
        return new
    before, after = header(old), header(new)
    if before and after and bare_header(old) == bare_header(new):
        return [*old[: before[1]], *new[after[1] :]]
    return new


def _old_opening(wording: Wording, name: str, old: list[str], new: list[str]) -> list[str]:
    """A model often starts at `def` or `function`, and leaves out what stood before."""
    (row, before), (new_row, after) = _before_name(name, old), _before_name(name, new)
    dropped = " ".join(set(before.split()) - set(after.split()))
    is_asked = wording.relates_to(dropped) or wording.hints("priva|intern|sync|instance")
    if set(after.split()) < set(before.split()) and not is_asked:
        new = [*new[:new_row], before + new[new_row].removeprefix(after), *new[new_row + 1 :]]
    decorators = " ".join(found[1] for found in map(_DECORATOR.match, old[:row]) if found)
    is_named = wording.relates_to(decorators) or wording.hints("decorator|annotation|attribute")
    if decorators and not new_row and not (wording.removes and is_named):
        return [*old[:row], *new]
    return new


def _before_name(name: str, lines: list[str]) -> tuple[int, str]:
    """The index of the line that names the definition, and what stands before the name there."""
    for row, line in enumerate(lines):
        found = re.search(rf"(?<![\w.$]){re.escape(name)}(?![\w$])", line)
        if found and not _DECORATOR.match(line):
            return row, line[: found.start()]
    return 0, ""


def _old_parameters(job: Job, old: list[str], new: list[str]) -> list[str]:
    before, after = parameters(job.path, old), parameters(job.path, new)
    if before is None or after is None:
        return new
    asked, used = job.wording.identifiers, identifiers("\n".join(old))
    for was, now in zip(before, after, strict=True) if len(before) == len(after) else ():
        if now not in before and now not in asked - used and was not in after:
            new = renamed(job.path, new, now, was)
    differing = _differing(before, parameters(job.path, new) or {})
    unasked = [name for name in differing if not job.wording.relates_to(name) and name not in asked]
    if unasked and not job.wording.hints("param|arg|option|flag|accept|static"):
        advice = f"Keep the parameters as they are: ({', '.join(before)})."
        raise Rejected("It changed parameters unasked.", advice)
    return new


def _differing(before: dict[str, str], after: dict[str, str]) -> set[str]:
    """The parameters that come, go, change places or lose their default."""
    kept = [name for name in before if name in after]
    places = zip(kept, (name for name in after if name in before), strict=True)
    moved = {was for was, now in places if was != now}
    required = {name for name in kept if "=" in before[name] and "=" not in after[name]}
    return (before.keys() ^ after.keys()) | moved | required
