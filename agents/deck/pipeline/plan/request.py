"""The plan for a whole request."""

import asyncio

from agents.core.messages import AssistantMessage
from agents.deck.pipeline.locate.clauses import Chosen
from agents.deck.pipeline.locate.described import alluded_to
from agents.deck.pipeline.outlines import FUNCTIONS
from agents.deck.pipeline.plan.grouping import FEW_WORDS, topics_of
from agents.deck.pipeline.plan.planner import Planner
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.topic import Topic
from agents.deck.pipeline.view import CodeView, is_test, stems
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.mechanical import MECHANICAL
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request import Part, Reading
from agents.deck.request.english import REFERRING, TESTS, WRITING_TESTS
from agents.deck.request.sentences import ENCLOSED
from agents.workspace.suspects import diagnose


async def plan(work: Work, reading: Reading, chosen: Chosen) -> list[Step]:
    """Raises Unclear."""
    # In "… and write a test for it", the rest of the request says what is to be tested.
    last = len(reading.parts) - 1
    is_tested = last > 0 and WRITING_TESTS.search(reading.parts[-1].text)
    if is_tested and not any(m.places for m in reading.parts[-1].mentions if not m.plain):
        rest = reading.model_copy(update={"parts": reading.parts[:-1]})
        if any(map(_orders_code, rest.parts)):
            return _with_test(work.view, await plan(work, rest, chosen), work.task, last)
    topics = await asyncio.to_thread(topics_of, work.view, reading, chosen)
    if not topics:
        raise Unclear("The request asks for no change.")
    if len(topics) == 1 and (repair := await _repair(work, topics[0])):
        return [repair]
    is_short = any(len(topic.other_words) <= FEW_WORDS for topic in topics)
    if work.model_can_lead and is_short and work.earlier_request:
        raise Unclear("The request may lean on the conversation.")
    if len(topics) == 1 and not work.model_can_lead:
        await _follow_up(work, topics[0], is_short=is_short)
    kept = frozenset(mention.text for mention in reading.mentions if mention.role == "keep")
    near = next((place for topic in topics for place in (*topic.places, *topic.files)), None)
    steps: list[Step] = []
    for topic in topics:
        # Beside an edit that finds its own users, a remark on one of them asks for nothing.
        if not (topic.is_remark and not topic.files and steps and steps[-1].kind in MECHANICAL):
            planned = await Planner(work, work.view, topic, kept, chosen).plan(near)
            steps = _joined(steps, planned, topic)
    return steps


def _orders_code(part: Part) -> bool:
    """Any other words before an order for a test only say why it is wanted."""
    is_order = part.firm or any(not mention.exists for mention in part.mentions)
    return part.kind == "change" and is_order and not TESTS.search(part.text)


def _with_test(view: CodeView, steps: list[Step], words: str, part: int) -> list[Step]:
    """The test is of the first function that the steps write."""
    for step in (step for step in steps if not is_test(step.place.path)):
        is_new = step.kind == "add" and step.name.islower()
        if is_new or (step.kind in ("rewrite", "repair") and view.kind(step.place) in FUNCTIONS):
            place = Place(step.place.path, step.name) if is_new else step.place
            return [*steps, test_step(view, step.but(place=place, instruction=words, part=part))]
    return steps


async def _repair(work: Work, topic: Topic) -> Step | None:
    """The step that mends a failure, if the request is about one and the failure shows where."""
    named = [p for p in topic.places if not (is_test(p.path) or topic.is_described)]
    must_pass = any(check.strict for check in work.verifier.checks)
    is_shown = must_pass or any(part.material for part in topic.clauses)
    if topic.new_names or topic.new_files or (topic.values and not is_shown):
        return None
    is_meant = (
        is_shown or topic.speaks_of_tests or any(is_test(place.path) for place in topic.places)
    )
    # An old failure is no reason to pass over what the request names or describes.
    if not is_meant and (topic.is_placed or alluded_to(work.view, topic.words)):
        return None
    diagnosis = await diagnose(work.verifier, work.view.loom, topic.instruction, work.context.emit)
    suspects = ((each.path, each.symbol) for each in diagnosis.suspects)
    found = [Place(path, s.qualified, (s.start, s.end)) for path, s in suspects]
    if named:
        found = [place for place in found if Place(place.path, place.symbol) in named]
        found = found or (named if diagnosis.check and must_pass else [])
    elif files := [file.path for file in topic.files if not is_test(file.path)]:
        found = [place for place in found if place.path in files]
    if not found:
        return None
    if work.model_can_lead and not named:
        raise Unclear("The failure has several suspects.")
    step = Step(kind="repair", place=found[0], instruction=topic.words, part=topic.number)
    return step.but(alternatives=tuple(found))


async def _follow_up(work: Work, topic: Topic, *, is_short: bool) -> None:
    """Words that name no place mean the last one. Those that name only a place may repeat."""
    calls = [call for m in work.history if isinstance(m, AssistantMessage) for call in m.calls]
    if not (last := next((c.arguments for c in reversed(calls) if c.name == "coder"), None)):
        return
    places = list(filter(work.view.symbol, map(Place.parse, map(str, last.get("files") or ()))))
    if not topic.is_placed and set(alluded_to(work.view, topic.words)) <= set(places):
        topic.places = places
    elif topic.places and is_short and not (topic.values or topic.new_names):
        before = str(last.get("task", ""))
        for place in places:
            before = before.replace(place.name, topic.places[0].name)
        if (await work.ask_line("repeat", topic.words, 12)).startswith("again"):
            topic.clauses = [topic.clauses[0].model_copy(update={"text": before})]


def _joined(steps: list[Step], later: list[Step], topic: Topic) -> list[Step]:
    """One place is rewritten once, with all that is said about it."""
    if not (steps and later and later[0].kind == "rewrite"):
        return [*steps, *later]
    last, step, own = steps[-1], later[0], topic.words
    whole, places = Place(step.place.path), {last.place, step.place}
    is_one = last.place.path == whole.path and (len(places) == 1 or whole in places)
    if last.kind == "rewrite" and is_one:
        place = whole if whole in places else step.place
        both = last.but(instruction=f"{last.instruction} {own}", place=place)
        return [*steps[:-1], both, *later[1:]]
    # After a new helper, words that name a function and say little else ask it to use that.
    rest = topic.other_words - stems(" ".join(ENCLOSED.findall(own)))
    is_asked = len(rest) <= 1 or last.name in own or REFERRING.search(own)
    if last.kind == "add" and last.name and step.place.symbol and is_asked:
        # Told again what the helper does, a model writes that out and does not call it.
        use = {"uses": last.name, "note": f"Use `{last.name}`.", "optional": False}
        later = [each.but(instruction=own, **use) for each in later]
    return [*steps, *later]
