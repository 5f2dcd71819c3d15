"""Deleting and renaming, which the syntax tree does once the model has said what is meant."""

import re
from pathlib import PurePosixPath

from agents.core.messages import AssistantMessage
from agents.deck.guided.jobs import Job
from agents.deck.guided.locating.names import new_files
from agents.deck.guided.project import Project, is_code
from agents.deck.guided.questions import Operation
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.shapes import call_statements, is_local, renamed
from agents.deck.guided.wording import GLUE, KINDS, WHOLE, Name, Wording, identifiers
from agents.workspace.vetting import objection
from context_loom import Symbol
from context_loom.words import split_words

TERSE = 3
_PART = r"doc\w*|comment|param\w*|arg\w*|calls?|import|decorator"
_NAMING = "call|name|known as"


def may_be_mechanical(job: Job) -> bool:
    """Whether the question is worth its seconds before any code is asked for."""
    wording = job.wording
    if job.kind != "rewrite" or not job.symbol:
        return False
    name = _name_of(job.symbol, wording)
    if wording.renames or (name and wording.hints(_NAMING)):
        return True
    if name and wording.is_foreign:
        return _is_terse(job) or any(
            n.is_marked and n.last not in job.elsewhere for n in wording.names
        )
    return wording.removes and not (name and name.is_setting)


def may_ask_for_docs(job: Job) -> bool:
    """Otherwise a model that cannot make a change could pass with a docstring that describes it."""
    wording = job.wording
    return wording.is_foreign or _is_terse(job) or wording.hints("expla|note|summar|mention")


def mechanical_call(job: Job, operation: Operation) -> AssistantMessage | None:
    """The call that does it, if the request's own text bears out the model's reading."""
    if job.kind != "rewrite" or not job.symbol:
        return None
    symbol, wording = job.symbol, job.wording
    place = {"path": job.path, "symbol": symbol.qualified}
    if operation.action == "delete" and _is_whole(job, symbol, operation.what):
        return AssistantMessage.calling("delete_symbol", **place)
    if operation.action == "rename" and (to := _new_name(job, symbol, operation)):
        name = _name_of(symbol, wording)
        is_inside = name and name.is_setting and not name.follows(f"name of(?: the)?(?: {KINDS})?")
        inner = identifiers(operation.what) & identifiers(job.shown) - {symbol.name}
        is_meant = not inner or symbol.name in identifiers(f"{operation.what} {operation.to}")
        if is_meant and not is_inside and not (name and name.precedes(_PART)):
            return AssistantMessage.calling("rename_symbol", **place, to=to)
    return None


def with_local_renamed(job: Job, operation: Operation) -> str | None:
    """The file with a parameter or variable of the job's function renamed."""
    if operation.action != "rename" or job.kind != "rewrite" or not job.symbol:
        return None
    meant = identifiers(operation.what) & job.wording.identifiers - {job.symbol.name}
    names = [name for name in meant if is_local(job.path, job.text, job.symbol, name)]
    to = _new_name(job, job.symbol, operation)
    if len(names) != 1 or not to or not job.wording.hints(f"renam|{_NAMING}"):
        return None
    lines = list(job.lines)
    lines[job.span] = renamed(job.path, lines[job.span], names[0], to)
    return None if objection(job.path, job.text, after := "\n".join(lines)) else after


def without_calls(job: Job, operation: Operation) -> str | None:
    """The file without the statements that only make the call named, such as a print."""
    wording = job.wording
    is_asked = wording.removes or wording.hints(r"(?:not?|\w+n't|stop|never|without)\b")
    if (
        operation.action != "delete"
        or job.kind != "rewrite"
        or not is_asked
        or wording.has_condition
    ):
        return None
    named = Wording(operation.what).words & wording.words
    named -= set(split_words(" ".join(n.text for n in wording.names if n.is_setting)))
    old = job.lines[job.span]
    fits = {
        (lines.start, lines.stop): len(named.intersection(split_words("".join(old[lines]))))
        for callee, lines in call_statements(job.path, old)
        if not named.isdisjoint(split_words(callee))
    }
    best = [lines for lines, shared in fits.items() if shared == max(fits.values())]
    if not best or (len(best) > 1 and not re.search(r"s\b", operation.what)):
        return None
    gone = {job.span.start + index for lines in best for index in range(*lines)}
    after = "\n".join(line for index, line in enumerate(job.lines) if index not in gone)
    return None if objection(job.path, job.text, after) else after


