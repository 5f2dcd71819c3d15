"""Which classes derive from which, by name. Read from the headings, so that no file is parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable

from agents.patterns import regex
from agents.workspace.symbols.dialects import PYTHON, RUST, Dialect

_HEADINGS = {
    PYTHON: regex(r"class +(?P<name>\w+)(?:\[[^]]*\])?(?P<bases>\([^)]*|:)"),
    RUST: regex(r"impl\b(?P<bases>[^{};]{0,200})\bfor +(?P<name>\w+)"),
}
_HEADING = regex(r"(?:class|struct|interface|record|enum) +(?P<name>\w+)(?P<bases>[^{};]{0,300})\{")
_NOT_A_BASE = regex(
    r"""<[^<>]*> | \[[^][]*\] | \w+(?:\.|\ *=[\w. ]*)
    | \b(?:extends|implements|public|protected|private|virtual|final|object|ABC|Generic)\b""",
    re.VERBOSE,
)


class Hierarchy:
    def __init__(self, dialect: Dialect, texts: Iterable[str]) -> None:
        self._defined: set[str] = set()
        self._parents: dict[str, set[str]] = defaultdict(set)
        self._children: dict[str, set[str]] = defaultdict(set)
        for text in texts:
            for heading in _HEADINGS.get(dialect, _HEADING).finditer(text):
                self._defined.add(heading["name"])
                for base in re.findall(r"\w+", _NOT_A_BASE.sub(" ", heading["bases"])):
                    self._parents[heading["name"]].add(base)
                    self._children[base].add(heading["name"])

    def family(self, name: str) -> set[str]:
        """The class, and all that derive from it."""
        return _reached({name} if name else set(), self._children)

    def with_bases(self, names: set[str]) -> set[str]:
        return _reached(names, self._parents)

    def has_outside_base(self, name: str) -> bool:
        """Whether the class, or one that inherits its methods, derives from a library's."""
        return bool(self.with_bases(self.family(name)) - self._defined - {name})


def _reached(start: set[str], edges: dict[str, set[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        fresh = edges[pending.pop()] - reached
        reached |= fresh
        pending += fresh
    return reached
