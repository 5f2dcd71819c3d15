"""What to do where a request may mean another operation than a rewrite."""

from collections.abc import Sequence

from agents.deck.pipeline.locate import described
from agents.deck.pipeline.plan.topics import Topic
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import CodeView, is_test, stems
from agents.deck.pipeline.work import Operation, Work
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request import english
from context_loom.words import words_of_name


def not_rewritten(
    view: CodeView, steps: list[Step], operation: Operation, files: Sequence[str] = ()
) -> list[Step]:
    """What to do in place of these rewrites, if the model reads them as another operation."""
    (verb, arguments), first = operation, steps[0]
    is_object = any(word.endswith(step.place.name) for word in arguments for step in steps)
    if verb == "test" and not is_test(first.place.path):
        return [test_step(view, step, next(filter(is_test, files), None)) for step in steps]
    if verb == "delete" and is_object and not view.speaks_of_inside(first.place, first.instruction):
        return [step.but(kind="delete") for step in steps]
    return [step.but(kind="document") for step in steps if verb == "document"]


async def reconsider(work: Work, step: Step) -> list[Step]:
    """Other steps for a rewrite that the model does not manage. It may have been misread."""
    view, place, words = work.view, step.place, stems(step.instruction) - stems(str(step.place))
    if not (place.symbol or described.calling(view, place, words)):
        return []
    operation = await work.operation(step.instruction)
    said = stems(" ".join(operation.arguments))
    is_whole = place.symbol and stems(place.name) <= said
    words = words if is_whole else words & said
    if operation.verb == "delete" and (calls := described.calling(view, place, words)):
        return [step.then("delete", call) for call in fitting(view, list(calls), words)]
    return not_rewritten(view, [step], operation) if is_whole else []


def twin_name(topic: Topic, place: Place) -> str:
    """A new name that varies the definition's own. Beside a second change, a model overlooks it."""
    own = words_of_name(place.name)
    for name in (name for name in topic.new_names if name != topic.new_definition):
        is_alike = len(new := words_of_name(name)) == len(own) and set(new) & set(own)
        if is_alike and not english.introduces(name, topic.words):
            return name
    return ""


def fitting(view: CodeView, places: list[Place], words: frozenset[str]) -> list[Place]:
    """Those that share the most of the words."""
    shared = {place: len(words & stems(view.source(place))) for place in places}
    return [place for place in places if shared[place] == max(shared.values())]
