"""What a language server infers for `x.name`, which the syntax alone can only guess.

A server's own rename is not used. It passes over strings, stubs, untyped receivers and imports that
it cannot resolve without a word, and goes ahead where an override or a fixture would break.
"""

from dataclasses import replace
from pathlib import Path

from agents.workspace.language_servers.navigation import Position, definitions
from agents.workspace.language_servers.servers import SandboxFromThread, column_of
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.member_names import MemberNames
from agents.workspace.symbols.nodes import text_of
from agents.workspace.symbols.receivers import SELVES
from agents.workspace.symbols.references import References
from agents.workspace.symbols.source import Occurrence
from agents.workspace.symbols.verdicts import Verdict, agreed
from context_loom.sources import read_text

MOST_QUESTIONS = 2_000


def with_inferred_types(
    target: Target, found: References, sandbox: SandboxFromThread | None
) -> References:
    """Settle each use through a receiver by where the server says that it is defined."""
    verdicts: dict[Occurrence, Verdict] = dict.fromkeys(target.mentions, False)
    verdicts |= dict.fromkeys(found.sure, True) | dict.fromkeys(found.unsure, None)
    asked = list(filter(_needs_a_type, target.mentions))[:MOST_QUESTIONS]
    if not asked:
        return found
    workspace = target.project.workspace
    answers = definitions(workspace, target.source.path, list(map(_position, asked)), sandbox)
    known = {_position(m): verdicts[m] for m in target.mentions if m.is_token}
    is_member = isinstance(found.names, MemberNames)
    for mention, places in zip(asked, answers, strict=False):
        # A place that does not spell the name, such as `__getattr__`, settles nothing.
        foreign = {place for place in places if _is_in_a_library(place, target.name)}
        if places and all(place in known or place in foreign for place in places):
            said = agreed(known.get(place, False) for place in places)
            # The server may have taken one of two like-named modules for the other.
            contested = verdicts[mention] is not False and not said and not is_member
            verdicts[mention] = None if contested else said
    sure = [mention for mention, verdict in verdicts.items() if verdict]
    unsure = [mention for mention, verdict in verdicts.items() if verdict is None]
    return replace(found, sure=sure, unsure=unsure)


def _needs_a_type(mention: Occurrence) -> bool:
    own = text_of(mention.receiver) in SELVES
    return bool(mention.receiver) and not own and text_of(mention.separator) != "::"


def _position(mention: Occurrence) -> Position:
    data = mention.source.data
    before = data[data.rfind(b"\n", 0, mention.start) + 1 : mention.start]
    return Position(mention.source.path, mention.line, column_of(before.decode()))


def _is_in_a_library(place: Position, name: str) -> bool:
    file = Path(place.path)
    lines = (read_text(file) or "").split("\n") if file.is_absolute() else []
    return "".join(lines[place.line - 1 : place.line])[place.column :].startswith(name)
