"""Turn a reply into the file's new text, or say what is wrong with it."""

import re

from agents.core.errors import ToolError
from agents.core.messages import AssistantMessage
from agents.deck.guided.jobs import Job
from agents.deck.guided.project import Project, is_code, is_python
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.replies import grafting, headers
from agents.deck.guided.replies.fences import code_in
from agents.deck.guided.replies.guards import check_fits_request
from agents.deck.guided.replies.imports import needed_imports, with_imports
from agents.deck.guided.replies.lines import merged
from agents.deck.guided.replies.patches import replacements
from agents.deck.guided.replies.undefined import resolved
from agents.workspace.vetting import objection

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
    check_fits_request(job, after)
    return resolved(project, job, after) if is_python(job.path) else after


def _patched(project: Project, job: Job, pairs: list[tuple[str, str]]) -> str:
    draft = project.workspace.draft()
    try:
        for old, new in pairs:
            draft.edit(job.path, old, new)
    except ToolError as error:
        raise Rejected("Its patch does not apply.", str(error)) from None
    return draft.read(job.path)
