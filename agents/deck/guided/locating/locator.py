"""Where a request applies: from its tags and names, else from Loom's ranking."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from agents.deck.guided.locating.likely import MOST_CANDIDATES, likely
from agents.deck.guided.locating.names import (
    Mention,
    in_scope,
    is_member,
    is_test,
    mentions,
    named_files,
    new_files,
    new_name,
)
from agents.deck.guided.locating.passages import opening, passages
from agents.deck.guided.locating.subjects import subjects
from agents.deck.guided.project import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    Project,
    is_code,
    members,
    outermost,
)
from agents.deck.guided.refusals import WAY_OUT, Unclear
from agents.deck.guided.wording import KINDS, Wording
from agents.deck.places import Place
from context_loom import Definition, Pack
from context_loom.words import split_words

MOST_STEPS = 40
SMALL_SCOPE = 12
"""Definitions. So few can all be offered when none shares a word with the request."""
_AT_THE_TOP = r"(?:module|file)(?:[ -]level)? (?:doc|comment|header)|the top\b|imports?\b"

Step = list[Place]
"""The candidates for one edit, best first. A single one is a clear target."""


@dataclass
class Locator:
    project: Project
    wording: Wording
    recent: Sequence[Place] = ()
    """What the last turn changed."""

    def steps(self) -> list[Step]:
        """One step for each place that the request changes. Raises Unclear if it shows none."""
        self._refuse_unplaceable()
        finders = (
            self._tagged,
            self._whole_file,
            self._created,
            self._added,
            self._every,
            self._named,
            self._in_text,
            self._described,
        )
        steps = next(filter(None, (find() for find in finders)), None)
        if not steps:
            raise Unclear(f"Nothing in the project clearly fits the request. {WAY_OUT}")
        if len(steps) > MOST_STEPS:
            raise Unclear(f"That is {len(steps)} edits. Ask for at most {MOST_STEPS} at a time.")
        return steps

    @cached_property
    def _pack(self) -> Pack:
        return self.project.loom.pack(self.wording.text, 500)

    @cached_property
    def _scope(self) -> list[str]:
        tagged = [tag.path for tag in self._pack.tags]
        return tagged or named_files(self.project, self.wording)

    @cached_property
    def _files(self) -> list[str]:
        folders = {tag.path for tag in self._pack.tags if tag.is_folder}
        return [path for path in dict.fromkeys(self._scope) if path not in folders]

    @cached_property
    def _mentions(self) -> list[Mention]:
        return mentions(self.project, self.wording, self._scope)

    def _refuse_unplaceable(self) -> None:
        """These requests name a definition that is not, or not alone, the place of the edit."""
        wording = self.wording
        moved = (n for n in wording.names if n.follows(rf"^move(?: the)?(?: {KINDS})?"))
        if any(self.project.definitions(name.text) for name in moved) and wording.paths:
            raise Unclear(
                "Moving a definition takes two requests: add it, then delete the old one."
            )
        if wording.hints(r"^(?:add|write) (?:an? |unit )*tests?\b") and not wording.paths:
            raise Unclear("Tag the file that the test belongs in, as @path.")

    def _tagged(self) -> list[Step]:
        return [
            [Place.of(Definition(tag.path, tag.symbol))]
            if tag.symbol
            else [Place(tag.path, lines=(tag.start, tag.end))]
            for tag in self._pack.tags
            if tag.start and tag.end
        ]

    def _whole_file(self) -> list[Step]:
        is_meant = self.wording.is_about_files and not self._mentions
        return [[Place(path)] for path in self._files] if is_meant else []

    def _created(self) -> list[Step]:
        wording = self.wording
        paths = new_files(self.project, wording)
        is_tagged = any(f"@{path}" in wording.text for path in paths)
        is_new = wording.adds or wording.is_foreign or wording.hints("(?:make|put|start) an? ")
        if wording.creates or (is_new and not is_tagged and not self._files):
            return [[Place(path)] for path in paths]
        has_target = self._files or any(mention.is_certain for mention in self._mentions)
        if is_tagged or (paths and not has_target):
            raise Unclear(next(iter(self._pack.notes), f"{paths[0]} is not in the project."))
        return []

    def _added(self) -> list[Step]:
        """Where a new definition goes: the named class or file, or beside a named symbol."""
        wording, named = self.wording, [m for m in self._mentions if m.is_certain]
        name = new_name(self.project, wording, self._mentions)
        if not name and (taken := next(filter(_is_announced, named), None)):
            raise Unclear(
                f"{Place.of(taken.definitions[0])} exists already. Ask for a change to it."
            )
        if not name and (not wording.adds_definition or any(m.kind in FUNCTIONS for m in named)):
            return []
        if classes := [m for m in named if m.kind in CONTAINERS and not m.name.follows("uses?")]:
            return [_places(classes[0].definitions)]
        if self._files:
            return [[Place(path) for path in self._files]]
        if named:
            beside = named[0].definitions
            return [[Place.of(d) if d.symbol.kind == "method" else Place(d.path) for d in beside]]
        if wording.hints("method") and (ranked := self._ranked(CONTAINERS)):
            return [ranked]
        paths = [p for p in self.project.paths if PurePosixPath(p).stem in wording.identifiers]
        paths = paths or [*(f.path for f in self._pack.files), *(p.path for p in self.recent)]
        code = [p for p in paths or self.project.paths if is_code(p) and not is_test(p)]
        return [[Place(path) for path in dict.fromkeys(code)][:MOST_CANDIDATES]] if code else []

    def _every(self) -> list[Step]:
        if not self.wording.is_sweeping:
            return []
        if any(m.kind in FUNCTIONS and m.is_certain for m in self._mentions):
            return []
        classes = [d for m in self._mentions if m.kind in CONTAINERS for d in m.definitions]
        paths = [d.path for d in classes] or [
            path for path in self.project.paths if self._scope and in_scope(path, self._scope)
        ]
        found = [d for path in dict.fromkeys(paths) for d in self._functions(path)]
        found = [d for d in found if not classes or any(is_member(d, c) for c in classes)]
        if self.wording.hints("public"):
            found = [d for d in found if not d.symbol.name.startswith("_")]
        if not found:
            raise Unclear("Tag the file whose functions are meant, as @path.")
        return [[place] for place in _places(found)]

    def _functions(self, path: str) -> list[Definition]:
        symbols = self.project.symbols(path) if is_code(path) else ()
        classes = [symbol for symbol in outermost(symbols) if symbol.kind in CONTAINERS]
        found = [*outermost(symbols), *(m for c in classes for m in members(c, symbols))]
        return [Definition(path, symbol) for symbol in found if symbol.kind in FUNCTIONS]

    def _named(self) -> list[Step]:
        classes = [m for m in self._mentions if m.is_certain and m.kind in CONTAINERS]
        owners = [found for mention in classes for found in mention.definitions]
        targets = subjects(self.wording, self._mentions, owners)
        return list(map(_places, targets)) or self._in_class(owners)

    def _in_class(self, classes: Sequence[Definition]) -> list[Step]:
        """The named class, and those of its methods that the request's words fit."""
        if not classes:
            return []
        wording = self.wording
        others = wording.words - set(split_words(classes[0].symbol.name))
        ranked = self.project.loom.rank_symbols(wording.prose, paths=[c.path for c in classes])
        inside = [
            found
            for found, _ in ranked
            if any(is_member(found, c) for c in classes)
            and not others.isdisjoint(split_words("\n".join(self.project.source(found))))
        ]
        whole = wording.renames or wording.hints(r"class\b")
        return [_places(classes if whole else [*inside[: MOST_CANDIDATES - 1], *classes])]

    def _in_text(self) -> list[Step]:
        """Quoted text wherever it stands, and passages of files that hold no code."""
        for literal in self.wording.sought:
            paths = self._files or self.project.loom.files_mentioning(literal)
            paths = [p for p in paths if in_scope(p, self._scope)]
            paths = [p for p in paths if literal in self.project.text(p)]
            paths = [p for p in paths if not is_test(p)] or paths
            if 0 < len(paths) <= MOST_CANDIDATES:
                return [step for path in paths for step in self._passages(path)]
        if self._files and self.wording.hints(_AT_THE_TOP) and all(map(is_code, self._files)):
            return [[Place(path, lines=opening(self.project.text(path)))] for path in self._files]
        if self._files and not any(self.project.symbols(p) for p in self._files if is_code(p)):
            return [step for path in self._files for step in self._passages(path)]
        return []

    def _passages(self, path: str) -> list[Step]:
        text = self.project.text(path)
        if not text.strip():
            return [[Place(path)]]
        return [[Place(path, lines=lines)] for lines in passages(path, text, self.wording)]

    def _described(self) -> list[Step]:
        self._refuse_unknown_names()
        if self.recent and not self._scope and self.wording.hints(r"(?:it|its|that one|them)\b"):
            return [[place] for place in self.recent]
        kinds = (*FUNCTIONS, *VALUES, *(CONTAINERS if self.wording.hints(r"class\b") else ()))
        ranked = self._ranked(kinds)
        best = self._pack.files[0].path if self._pack.files and not self._scope else None
        if best and not is_code(best):
            with suppress(Unclear):
                ranked = [*self._passages(best)[0], *ranked[: MOST_CANDIDATES - 1]]
        everything = [] if ranked else self._definitions
        ranked = ranked or list(self.recent) or _places(everything[: SMALL_SCOPE + 1])
        return [ranked] if 0 < len(ranked) <= SMALL_SCOPE else []

    @cached_property
    def _definitions(self) -> list[Definition]:
        found = self.project.loom.all_definitions()
        found = [d for d in found if is_code(d.path) and in_scope(d.path, self._scope)]
        return [d for d in found if not is_test(d.path)] or found

    def _ranked(self, kinds: Sequence[str]) -> Step:
        return _places(likely(self.project, self.wording, self._scope, self._definitions, kinds))

    def _refuse_unknown_names(self) -> None:
        """Editing the nearest thing to a mistyped name would be a guess."""
        for name in self.wording.names:
            is_topic = name.is_setting or name.gains_docs or name.follows(r"^\w*")
            looks_defined = re.search(r"[a-z](?:_|[A-Z])", name.last) and name.text[0].islower()
            is_file = name.follows("^create(?: an?)?") and name.text[0].isupper()
            is_unknown = (is_topic and looks_defined) or is_file
            if is_unknown and not self.project.loom.files_mentioning(name.last):
                raise Unclear(f"The project has nothing named {name.text}. {WAY_OUT}")


def _is_announced(mention: Mention) -> bool:
    """As in `add a method total` and `add a total method`."""
    name, opening = mention.name, "^(?:add|create|define|write) an?(?: new)?"
    is_first = name.follows(opening) and name.precedes(KINDS) and mention.kind in FUNCTIONS
    return is_first or name.follows(rf"{opening} {KINDS}(?: called| named)?")


def _places(definitions: Sequence[Definition]) -> Step:
    return list(dict.fromkeys(map(Place.of, definitions)))
