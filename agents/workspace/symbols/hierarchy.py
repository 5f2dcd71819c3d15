"""Which classes derive from which, by name. Read from the headings, so that no file is parsed."""

import re
from collections import defaultdict

from agents.workspace.symbols.dialects import PYTHON, RUST
from agents.workspace.symbols.project import Project

_HEADINGS = {
    PYTHON: re.compile(r"class +(?P<name>\w+)(?:\[[^]]*\])?\((?P<bases>[^)]*)"),
    RUST: re.compile(r"impl\b(?P<bases>[^{};]{0,200})\bfor +(?P<name>\w+)"),
}
_HEADING = re.compile(r"(?:class|struct|interface|record) +(?P<name>\w+)(?P<bases>[^{};]{0,300})\{")
_NOT_A_BASE = re.compile(r"<[^<>]*>|\[[^][]*\]|\w+\.")


class Hierarchy:
    def __init__(self, project: Project) -> None:
        self._parents: dict[str, set[str]] = defaultdict(set)
        self._children: dict[str, set[str]] = defaultdict(set)
        for text in project.texts():
            for heading in _HEADINGS.get(project.dialect, _HEADING).finditer(text):
                for base in re.findall(r"\w+", _NOT_A_BASE.sub(" ", heading["bases"])):
                    self._parents[heading["name"]].add(base)
                    self._children[base].add(heading["name"])

    def family(self, name: str) -> set[str]:
        """The class, and all that derive from it."""
        return _reached({name} if name else set(), self._children)

    def with_bases(self, names: set[str]) -> set[str]:
        return _reached(names, self._parents)


def _reached(start: set[str], edges: dict[str, set[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        fresh = edges[pending.pop()] - reached
        reached |= fresh
        pending += fresh
    return reached