def file_call(
    project: Project, path: str, wording: Wording, operation: Operation
) -> AssistantMessage:
    """The call that deletes or moves a whole file. Raises Unclear while other code needs it."""
    stem = PurePosixPath(path).stem
    users = project.loom.files_mentioning(stem) if is_code(path) else []
    if users := [user for user in users if user != path and is_code(user)]:
        raise Unclear(f"{path} may still be needed: see {', '.join(users[:5])}.")
    targets = new_files(project, wording)
    is_whole = set(split_words(operation.what)) <= WHOLE.union(split_words(path))
    if operation.action == "delete" and is_whole and not targets:
        return AssistantMessage.calling("delete_file", path=path)
    if operation.action == "rename" and len(targets) == 1:
        to = targets[0] if "/" in targets[0] else str(PurePosixPath(path).with_name(targets[0]))
        return AssistantMessage.calling("move_file", path=path, to=to)
    raise Unclear(f"It is not clear what is to become of {path}. Say so in other words.")


def _is_terse(job: Job) -> bool:
    """Whether the request is too short to describe a behaviour, in whatever language."""
    names = " ".join(name.text for name in job.wording.names if name.is_marked)
    return len(job.wording.words - set(split_words(names))) <= TERSE and not job.wording.numbers


def _name_of(symbol: Symbol, wording: Wording) -> Name | None:
    return next((name for name in wording.names if name.last == symbol.name), None)


def _is_whole(job: Job, symbol: Symbol, what: str) -> bool:
    """Whether what is to go is the symbol itself, and no part of it."""
    # A small model reads `disable` as `delete` too, so its word alone is not enough.
    if not job.wording.removes:
        return False
    words = set(split_words(what)) - WHOLE
    if name := _name_of(symbol, job.wording):
        own = set(split_words(f"{symbol.qualified} {job.path}"))
        listed = set(split_words(" ".join(job.elsewhere)))
        acts = name.precedes(r"(?:should|must|to)(?! be\b| go\b)|(?:drop|remove|delete)s|doesn't")
        is_partial = name.is_setting or name.precedes(f"{_PART}|(?:has|contains) an?")
        is_named = bool(words) or symbol.name in identifiers(what)
        return not is_partial and not acts and is_named and words <= own | listed
    labelled = re.search(
        rf"(?:^\W*\w+|\bof|\bout) the(?: \S+){{0,4}}? {KINDS}\b", job.wording.prose
    )
    partial = labelled and re.search(r"\b(?:from|in|inside)\b", labelled[0])
    return bool(labelled) and not partial and not words.isdisjoint(split_words(job.shown))


def _new_name(job: Job, symbol: Symbol, operation: Operation) -> str | None:
    """A word of the request that names nothing yet. Small models mix up which name is the old."""
    taken = identifiers(job.shown) | job.elsewhere | {symbol.qualified.partition(".")[0]}
    free = [n for n in job.wording.names if n.last not in taken and not n.follows("calls?|uses?")]
    free = [name for name in free if name.text not in job.wording.paths or name.follows("to")]

    def may_be_word(word: str) -> bool:
        return word.lower() not in GLUE and (
            job.wording.hints(f"renam|{_NAMING}") or _is_terse(job)
        )

    for answer in (operation.to, operation.what):
        last = re.split(r"\.|::", answer.strip("`()"))[-1]
        fits = [name for name in free if name.last == last]
        if fits and (fits[0].is_marked or (answer == operation.to and may_be_word(last))):
            return last
    marked = {name.last for name in free if name.is_marked}
    old = _name_of(symbol, job.wording)
    is_naming = job.wording.hints("renam|name|called|call it") or (old and old.follows("call"))
    return marked.pop() if len(marked) == 1 and is_naming else None
