"""A request for two things is not met by one of them."""

import re

from agents.deck.guided.locating.names import Mention, mentions, named_files
from agents.deck.guided.project import FUNCTIONS, Project
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.wording import KINDS, Wording
from agents.workspace.text import TextFile
from context_loom import Definition

_CHANGING = "make|fix|rename|remove|delete|drop|set|change|update|document"
_NEXT_CLAUSE = re.compile(
    rf"""(?:\band|\bthen|;),?\ (?:also\ |then\ )?(?!make\ (?:it|them|sure)\b)
    (?=(?:{_CHANGING}|add|(?:use|call|mention|import|export)\ (?:it|them))\b)""",
    re.VERBOSE,
)


def check_every_clause(project: Project, wording: Wording) -> None:
    """Raises Unclear if the staged change reaches none of the places that some clause names."""
    clauses = _NEXT_CLAUSE.split(wording.text.rpartition("\nNow: ")[2])
    for clause in map(Wording, clauses) if len(clauses) > 1 else ():
        named = [d for m in mentions(project, clause) if _is_target(m) for d in m.definitions]
        reached = [_is_changed(project, definition) for definition in named]
        reached += [path in project.workspace.staged for path in named_files(project, clause)]
        if reached and not any(reached):
            undone = clause.text.strip(" ,.")
            raise Unclear(f'That would leave "{undone}" undone. Ask for one change at a time.')


def _is_target(mention: Mention) -> bool:
    name = mention.name
    is_object = name.follows(rf"^(?:{_CHANGING})(?: the)?(?: {KINDS})?") and mention.is_certain
    is_setting = name.follows("in|inside|from") or name.gains_docs
    return is_object or (is_setting and mention.kind in FUNCTIONS)


def _is_changed(project: Project, definition: Definition) -> bool:
    change = project.workspace.staged.get(definition.path)
    if change is None:
        return False
    lines = TextFile(change.path, change.before or b"").text.split("\n")
    # With the lines on each side, where a doc comment or a last statement may have been added.
    around = lines[max(definition.symbol.start - 2, 0) : definition.symbol.end + 1]
    return "\n".join(around) not in project.text(change.path)
