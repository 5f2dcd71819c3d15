"""The model's reading of a request as one command. It counts only if the request bears it out."""

import re
from collections.abc import Sequence

from agents.deck.pipeline.locate import described
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import CodeView, identifiers, is_test, stems
from agents.deck.pipeline.work import Operation, Work
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request.sentences import split_clauses, split_sentences


def not_rewritten(
    view: CodeView, steps: list[Step], operation: Operation, files: Sequence[str] = ()
) -> list[Step]:
    """What to do in place of these rewrites, if the model reads them as another operation."""
    (verb, arguments), first = operation, steps[0]
    test_file = next(filter(is_test, files), None)
    if (verb == "test" or (test_file and verb != "move")) and not is_test(first.place.path):
        return [test_step(view, step, test_file) for step in steps]
    if verb in ("move", "rename") and files:
        return [step.but(kind="move", name=files[0]) for step in steps]
    if verb == "rename":
        return _renaming(view, first, arguments)
    is_object = any(_says(step.place, word) for word in arguments for step in steps)
    if verb == "delete" and is_object and not view.speaks_of_inside(first.place, first.instruction):
        return [step.but(kind="delete") for step in steps]
    return [step.but(kind="document") for step in steps if verb == "document"]


def _says(place: Place, argument: str) -> bool:
    return argument.endswith(place.name) or frozenset() < stems(place.name) <= stems(argument)


def _renaming(view: CodeView, step: Step, arguments: Sequence[str]) -> list[Step]:
    """The new name has to be the user's, and the old one the place's or one inside it."""
    place, words, inside = step.place, step.instruction, identifiers(view.source(step.place))
    names = [word.rpartition(".")[2] for word in arguments[:2]]
    new = next((name for name in names[::-1] if name in identifiers(words) - inside), "")
    old = next((name for name in names if name != new), "")
    old = old if old in inside & identifiers(words) else place.name * _says(place, old)
    if not (old and new) or f"{new}(" in words or new.isupper() != old.isupper():
        return []
    steps = [step.but(kind="rename", name=new, subject=old)]
    rest = split_sentences(new + re.split(rf"\b{new}\b", words, maxsplit=1)[1])
    later = " ".join([c.strip() for each in rest for c in split_clauses(each.text)][1:])
    if len(stems(later)) > 1 and old == place.name and not new.isupper():
        renamed = Place(place.path, f"{place.symbol}".removesuffix(old) + new)
        steps.append(step.but(place=renamed, instruction=later, optional=True))
    return steps


async def reconsider(work: Work, step: Step) -> list[Step]:
    """Other steps for a rewrite that the model does not manage. It may have been misread."""
    view, place, words = work.view, step.place, stems(step.instruction) - stems(str(step.place))
    if not (place.symbol or described.only_calling(view, place, words)):
        return []
    operation = await work.operation(step.instruction)
    said = stems(" ".join(operation.arguments))
    is_whole = place.symbol and stems(place.name) <= said
    words = words if is_whole else words & said
    if operation.verb == "delete" and (calls := described.only_calling(view, place, words)):
        return [step.then("delete", call) for call in fitting(view, list(calls), words)]
    return not_rewritten(view, [step], operation) if is_whole else []


def fitting(view: CodeView, places: list[Place], words: frozenset[str]) -> list[Place]:
    """Those that share the most of the words."""
    shared = {place: len(words & stems(view.source(place))) for place in places}
    return [place for place in places if shared[place] == max(shared.values())]
