"""Sort every mention of a name into those that mean the target and those that may."""

from collections.abc import Callable
from dataclasses import dataclass

from agents.workspace.symbols.compiled_names import (
    CNames,
    CompiledNames,
    GoNames,
    JavaNames,
    RustNames,
)
from agents.workspace.symbols.dialects import GO, JAVA, PYTHON, RUST, SCRIPT, C, Dialect
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.member_names import MemberNames, is_member
from agents.workspace.symbols.nodes import ancestors, contains, previous, text_of
from agents.workspace.symbols.python_names import PythonNames
from agents.workspace.symbols.script_names import ScriptNames
from agents.workspace.symbols.source import Occurrence

Names = MemberNames | PythonNames | ScriptNames | CompiledNames

_TOP_LEVEL: dict[Dialect, Callable[[Target], Names]] = {
    PYTHON: PythonNames,
    SCRIPT: ScriptNames,
    GO: GoNames,
    RUST: RustNames,
    JAVA: JavaNames,
    C: CNames,
}
_FILES_NAMED = 5


@dataclass(frozen=True)
class References:
    names: Names
    sure: list[Occurrence]
    unsure: list[Occurrence]


def find_references(target: Target) -> References:
    member = is_member(target.token, target.symbol)
    names = MemberNames(target) if member else _TOP_LEVEL[target.source.dialect](target)
    own = {target.source.name_of(symbol) for symbol in target.symbols}
    verdicts = [(m, m in own or names.means_target(m)) for m in target.mentions]
    sure = [mention for mention, verdict in verdicts if verdict]
    unsure = [mention for mention, verdict in verdicts if verdict is None]
    return References(names, sure, unsure + _beyond_optional_module(target, sure))


def _beyond_optional_module(target: Target, found: list[Occurrence]) -> list[Occurrence]:
    """Under another configuration, a path into a Rust `#[cfg]` module leads elsewhere."""
    for node in ancestors(target.token.node):
        before = previous(node) if node.type == "mod_item" else None
        while before and before.type == "attribute_item":
            if text_of(before).startswith("#[cfg("):
                own = {m for m in found if m.source is target.source and contains(node, m.node)}
                return [mention for mention in found if mention not in own]
            before = previous(before)
    return []


def left_behind(target: Target, references: References) -> str:
    """A note on the files that spell the name in ways that are no code; empty without any."""
    handled = set(references.sure)
    prose = (m for m in target.mentions if not m.is_token and m not in handled)
    spelling = [m.source.path for m in prose if not target.holds(m.source, m)]
    paths = list(dict.fromkeys(spelling + target.project.others_spelling(target.name)))
    more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
    listed = ", ".join(paths[:_FILES_NAMED]) + more
    return listed and f"`{target.name}` remains in comments, strings or other text of {listed}."
