"""Sort every mention of a name into those that mean the target and those that may."""

from dataclasses import dataclass

from agents.workspace.symbols.dialects import PYTHON, SCRIPT
from agents.workspace.symbols.member_names import MemberNames
from agents.workspace.symbols.package_names import PackageNames
from agents.workspace.symbols.project import Target
from agents.workspace.symbols.python_names import PythonNames
from agents.workspace.symbols.script_names import ScriptNames, exported_entry
from agents.workspace.symbols.source import Mention

Names = MemberNames | PythonNames | ScriptNames | PackageNames


@dataclass(frozen=True)
class References:
    names: Names
    sure: list[Mention]
    unsure: list[Mention]


def find_references(target: Target) -> References:
    names = _names(target)
    verdicts = [(mention, names.means_target(mention)) for mention in target.mentions]
    sure = [mention for mention, verdict in verdicts if verdict]
    return References(names, sure, [mention for mention, verdict in verdicts if verdict is None])


def _names(target: Target) -> Names:
    token, dialect = target.token, target.source.dialect
    if dialect is SCRIPT:
        return (
            ScriptNames(target) if token.is_bare or exported_entry(token) else MemberNames(target)
        )
    in_class = token.scope.type == "class_definition"
    in_impl = token.owner and target.symbol.kind == "constant" and dialect.name == "rust"
    if target.symbol.kind in ("method", "field") or in_class or in_impl:
        return MemberNames(target)
    return PythonNames(target) if dialect is PYTHON else PackageNames(target)
