"""The steps for one topic, by what it names: definitions, new files, files, or nothing."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from agents.deck.obligations.edits import is_prose
from agents.deck.pipeline.locate import described
from agents.deck.pipeline.locate.spans import SMALL_FILE, is_single
from agents.deck.pipeline.outlines import FUNCTIONS
from agents.deck.pipeline.plan.operations import fitting, not_rewritten, twin_name
from agents.deck.pipeline.plan.topics import Chosen, Topic, is_plain_order, the_one
from agents.deck.pipeline.steps import Step, StepKind, Unclear
from agents.deck.pipeline.syntax import docstrings, repeated_literals
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_test, stems
from agents.deck.pipeline.work import Operation, Work
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request import read_request
from agents.deck.request.sentences import split_clauses
from agents.frozen import frozen
from agents.workspace.symbols.spans import comment_start

TERSE = 3
"""So few words beside a name cannot describe a behaviour."""
MOST_FUNCTIONS = 40
MOST_TESTS = 8


@frozen
class Planner:
    work: Work
    view: CodeView
    topic: Topic
    kept: frozenset[str]
    """The names that the request excepts."""
    chosen: Chosen

    async def plan(self, near: Place | None) -> list[Step]:
        """`near` is a place that the rest of the request is about."""
        topic = self.topic
        # An option belongs where the others are declared. What a new one names, it only uses.
        is_option = any(not (flag.exists and topic.symbols) for flag in topic.flags)
        if is_option and all(map(is_code, topic.paths)) and not topic.new_files:
            parsers = described.option_parsers(self.view, topic.scope)
            if len(parsers := [p for p in parsers if p in topic.symbols] or parsers) == 1:
                return self._steps("rewrite", parsers)
        if topic.symbols:
            return await self._on_symbols()
        if topic.new_files:
            return await self._on_new_files()
        if topic.files:
            return [step for file in topic.files for step in await self._on_file(file)]
        if not (name := await self._new_definition()):
            return await self._on_description()
        if not near:
            self._guess(f"where `{name}` belongs")
        if not (homes := [near] if near else described.likely(self.view, topic.words, topic.scope)):
            raise Unclear(f"Name the file that `{name}` goes into.")
        return self._steps("add", [Place(homes[0].path)], name=name)

    async def _on_symbols(self) -> list[Step]:
        topic, view, targets = self.topic, self.view, await self._targets()
        first, homes = targets[0], {place.path for place in topic.symbols}
        elsewhere = [*topic.new_files, *(f.path for f in topic.files if f.path not in homes)]
        if texts := [file for file in topic.files if not is_code(file.path)]:
            return await self._with_texts(targets, texts)
        if not (elsewhere or topic.new_names):
            is_short = len(topic.other_words) <= TERSE
            if is_short and "docstring" in topic.words.lower() and not _is_documented(view, first):
                return self._steps("document", targets)
            # The question about the operation takes seconds. It can wait until a rewrite fails.
            is_terse = len(topic.words.split()) - len(topic.mentions) <= TERSE and not topic.values
            is_terse = is_terse and not view.speaks_of_inside(first, topic.words)
            if not (is_terse or topic.removes or topic.speaks_of_tests):
                return self._steps("rewrite", targets)
        verb, arguments = await self.work.operation(topic.words)
        if verb in ("move", "rename") and elsewhere and not topic.new_names:
            return self._steps("move", targets, name=elsewhere[0])
        twin = "" if elsewhere or verb in ("test", "delete") else twin_name(topic, first)
        names = (first.name, twin) if twin else arguments if verb == "rename" else ()
        if steps := self._renaming(first, names):
            return steps
        rewrites = self._steps("rewrite", targets)
        steps = not_rewritten(view, rewrites, Operation(verb, arguments), elsewhere)
        if steps and not (verb == "document" and (topic.new_files or topic.new_names)):
            return steps
        if topic.new_files:
            return await self._on_new_files()
        return self._adding(targets, Place(elsewhere[0]) if elsewhere else first) or rewrites

    async def _targets(self) -> list[Place]:
        """Names in a list are all meant. Of those in one clause, one changes and the rest serve."""
        view, named = self.view, list(dict.fromkeys(self.topic.symbols))
        named = [place for place in named if not is_test(place.path)] or named
        named = [p for p in named if not any(str(other).startswith(f"{p}.") for other in named)]
        targets = []
        for clause in split_clauses(self.topic.words):
            here = [place for place in named if place.name in identifiers(clause)]
            here = [place for place in here if view.kind(place) in FUNCTIONS] or here
            users = [p for p in here if all(other.name in view.source(p) for other in here)]
            if len(here) > 1:
                self._guess("which of the named definitions is to change")
            if len(here) > 1 and not users:
                said = "".join((await self.work.operation(clause)).arguments[:1])
                users = [place for place in here if said.endswith(place.name)]
            targets += (users or here)[:1]
        return list(dict.fromkeys(targets)) or named[:1]

    async def _with_texts(self, targets: list[Place], texts: list[Place]) -> list[Step]:
        """A document beside a definition is where it is to be described, or what describes it."""
        self._guess("whether the code or the text is to change")
        verb, arguments = await self.work.operation(self.topic.words)
        is_written = verb in ("document", "add") or any(file.path in arguments for file in texts)
        steps = [step for file in texts if is_written for step in await self._on_file(file)]
        if is_written and len(split_clauses(self.topic.words)) == 1:
            return steps
        return [*self._steps("rewrite", targets), *steps]

    def _renaming(self, place: Place, arguments: tuple[str, ...]) -> list[Step]:
        """The request has to bear out the model's reading: both names are the user's."""
        words, view = self.topic.words, self.view
        names = {word.rpartition(".")[2] for word in arguments[:2]} & identifiers(words)
        known = names & identifiers(view.source(place))
        if len(names) != 2 or len(known) != 1:
            return []
        (old,), (new,) = known, names - known
        if new.isupper() and view.kind(place) in FUNCTIONS:
            return []
        steps = self._steps("rename", [place], name=new, subject=old)
        later = "".join(split_clauses(new + words.partition(new)[2])[1:]).strip(" ,")
        if len(stems(later)) > 1 and old == place.name:
            renamed = Place(place.path, f"{place.symbol}".removesuffix(old) + new)
            steps += self._steps("rewrite", [renamed], instruction=later, optional=True)
        return steps

    def _adding(self, targets: list[Place], home: Place) -> list[Step]:
        """A new name is a class's member or a definition of its own, unless it is in the target."""
        topic, first = self.topic, targets[0]
        has_methods = any(str(f).startswith(f"{first}.") for f in self.view.functions(first.path))
        if topic.new_names and has_methods:
            return self._steps("add", [first], name=topic.new_names[0])
        if not topic.new_definition or is_single(self.view, first.path):
            return []
        new = self._steps("add", [home], name=topic.new_definition)
        return [*new, *self._steps("rewrite", targets, optional=True, uses=topic.new_definition)]

    async def _on_new_files(self) -> list[Step]:
        topic = self.topic
        is_pair = len(topic.files) == len(topic.new_files) == 1
        is_pair = is_pair and not (topic.new_names or topic.symbols)
        if is_pair and (await self.work.operation(topic.words)).verb in ("move", "rename"):
            old, new = topic.files[0].path, topic.new_files[0]
            to = new if "/" in new else str(PurePosixPath(old).with_name(new))
            return self._steps("move", [Place(old)], name=to)
        return self._steps("create", map(Place, topic.new_files))

    async def _on_file(self, file: Place) -> list[Step]:
        topic, view, path = self.topic, self.view, file.path
        if file.lines:
            return self._steps("rewrite", [file])
        if topic.removes or (len(topic.words.split()) <= TERSE + 1 and not is_single(view, path)):
            verb, arguments = await self.work.operation(topic.words)
            if verb == "delete" and any(path.endswith(word) for word in arguments if word):
                return self._steps("delete", [file])
        if not is_code(path):
            return self._steps("rewrite", self._by_values([path]) or [file])
        is_script = view.text(path).count("\n") <= 2 * SMALL_FILE and not view.symbols(path)
        if is_single(view, path) or is_script:
            return self._steps("rewrite", [file])
        if name := await self._new_definition():
            return self._steps("add", [file], name=name)
        steps = self._steps("rewrite", self._by_values([path]))
        return steps or await self._on_calls(file) or await self._on_functions(file)

    async def _on_calls(self, file: Place) -> list[Step]:
        """Each call of an outside function is told the clauses that do not single out another."""
        topic, view, wanted = self.topic, self.view, stems(self.topic.words)
        own = {symbol.name for symbol in view.symbols(file.path)}
        found = described.calling(view, file, wanted)
        callee = next((n for n in found.values() if n not in own and stems(n) <= wanted), "")
        calls = [call for call in found if found[call] == callee]
        calls = [c for c in calls if view.around(c.path, view.span(c).stop).name not in self.kept]
        if calls and (await self.work.operation(topic.words)).verb == "delete":
            return self._steps("delete", fitting(view, calls, topic.other_words))
        opening, *clauses = [clause for part in topic.parts for clause in split_clauses(part.text)]
        steps, note = [], f"Rewrite this one `{callee}` line."
        for call in calls:
            told = [c for c in clauses if call in fitting(view, calls, stems(c) - stems(callee))]
            words = topic.instruction if told == clauses else " ".join([opening, *told])
            steps += self._steps("rewrite", [call], instruction=words, note=note, replaces=callee)
        return steps

    async def _on_functions(self, file: Place) -> list[Step]:
        view, path, verb = self.view, file.path, (await self.work.operation(self.topic.words)).verb
        functions = [place for place in view.functions(path) if place.name not in self.kept]
        if verb == "test" and not is_test(path):
            return [test_step(view, step) for step in self._steps("test", functions[:MOST_TESTS])]
        if verb == "document" and (bare := [f for f in functions if not _is_documented(view, f)]):
            return self._steps("document", bare)
        if not self.kept:
            if view.text(path).count("\n") <= SMALL_FILE:
                return self._steps("rewrite", [file])
            if verb != "add" and described.likely(view, " ".join(self.topic.other_words), [path]):
                return await self._on_description()
            self._guess(f"which part of {path} is to change")
            if verb == "add":
                return self._steps("add", [file])
        return self._steps("rewrite", functions[:MOST_FUNCTIONS], optional=True)

    async def _on_description(self) -> list[Step]:
        topic, view, scope = self.topic, self.view, self.topic.scope
        if found := self._by_values(scope):
            return self._steps("rewrite", found)
        self._guess("which definition is meant")
        words, is_order = topic.words, any(map(is_plain_order, topic.parts))
        places = described.likely(view, words, scope)
        is_foreign = not is_order and not any(stems(p.name) & stems(words) for p in places)
        if not places or is_foreign or not words.isascii():
            words = await self.work.in_english(words)
            places = described.likely(view, words, scope) or places
            is_order = is_order or any(map(is_plain_order, read_request(words, view.loom).parts))
        if not places:
            way_out = "Name the function, or tag the place as @path::name or @path:10-20."
            raise Unclear(f"Nothing in the project fits the request. {way_out}")
        named = described.named_by(view, words, scope, places)
        # A symptom is told by where it shows, so it takes more to settle its place than an order's.
        is_sure = is_order + bool(named) + (len(places) == 1) >= 2
        if is_sure:
            places = [named or places[0]]
        else:
            places += described.likely(view, words, scope, lead=100)
            places = described.with_callees(view, words, places)
        place = the_one(topic.words, places, self.chosen, is_sure=is_sure)
        told = topic.instruction if words == topic.words else words
        return self._steps("rewrite", [place], alternatives=(place,), instruction=told)

    async def _new_definition(self) -> str:
        """A new name that is to be defined, and is not a parameter or a key."""
        topic, view = self.topic, self.view
        # A constant of one word looks like an acronym, so the file must have a literal to name.
        has_repeats = any(repeated_literals(f.path, view.text(f.path)) for f in topic.files)
        capitals = re.findall(r"\b[A-Z]{3,}\b", topic.words) if has_repeats else []
        capitals = [word for word in capitals if not view.files_mentioning(word)]
        if topic.new_definition or not (topic.new_names or capitals):
            return topic.new_definition
        verb, arguments = await self.work.operation(topic.words)
        names = [*(topic.new_names if verb == "add" else ()), *(capitals if verb != "edit" else ())]
        return str(next((name for name in names if name in arguments), ""))

    def _by_values(self, scope: list[str]) -> list[Place]:
        """The setting that is given a value, or the places where the first quoted text stands."""
        topic, view = self.topic, self.view
        may_be_set = topic.values or any(not (is_code(path) or is_prose(path)) for path in scope)
        if settings := described.settings_named(view, topic.words, scope) if may_be_set else []:
            # A setting is changed by a few words and one or two values. More describe a behaviour.
            rest = topic.other_words - stems(settings[0].symbol or view.source(settings[0]))
            if scope or (len(topic.values) <= 2 and len(rest) <= 2 * TERSE):
                return [the_one(topic.words, settings, self.chosen)]
        quoted = [value for value in topic.values if not re.fullmatch(r"[\d.,e-]+", value)]
        return described.holding(view, quoted[0], scope) if quoted else []

    def _steps(self, kind: StepKind, places: Iterable[Place], **more: Any) -> list[Step]:
        fields = {"instruction": self.topic.instruction, "part": self.topic.number} | more
        return [Step(kind=kind, place=place, **fields) for place in places]

    def _guess(self, what: str) -> None:
        """Called before a guess, which a model that can lead is better at."""
        if self.work.model_can_lead:
            raise Unclear(f"It is not certain {what}.")


def _is_documented(view: CodeView, place: Place) -> bool:
    if doc := docstrings(place.path, view.source(place).split("\n")).get(place.name):
        return bool(doc.stop > doc.start)
    start = view.span(place).start + 1
    return bool(comment_start(place.path, view.text(place.path), start) < start)
