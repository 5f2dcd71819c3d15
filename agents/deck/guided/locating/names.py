"""Which of a request's words name the project's files and symbols, and which name new ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from agents.deck.guided.project import CONTAINERS, FUNCTIONS, Project, holds, is_code
from agents.deck.guided.wording import GLUE, KINDS, Name, Wording
from context_loom import Definition
from context_loom.words import split_words

_USUAL_SUFFIXES = {".md", ".txt", ".toml", ".json", ".yaml", ".yml", ".ini", ".cfg", ".sh", ".rst"}
_PARTS = r"param\w*|arg\w*|option|flag|check|guard|call|error|exception|key|entry|setting"
_TEST = re.compile(r"(?:^|/)(?:tests?|__tests__|spec)/|(?:^|/)test_|[._](?:test|spec)\.")


@dataclass(frozen=True)
class Mention:
    """A word of the request, and the definitions that go by it."""

    name: Name
    definitions: tuple[Definition, ...]

    @property
    def kind(self) -> str:
        return self.definitions[0].symbol.kind

    @property
    def is_certain(self) -> bool:
        """False for a symbol such as `page`, which the request may use as an ordinary word."""
        name = self.name
        labelled = name.precedes(KINDS) or name.follows(KINDS)
        capitalised = name.text[0].isupper() and (name.before.strip() or self.kind in CONTAINERS)
        return bool(name.is_marked or labelled or capitalised or name.text.isupper())


def mentions(project: Project, wording: Wording, scope: Sequence[str] = ()) -> list[Mention]:
    """The symbols that the request names, in its order. `scope` holds files and folders."""
    known = {found.symbol.name for found in project.loom.all_definitions()}
    found: dict[str, Mention] = {}
    for name in wording.names:
        owner = name.text.removesuffix(name.last).rstrip(".:")
        if owner[:1].isupper() and owner in known and not project.definitions(name.text):
            name = Name(owner, name.before, "")
        is_plain = not name.is_marked and (name.text.islower() or not name.before)
        is_verb = (
            is_plain and name.precedes("an?|the|this|some|all|it") and not name.follows("^give")
        )
        if name.last not in known or name.text in found or is_verb or _is_glue(name):
            continue
        fits = [d for d in _definitions(project, name) if in_scope(d.path, scope)]
        fits = [d for d in fits if not is_test(d.path)] or fits
        if fits:
            found[name.text] = Mention(name, tuple(fits))
    return [_within_named_classes(mention, list(found.values())) for mention in found.values()]


def _definitions(project: Project, name: Name) -> list[Definition]:
    """Read `pricing.add_tax` by its module, and `cart.total` by its class in any letter case."""
    if exact := project.definitions(name.text):
        return exact
    owner = name.text.removesuffix(name.last).rstrip(".:").rpartition(".")[2].lower()
    return [
        found
        for found in project.definitions(name.last)
        if owner in (*PurePosixPath(found.path.lower()).with_suffix("").parts, _owner(found))
    ]


def _owner(found: Definition) -> str:
    return found.symbol.qualified.rpartition(".")[0].lower()


def _within_named_classes(mention: Mention, others: list[Mention]) -> Mention:
    classes = [d for other in others if other.kind in CONTAINERS for d in other.definitions]
    inside = tuple(d for d in mention.definitions if any(is_member(d, c) for c in classes))
    return Mention(mention.name, inside or mention.definitions)


def is_member(inner: Definition, outer: Definition) -> bool:
    owned = _owner(inner) == outer.symbol.qualified.lower()
    return inner.path == outer.path and (owned or holds(outer.symbol, inner.symbol))


def _is_glue(name: Name) -> bool:
    labelled = name.is_marked or name.precedes(KINDS)
    return not labelled and GLUE.issuperset(split_words(name.text))


def new_name(project: Project, wording: Wording, named: Sequence[Mention]) -> Name | None:
    """The name of a definition that the request wants, and the project lacks."""
    functions = {m.name.text for m in named if m.kind in FUNCTIONS and m.is_certain}
    for name in wording.names:
        beside_function = bool(functions - {name.text})
        if name.text in wording.paths and not name.after.startswith("("):
            continue
        called = name.follows(rf"{KINDS},? (?:called|named)")
        labelled = name.follows(KINDS) or name.precedes(KINDS)
        introduced = wording.adds and name.follows("add|create|define|write|implement|an?|new")
        defined = re.match(r"\([\w*]|\s*=", name.after) or (
            introduced and not name.precedes(_PARTS)
        )
        if name.is_marked:
            is_new = called or labelled or (not beside_function and bool(defined))
        else:
            bare = name.follows(rf"an?(?: new)? {KINDS}") and name.text not in ("called", "named")
            bare = bare or (name.follows("an?") and name.precedes(KINDS) and name.text != "new")
            is_new = called or (bare and not beside_function and not _is_word(name))
        taken = any(mention.name.last == name.last for mention in named if _clashes(mention, named))
        if is_new and not taken and not wording.renames:
            return name
    return None


def _is_word(name: Name) -> bool:
    """Whether it describes the new definition, as in `a static method` or `a function checking`."""
    described = re.fullmatch(rf"{KINDS}|static|small|short|simple|private|public|\w+ing", name.text)
    return bool(described) or _is_glue(name)


def _clashes(mention: Mention, named: Sequence[Mention]) -> bool:
    """One class may gain a method whose name another class has."""
    classes = [d for m in named if m.kind in CONTAINERS and m is not mention for d in m.definitions]
    return not classes or any(is_member(d, c) for d in mention.definitions for c in classes)


def named_files(project: Project, wording: Wording) -> list[str]:
    """Files named without a tag: by path, or as in `the README` or `the pricing module`."""
    found: list[str] = []
    for typed in wording.paths:
        found += _nearest_root([p for p in project.paths if _ends_with(p, typed)])
    stems = [(PurePosixPath(path).stem.lower(), path) for path in project.paths]
    for name in wording.names if not found else ():
        fits = [path for stem, path in stems if stem == name.text.lower()]
        if not name.precedes("module|file"):
            usual = name.text.isupper() or name.is_setting or name.follows("to(?: the)?")
            proper = [path for path in fits if PurePosixPath(path).stem.isupper()]
            fits = [path for path in fits if not is_code(path)] if usual else proper
        found += _nearest_root(fits)
    return list(dict.fromkeys(found))


def _ends_with(path: str, typed: str) -> bool:
    return f"/{path}".lower().endswith(f"/{typed.removeprefix('./')}".lower())


def _nearest_root(paths: list[str]) -> list[str]:
    depth = min((path.count("/") for path in paths), default=0)
    return [path for path in paths if path.count("/") == depth]


def new_files(project: Project, wording: Wording) -> list[str]:
    """The paths in the request that the project lacks."""
    suffixes = {PurePosixPath(path).suffix for path in project.paths} | _USUAL_SUFFIXES
    quoted = " ".join(wording.literals)
    return [
        typed.removeprefix("./")
        for typed in wording.paths
        if ("/" in typed or is_code(typed) or PurePosixPath(typed).suffix in suffixes)
        and not any(_ends_with(path, typed) for path in project.paths)
        and (typed not in quoted or wording.creates)
    ]


def in_scope(path: str, scope: Sequence[str]) -> bool:
    return not scope or any(s in (".", path) or path.startswith(f"{s}/") for s in scope)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))
