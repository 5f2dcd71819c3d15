"""The steps for one topic, by what it names: definitions, new files, files, or nothing."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from agents.deck.pipeline.locate import described
from agents.deck.pipeline.locate.clauses import Chosen, by_values, the_one
from agents.deck.pipeline.locate.spans import SMALL_FILE, fills_its_file, is_single
from agents.deck.pipeline.outlines import FUNCTIONS, VALUES
from agents.deck.pipeline.plan.operations import fitting, not_rewritten
from agents.deck.pipeline.steps import Step, StepKind, Unclear
from agents.deck.pipeline.syntax import docstrings, repeated_literals
from agents.deck.pipeline.topic import Topic
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_test, stems
from agents.deck.pipeline.work import Operation, Work
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request import read_request
from agents.deck.request.english import EVERY, PRUNING, is_foreign, role_of
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.symbols.spans import comment_start

TERSE = 3
"""So few words beside a name cannot describe a behaviour."""
MOST_FUNCTIONS = 40
MOST_TESTS = 8
_WRITTEN_CALL = regex(r"[\w.]*\w(?=\()|\w+(?:\.\w+)+")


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
        topic, words = self.topic, self.topic.words
        at = words.find(topic.new_definition)
        modules = described.modules_in(self.view, words)
        modules.sort(key=lambda module: abs(words.find(PurePosixPath(module.path).stem) - at))
        if topic.is_described and topic.places[0].symbol and not topic.values:
            self._guess("which definition is meant")
        if await self._excepts():
            kept = self.kept | {place.name for place in topic.places}
            whole = replace(topic, clauses=topic.clauses[: self._file_clause + 1], places=[])
            return await replace(self, topic=whole, kept=kept)._on_functions(topic.files[0])
        if topic.places:
            return await self._on_places(await self._targets(), modules)
        if topic.new_files:
            return await self._on_new_files()
        if name := await self._new_definition():
            if not (homes := [*topic.files, *modules, *filter(None, [near])]):
                self._guess(f"where `{name}` belongs")
            if not (homes := homes or list(described.likely(self.view, topic.words, topic.scope))):
                raise Unclear(f"Name the file that `{name}` goes into.")
            return self._steps("add", [Place(homes[0].path)], name=name)
        if topic.files:
            return [step for file in topic.files for step in await self._on_file(file)]
        steps = [step for module in modules for step in await self._on_calls(module)]
        return steps or await self._on_description()

    @property
    def _file_clause(self) -> int:
        kinds = ({mention.kind for mention in clause.mentions} for clause in self.topic.clauses)
        return next((number for number, kind in enumerate(kinds) if "file" in kind), 0)

    async def _excepts(self) -> bool:
        """After an order for all of a file's functions, one that is named is the exception."""
        topic = self.topic
        opening = Topic(0, topic.clauses[: self._file_clause + 1])
        if not topic.places or {place.path for place in topic.places} != set(topic.scope):
            return False
        if any(place.name in identifiers(opening.words) for place in topic.places):
            words = await self.work.in_english(topic.words) if is_foreign(topic.words) else ""
            return all(role_of(place.name, words) == "keep" for place in topic.places)
        is_wide = "functions" in opening.words or EVERY.search(opening.words)
        return bool(is_wide) or (await self._operation()).verb == "document"

    async def _operation(self) -> Operation:
        """A small model reads a few words better than many, so it gets those that name things."""
        topic = self.topic
        named = [*topic.new_names, *(PurePosixPath(p).name for p in topic.new_files + topic.scope)]
        rows = [n for n, c in enumerate(topic.clauses) if any(name in c.text for name in named)]
        names = {place.name for place in topic.places}
        rows += [n for n, c in enumerate(topic.clauses) if rows and names & identifiers(c.text)][:1]
        clauses = topic.clauses[min(rows, default=0) : max(rows, default=len(topic.clauses)) + 1]
        words = Topic(topic.number, clauses).words
        is_left_out = rows and any(names) and not names & identifiers(words)
        return await self.work.operation(f"{min(names)}: {words}" if is_left_out else words)

    async def _on_places(self, targets: list[Place], modules: list[Place]) -> list[Step]:
        topic, view, first = self.topic, self.view, targets[0]
        rewrites, homes = self._steps("rewrite", targets), {place.path for place in topic.places}
        elsewhere = [*topic.new_files, *(f.path for f in topic.files if f.path not in homes)]
        if not first.symbol or topic.is_remark:
            return rewrites
        if (
            topic.is_described
            and topic.files == [Place(first.path)]
            and fills_its_file(view, first)
        ):
            steps = not_rewritten(view, rewrites, await self._operation())
            return steps or self._steps("rewrite", topic.files)
        if texts := [file for file in topic.files if not is_code(file.path)]:
            self._guess("whether the code or the text is to change")
            verb, arguments = await self._operation()
            is_written = verb in ("document", "add") or texts[0].path in arguments
            return self._steps("rewrite", texts) if is_written else rewrites
        if topic.new_definition and not is_single(view, first.path):
            home = next(map(Place, elsewhere), modules[0] if modules else first)
            is_renamed = topic.new_definition.isupper() and view.kind(first) in VALUES
            renames = not_rewritten(view, rewrites, await self._operation()) if is_renamed else []
            return renames or self._adding(targets, first if home.path == first.path else home)
        if not (elsewhere or topic.new_names):
            is_short = len(topic.other_words) <= TERSE
            if is_short and "docstring" in topic.words.lower() and not _is_documented(view, first):
                return self._steps("document", targets)
            # The question about the operation takes seconds. It can wait until a rewrite fails.
            is_terse = len(topic.words.split()) - len(topic.mentions) <= TERSE and not topic.values
            is_terse = is_terse or bool(PRUNING.search(topic.words))
            is_terse = is_terse and not view.speaks_of_inside(first, topic.words)
            is_vague = topic.is_described and view.kind(first) not in VALUES
            if not (is_terse or is_vague or topic.removes or topic.speaks_of_tests):
                return rewrites
        operation = await self._operation()
        if topic.new_files and not topic.new_names and operation.verb != "test":
            operation = operation if is_test(topic.new_files[0]) else Operation("move")
        elsewhere += [m.path for m in modules if operation.verb == "move" and m.path not in homes]
        steps = not_rewritten(view, rewrites, operation, [] if topic.new_names else elsewhere)
        if steps and not (operation.verb == "document" and topic.new_names):
            return steps
        if topic.new_files:
            return self._steps("create", map(Place, topic.new_files))
        return (
            self._adding(targets, first)
            if topic.new_names and self._has_methods(first)
            else rewrites
        )

    async def _targets(self) -> list[Place]:
        """Names in a list are all meant. Of those in one clause, one changes and the rest serve."""
        view, named = self.view, self.topic.places
        named = [place for place in named if not is_test(place.path)] or named
        named = [p for p in named if not any(str(other).startswith(f"{p}.") for other in named)]
        for clause in (clause.text for clause in self.topic.clauses):
            here = [place for place in named if place.name in identifiers(clause)]
            users = [place for place in here if view.kind(place) in FUNCTIONS] or here
            if len(users) > 1:
                self._guess("which of the named definitions is to change")
                outer = [p for p in users if all(o.name in view.source(p) for o in users)]
                said = "" if outer else "".join((await self.work.operation(clause)).arguments[:1])
                users = outer or [place for place in users if said.endswith(place.name)] or users
            named = [place for place in named if place not in here or place == users[0]]
        return named

    def _has_methods(self, place: Place) -> bool:
        return any(str(f).startswith(f"{place}.") for f in self.view.functions(place.path))

    def _adding(self, targets: list[Place], home: Place) -> list[Step]:
        """A new name is a member of the named class, or a definition for the targets to use."""
        name = self.topic.new_definition or self.topic.new_names[0]
        if self._has_methods(targets[0]) and not name.isupper():
            return self._steps("add", targets[:1], name=name)
        users = self._steps("rewrite", targets, optional=True, uses=name)
        return [*self._steps("add", [home], name=name, subject=targets[0].name), *users]

    async def _on_new_files(self) -> list[Step]:
        topic, new = self.topic, self.topic.new_files[0]
        if not topic.new_names and (await self._operation()).verb in ("move", "rename"):
            if not topic.files:
                return await self._on_description()
            old = topic.files[0].path
            to = new if "/" in new else str(PurePosixPath(old).with_name(new))
            return self._steps("move", [Place(old)], name=to)
        return self._steps("create", map(Place, topic.new_files))

    async def _on_file(self, file: Place) -> list[Step]:
        topic, view, path = self.topic, self.view, file.path
        if file.lines:
            return self._steps("rewrite", [file])
        if topic.removes or (len(topic.words.split()) <= TERSE + 1 and not is_single(view, path)):
            verb, arguments = await self._operation()
            if verb == "delete" and any(path.endswith(word) for word in arguments if word):
                return self._steps("delete", [file])
        is_script = view.text(path).count("\n") <= 2 * SMALL_FILE and not view.symbols(path)
        if is_code(path) and (is_single(view, path) or is_script):
            return self._steps("rewrite", [file])
        steps = self._steps("rewrite", by_values(view, topic, [path], self.chosen))
        if steps or not is_code(path):
            return steps or self._steps("rewrite", [file])
        return await self._on_calls(file) or await self._on_functions(file)

    async def _on_calls(self, file: Place) -> list[Step]:
        """Each call of an outside function is told the clauses that do not single out another."""
        topic, view, wanted = self.topic, self.view, stems(self.topic.words)
        own = {symbol.name for symbol in view.symbols(file.path)}
        bare = described.only_calling(view, file, wanted)
        callee = next((n for n in bare.values() if n not in own and stems(n) <= wanted), "")
        calls = [call for call in bare if bare[call] == callee]
        if calls and (await self._operation()).verb == "delete":
            return self._steps("delete", fitting(view, calls, topic.other_words))
        # A call inside an expression has to be written as code: `.format()` or `os.path`.
        for written in () if calls else _WRITTEN_CALL.findall(topic.words):
            callee = written.strip(".")
            is_it = re.compile(rf"(?<!\w){re.escape(callee)}(?!\w)").search
            calls = list(described.calling(view, file, is_it))
            if calls and callee not in own:
                break
        calls = [c for c in calls if view.around(c.path, view.span(c).stop).name not in self.kept]
        opening, *clauses = [clause.text for clause in topic.clauses]
        steps, note = [], f"Rewrite this one `{callee}` line."
        for call in calls if callee not in own else ():
            told = [c for c in clauses if call in fitting(view, calls, stems(c) - stems(callee))]
            words = topic.instruction if told == clauses else " ".join([opening, *told])
            steps += self._steps("rewrite", [call], instruction=words, note=note, replaces=callee)
        return steps

    async def _on_functions(self, file: Place) -> list[Step]:
        view, path, verb = self.view, file.path, (await self._operation()).verb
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
        if found := by_values(view, topic, scope, self.chosen):
            return self._steps("rewrite", found)
        self._guess("which definition is meant")
        words, is_order = topic.words, topic.is_an_order
        scores = described.likely(view, words, scope)
        is_understood = is_order or described.first_named(words, scores)
        if not (scores and words.isascii() and is_understood):
            words = await self.work.in_english(words)
            scores = described.likely(view, words, scope) or scores
            is_order = is_order or Topic(0, list(read_request(words, view.loom).parts)).is_an_order
        if not scores:
            way_out = "Name the function, or tag the place as @path::name or @path:10-20."
            raise Unclear(f"Nothing in the project fits the request. {way_out}")
        close = [place for place in scores if described.LEAD * scores[place] > max(scores.values())]
        spelt = described.spelt_out(view, words, scope)
        named = spelt + described.first_named(words, list(scores)[:4] if close[1:] else close)
        # A symptom is told by where it shows, so it takes more to settle its place than an order's.
        is_sure = is_order + bool(named) + (len(close) == 1) >= 2
        is_sure = is_sure and bool(spelt or not topic.new_files)
        candidates = (
            [*named, *close][:1]
            if is_sure
            else described.with_callees(view, words, list(scores)[:4])
        )
        place = the_one(topic.words, candidates, self.chosen, is_sure=is_sure)
        if topic.new_files:
            return self._steps("move", [place], name=topic.new_files[0])
        told = topic.instruction if words == topic.words else words
        return self._steps("rewrite", [place], alternatives=(place,), instruction=told)

    async def _new_definition(self) -> str:
        """A new name that is to be defined, and is not a parameter or a key."""
        topic, view = self.topic, self.view
        if any(not is_code(file.path) or is_single(view, file.path) for file in topic.files):
            return ""
        # A constant of one word looks like an acronym, so the file must have a literal to name.
        has_repeats = any(repeated_literals(f.path, view.text(f.path)) for f in topic.files)
        capitals = re.findall(r"\b[A-Z]{3,}\b", topic.words) if has_repeats else []
        capitals = [word for word in capitals if not view.files_mentioning(word)]
        if topic.new_definition or not (topic.new_names or capitals):
            return topic.new_definition
        if capitals and "onstant" in topic.words:
            return str(capitals[0])
        verb, arguments = await self._operation()
        names = [*(topic.new_names if verb == "add" else ()), *(capitals if verb != "edit" else ())]
        return str(next((name for name in names if name in arguments), ""))

    def _steps(self, kind: StepKind, places: Iterable[Place], **more: Any) -> list[Step]:
        topic = self.topic
        own = {"instruction": topic.instruction, "part": topic.number, "optional": topic.is_remark}
        return [Step(kind=kind, place=place, **own | more) for place in places]

    def _guess(self, what: str) -> None:
        """Called before a guess, which a model that can lead is better at."""
        if self.work.model_can_lead:
            raise Unclear(f"It is not certain {what}.")


def _is_documented(view: CodeView, place: Place) -> bool:
    if doc := docstrings(place.path, view.source(place).split("\n")).get(place.name):
        return bool(doc.stop > doc.start)
    start = view.span(place).start + 1
    return bool(comment_start(place.path, view.text(place.path), start) < start)
