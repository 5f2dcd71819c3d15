"""The steps for a topic that names definitions."""

from agents.deck.pipeline.locate.spans import is_single
from agents.deck.pipeline.plan.on_files import on_file, on_new_files
from agents.deck.pipeline.plan.planning import TERSE, Planning
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import (
    FUNCTIONS,
    identifiers,
    is_code,
    is_test,
    name_of,
    speaks_of_inside,
    stems,
)
from agents.deck.pipeline.write.documenting import is_documented
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request.sentences import split_clauses


async def on_symbols(planning: Planning) -> list[Step]:
    topic, view, targets = planning.topic, planning.view, await _targets(planning)
    first, homes = targets[0], {place.path for place in topic.symbols}
    elsewhere = [*topic.new_files, *(file.path for file in topic.files if file.path not in homes)]
    if texts := [file for file in topic.files if not is_code(file.path)]:
        return await _with_texts(planning, targets, texts)
    is_short = len(topic.other_words) <= TERSE and not (elsewhere or topic.new_names)
    if is_short and "docstring" in topic.words.lower() and not is_documented(view, first):
        return planning.steps("document", targets)
    if not (elsewhere or topic.new_names or _may_need_no_rewrite(planning, first)):
        return planning.steps("rewrite", targets)
    verb, arguments = await planning.operation()
    clauses = [c for c in split_clauses(topic.words) if set(topic.new_names) & identifiers(c)]
    if verb == "edit" and clauses and clauses[0] != topic.words and name_of(first) in clauses[0]:
        # Beside a second change, a model overlooks a new name.
        verb, arguments = await planning.work.asker.operation(clauses[0].strip(" ,"))
    if verb == "test" and not is_test(first.path):
        file = next(filter(is_test, elsewhere), None)
        return [test_step(view, step, file) for step in planning.steps("test", targets)]
    if verb in ("move", "rename") and elsewhere and not topic.new_names:
        return planning.steps("move", targets, name=elsewhere[0])
    if verb == "rename" and (steps := _renaming(planning, first, arguments)):
        return steps
    is_object = any(word.endswith(name_of(place)) for word in arguments for place in targets)
    if verb == "delete" and is_object and not speaks_of_inside(view, first, topic.words):
        return planning.steps("delete", targets)
    if topic.new_files:
        return await on_new_files(planning)
    if topic.new_names:
        return _adding(planning, targets, Place(elsewhere[0]) if elsewhere else first)
    return planning.steps("document" if verb == "document" else "rewrite", targets)


async def _targets(planning: Planning) -> list[Place]:
    """Names in a list are all meant. Of those in one clause, one changes and the rest serve."""
    view, named = planning.view, list(dict.fromkeys(planning.topic.symbols))
    named = [place for place in named if not is_test(place.path)] or named
    named = [p for p in named if not any(str(other).startswith(f"{p}.") for other in named)]
    targets = []
    for clause in split_clauses(planning.topic.words):
        here = [place for place in named if name_of(place) in identifiers(clause)]
        here = [place for place in here if view.kind(place) in FUNCTIONS] or here
        users = [p for p in here if all(name_of(other) in view.source(p) for other in here)]
        if len(here) > 1:
            planning.guess("which of the named definitions is to change")
        if len(here) > 1 and not users:
            said = (await planning.work.asker.operation(clause)).arguments
            users = [place for word in said[:1] for place in here if word.endswith(name_of(place))]
        targets += (users or here)[:1]
    return list(dict.fromkeys(targets)) or named[:1]


def _may_need_no_rewrite(planning: Planning, place: Place) -> bool:
    """Whether the question about the operation is worth its seconds before any code."""
    topic = planning.topic
    is_going = any(mention.role == "remove" for mention in topic.mentions)
    is_terse = len(topic.words.split()) - len(topic.mentions) <= TERSE and not topic.values
    is_terse = is_terse and not speaks_of_inside(planning.view, place, topic.words)
    return is_going or is_terse or topic.speaks_of_tests


async def _with_texts(planning: Planning, targets: list[Place], texts: list[Place]) -> list[Step]:
    """A document beside a definition is where it is to be described, or what describes it."""
    planning.guess("whether the code or the text is to change")
    verb, arguments = await planning.operation()
    is_written = verb in ("document", "add") or any(file.path in arguments for file in texts)
    steps = [step for file in texts for step in await on_file(planning, file)] if is_written else []
    if is_written and len(split_clauses(planning.topic.words)) == 1:
        return steps
    return [*planning.steps("rewrite", targets), *steps]


def _renaming(planning: Planning, place: Place, arguments: tuple[str, ...]) -> list[Step]:
    """The request has to bear out the model's reading: both names are the user's."""
    words, view = planning.topic.words, planning.view
    names = [n for word in arguments[:2] if (n := word.rpartition(".")[2]) in identifiers(words)]
    old = [name for name in names if name in identifiers(view.source(place))]
    new = [name for name in names if name not in old]
    if len(new) != 1 or len(old) != 1 or (new[0].isupper() and view.kind(place) in FUNCTIONS):
        return []
    steps = planning.steps("rename", [place], name=new[0], subject=old[0])
    later = "".join(split_clauses(new[0] + words.partition(new[0])[2])[1:]).strip(" ,")
    if len(stems(later)) > 1 and old[0] == name_of(place):
        renamed = Place(place.path, f"{place.symbol}".removesuffix(old[0]) + new[0])
        steps += planning.steps("rewrite", [renamed], instruction=later, optional=True)
    return steps


def _adding(planning: Planning, targets: list[Place], home: Place) -> list[Step]:
    """A new name is a class's member, a definition of its own, or something inside the target."""
    topic, view, first = planning.topic, planning.view, targets[0]
    if any(str(function).startswith(f"{first}.") for function in view.functions(first.path)):
        return planning.steps("add", [first], name=topic.new_names[0])
    if topic.new_definition and not is_single(view, first.path):
        new = planning.steps("add", [home], name=topic.new_definition)
        return [*new, *planning.steps("rewrite", targets, optional=True)]
    return planning.steps("rewrite", targets)
