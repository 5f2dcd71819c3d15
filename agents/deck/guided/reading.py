"""Turn a reply into the file's new text, or say what is wrong with it."""

import re
from collections import Counter

from agents.core.errors import ToolError
from agents.core.messages import AssistantMessage
from agents.deck.guided import grafting, headers
from agents.deck.guided.imports import needed_imports, with_imports
from agents.deck.guided.jobs import Job
from agents.deck.guided.lines import merged
from agents.deck.guided.patches import replacements
from agents.deck.guided.pieces import pieces_of
from agents.deck.guided.project import VALUES, Project, is_code, is_python
from agents.deck.guided.references import resolved
from agents.deck.guided.replies import Rejected, code_in
from agents.deck.guided.shapes import docstring, header, is_comment
from agents.workspace.vetting import objection
from context_loom.parsing import outline, syntax_errors

UNCHANGED = "Your last try changed nothing. Make the change."
CUT_OFF = "Your last try was cut off. Write less."
_READERS = {
    "rewrite": grafting.rewritten,
    "document": headers.documented,
    "annotate": headers.annotated,
    "add": grafting.extended,
    "create": grafting.created,
    "lines": merged,
}
_BOUND = re.compile(r"\b(?:when|if|unless) \w+ (?:is|equals|==) ([1-9]\d*)\b(?!\.\d)")
_DEFINED = re.compile(r"(?:\w+ )*(\w+)\s*[(=:]")


def new_text(project: Project, job: Job, reply: AssistantMessage, prefill: str = "") -> str:
    """Raises Rejected unless the reply makes a sound change."""
    code = code_in(reply.text, job.path, prefill)
    if reply.stop_reason == "length" and not (code.is_fenced and is_code(job.path)):
        raise Rejected("It was cut off.", CUT_OFF)
    if job.text and (pairs := replacements(reply.text)):
        after = _patched(project, job, pairs)
    else:
        after = _READERS[job.kind](job, code)
        if is_code(job.path) and job.kind in ("rewrite", "annotate", "add"):
            after = with_imports(job.path, after, needed_imports(job, code, after))
    if after == job.text:
        raise Rejected("It changed nothing.", UNCHANGED)
    if reason := objection(job.path, job.text, after):
        # The model does not see its last reply, and would take "that" for the code shown.
        raise Rejected(reason.partition("\n")[0], re.sub(r"^That\b", "Your last try", reason))
    _check_neighbours(job, after)
    _check_literals(job, after)
    _check_condition(job, after)
    return resolved(project, job, after) if is_python(job.path) else after


def is_complete(job: Job, reply: str, prefill: str) -> bool:
    """Whether all that is wanted has been written, so that the model can be stopped."""
    if not is_code(job.path) or "SEARCH" in reply:
        return False
    code = code_in(reply[: reply.rfind("\n")], job.path, prefill)
    if code.is_fenced or "```" not in reply or job.kind in ("create", "lines"):
        return code.is_fenced
    lines = code.text.split("\n")
    if job.kind == "annotate" and job.symbol:
        return header(headers.from_def(code.text, job.symbol.name)) is not None
    if job.kind == "document":
        if not is_python(job.path):
            return is_comment(job.path, lines[0]) and not is_comment(job.path, lines[-1])
        doc = docstring(job.path, lines)
        return bool(doc and lines[doc]) and not syntax_errors(job.path, code.text)
    if len(lines) < 3 or lines[-2].strip() or lines[-1][:1].isspace():
        return False
    written = "\n".join(lines[:-1])
    pieces = pieces_of(job.path, written)
    name = job.name or (job.symbol.name if job.symbol and job.kind == "rewrite" else "")
    if all(piece.name != name for piece in pieces) or syntax_errors(job.path, written):
        return False
    following = _DEFINED.match(lines[-1])
    wanted = job.wording.identifiers.union(*(piece.uses for piece in pieces)) - {name, "print"}
    return not (following and following[1] in wanted) and not lines[-1].startswith("@")


def _patched(project: Project, job: Job, pairs: list[tuple[str, str]]) -> str:
    draft = project.workspace.draft()
    try:
        for old, new in pairs:
            draft.edit(job.path, old, new)
    except ToolError as error:
        raise Rejected("Its patch does not apply.", str(error)) from None
    return draft.read(job.path)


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
        raise Rejected(f"It left out {wanted[-1]}.", f"Your last try leaves out {wanted[-1]}.")


def _check_condition(job: Job, after: str) -> None:
    """A request for one case is not met by a change to all cases."""
    wording = job.wording
    if job.kind != "rewrite" or not wording.hints(r"(?:when|if|unless)\b") or wording.removes:
        return
    before, now = (Counter(re.findall(r"[\w.]+|\S", text)) for text in (job.text, after))
    only_takes_away = now < before and wording.hints(r"not\b|only|unless|\w+n't")
    bound = _BOUND.search(wording.prose)
    is_untested = bound and bound[1] not in job.shown and now[bound[1]] <= before[bound[1]]
    if only_takes_away or (is_untested and not wording.hints("exact|crash|fail|wrong")):
        advice = "Change it only for the case that the request names. Use an `if`."
        raise Rejected("It changed more cases than the one named.", advice)
