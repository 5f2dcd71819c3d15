"""Sort every mention of a name into those that mean the target and those that may."""

import re
from collections.abc import Callable

from agents.core.errors import ToolError
from agents.frozen import frozen
from agents.workspace.symbols.cautious_names import CautiousNames
from agents.workspace.symbols.compiled_names import (
    CNames,
    CompiledNames,
    GoNames,
    JavaNames,
    RustNames,
)
from agents.workspace.symbols.dialects import BASH, GO, JAVA, PHP, PYTHON, RUST, SCRIPT, C, Dialect
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.markup_names import in_markup, is_component, is_plain_use
from agents.workspace.symbols.member_names import MemberNames, is_member
from agents.workspace.symbols.nodes import ancestors, contains, position, previous, text_of
from agents.workspace.symbols.python_names import PythonNames
from agents.workspace.symbols.script_modules import is_export
from agents.workspace.symbols.script_names import ScriptNames
from agents.workspace.symbols.shell_names import ShellNames
from agents.workspace.symbols.source import Occurrence
from agents.workspace.symbols.verdicts import Verdict

Names = MemberNames | PythonNames | ScriptNames | CompiledNames | CautiousNames | ShellNames

_TOP_LEVEL: dict[Dialect, Callable[[Target], Names]] = {
    PYTHON: PythonNames,
    SCRIPT: ScriptNames,
    GO: GoNames,
    RUST: RustNames,
    JAVA: JavaNames,
    C: CNames,
    BASH: ShellNames,
}
_FILES_NAMED = 5


@frozen
class References:
    names: Names
    sure: list[Occurrence]
    unsure: list[Occurrence]


def find_references(target: Target) -> References:
    _check_other_languages(target)
    if target.source.dialect not in _TOP_LEVEL:
        names: Names = CautiousNames(target)
    elif is_member(target.token, target.symbol):
        names = MemberNames(target)
    else:
        names = _TOP_LEVEL[target.source.dialect](target)
    own = {target.source.name_of(symbol) for symbol in target.symbols}
    verdicts = [(m, m in own or _verdict(target, names, m)) for m in target.mentions]
    sure = [mention for mention, verdict in verdicts if verdict]
    unsure = [mention for mention, verdict in verdicts if verdict is None]
    unsure += _beyond_optional_module(target, sure) + _in_other_spellings(target, sure)
    return References(names, sure, unsure)


def _check_other_languages(target: Target) -> None:
    """Refuse a name that a template or another language may use, since those are not read."""
    suffixes, name = target.source.dialect.other_users, target.name
    # Java reaches a Kotlin property through its getter.
    spellings = (name, f"get{name[0].upper()}{name[1:]}") if suffixes else ()
    users = [
        p for s in spellings for p in target.project.others_spelling(s) if p.endswith(suffixes)
    ]
    if users:
        raise ToolError(
            f"`{name}` may be used in {', '.join(users[:_FILES_NAMED])}. Use edit_file."
        )


def _verdict(target: Target, names: Names, mention: Occurrence) -> Verdict:
    if not in_markup(mention):
        return names.means_target(mention)
    if not isinstance(names, ScriptNames):
        return None
    # What a component exports, its parents set as attributes.
    may_be_set = is_component(target.source.path) and is_export(target.token)
    if declared := mention.source.bindings(mention.name, mention.source.root):
        verdict = names.means_target(declared[0])
        unrelated = verdict is False and not may_be_set
        return verdict if unrelated or is_plain_use(mention) else None
    # Some frameworks import a function without being asked to.
    is_called = mention.source.data.startswith(b"(", mention.end)
    return None if may_be_set or is_called or is_plain_use(mention) else False


def _in_other_spellings(target: Target, sure: list[Occurrence]) -> list[Occurrence]:
    """PHP ignores the case of functions and classes, and Vue writes `MyList` as `<my-list>`."""
    name = target.name
    if target.source.dialect is PHP and target.symbol.kind not in ("field", "constant"):
        pattern = re.compile(rf"(?<=new ){name}\b|(?<![\w$]){name}(?=\(|::)", re.IGNORECASE)
        sources = list(map(target.project.source, target.project.paths))
    else:
        hyphenated = re.sub(r"(?<=.)(?=[A-Z])", "-", name).lower()
        pattern = re.compile(rf"(?:(?<=<)|(?<=\s)){re.escape(hyphenated)}(?![\w-])")
        used = (m.source for m in sure if m.source.path.endswith(".vue") and "-" in hyphenated)
        sources = list(dict.fromkeys(used))
    return [
        mention
        for source in sources
        for spelling in sorted(set(pattern.findall(source.text)) - {name})
        if not any(symbol.name == spelling for symbol in source.symbols)
        for mention in source.mentions(spelling)
        if position(mention.node) != "variable_name"
    ]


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
