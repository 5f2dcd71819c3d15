"""The plan for a whole request."""

import asyncio
from collections.abc import Mapping, Sequence

from agents.deck.pipeline.locate.described import likely, settings_named
from agents.deck.pipeline.plan.on_descriptions import described, new_definition
from agents.deck.pipeline.plan.on_files import on_file, on_new_files
from agents.deck.pipeline.plan.on_symbols import on_symbols
from agents.deck.pipeline.plan.planning import Planning
from agents.deck.pipeline.plan.topics import Topic, topics_of
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.transcript import earlier_request
from agents.deck.pipeline.view import is_test, name_of, stems
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.deck.request import Reading
from agents.deck.request.sentences import ENCLOSED
from agents.workspace.suspects import diagnose

FEW_WORDS = 4


async def plan(
    work: Work,
    reading: Reading,
    *,
    chosen: Mapping[str, Place],
    earlier: Sequence[Step] = (),
) -> list[Step]:
    """`earlier` are the steps of the conversation's last change. Raises Unclear."""
    topics = await asyncio.to_thread(topics_of, work.view, reading, chosen)
    if not topics:
        raise Unclear("The request asks for no change.")
    if len(topics) == 1 and (repair := await _repair(work, topics[0])):
        return [repair]
    is_short = any(len(topic.other_words) <= FEW_WORDS for topic in topics)
    if work.model_can_lead and is_short and earlier_request(work.context.frame):
        raise Unclear("The request may lean on the conversation.")
    if len(topics) == 1 and earlier and not work.model_can_lead:
        await _follow_up(work, topics[0], earlier)
    kept = frozenset(mention.text for mention in reading.mentions if mention.role == "keep")
    near = next((place for topic in topics for place in (*topic.symbols, *topic.files)), None)
    steps: list[Step] = []
    for topic in topics:
        steps += await _steps(Planning(work, topic, kept, chosen), near)
    return _joined(steps)


async def _steps(planning: Planning, near: Place | None) -> list[Step]:
    """`near` is a place that the rest of the request is about."""
    topic = planning.topic
    if topic.symbols:
        return await on_symbols(planning)
    if topic.new_files:
        return await on_new_files(planning)
    if topic.files:
        return [step for file in topic.files for step in await on_file(planning, file)]
    if not (name := await new_definition(planning)):
        return await described(planning)
    if not near:
        planning.guess(f"where `{name}` belongs")
    if not (homes := [near] if near else likely(planning.view, topic.words, topic.scope)):
        raise Unclear(f"Name the file that `{name}` goes into.")
    return planning.steps("add", [Place(homes[0].path)], name=name)


async def _repair(work: Work, topic: Topic) -> Step | None:
    """The step that mends a failure, if the request is about one and the failure shows where."""
    named = [place for place in topic.symbols if not is_test(place.path)]
    is_pasted = any(part.material for part in topic.parts)
    must_pass = any(check.strict for check in work.verifier.checks)
    names_a_test = len(named) < len(topic.symbols)
    is_about_tests = topic.speaks_of_tests
    if topic.new_names or topic.new_files or (topic.values and not (is_pasted or must_pass)):
        return None
    if topic.is_placed and not (is_pasted or must_pass or names_a_test or is_about_tests):
        return None
    diagnosis = await diagnose(work.verifier, work.view.loom, topic.instruction, work.context.emit)
    found = [
        Place(s.path, s.symbol.qualified, (s.symbol.start, s.symbol.end))
        for s in diagnosis.suspects
    ]
    if named:
        found = [place for place in found if Place(place.path, place.symbol) in named]
        found = found or (named if diagnosis.check and must_pass else [])
    elif files := [file.path for file in topic.files if not is_test(file.path)]:
        found = [place for place in found if place.path in files]
    elif not (is_pasted or must_pass or names_a_test or is_about_tests):
        # An old failure is no reason to pass over what the request describes.
        found = [] if _spelt_out(work, topic) else found
    if not found:
        return None
    if work.model_can_lead and not named:
        raise Unclear("The failure has several suspects.")
    words = topic.words
    return Step(
        kind="repair",
        place=found[0],
        alternatives=tuple(found),
        instruction=words,
        part=topic.number,
    )


def _spelt_out(work: Work, topic: Topic) -> list[Place]:
    """The likely places whose own names share a word with the topic."""
    found = [*likely(work.view, topic.words, ()), *settings_named(work.view, topic.words, ())]
    return [p for p in found if not p.symbol or stems(name_of(p)) & topic.other_words]


async def _follow_up(work: Work, topic: Topic, earlier: Sequence[Step]) -> None:
    """Words that name no place mean the last one. Those that name only a place may repeat."""
    places = [step.place for step in earlier if work.view.symbol(step.place)]
    is_short = len(topic.other_words) <= FEW_WORDS and not (topic.values or topic.new_names)
    if not topic.is_placed and set(_spelt_out(work, topic)) <= set(places):
        topic.symbols = places
    elif topic.symbols and is_short and await work.asker.repeats(topic.words):
        before = earlier[0].instruction
        for place in places:
            before = before.replace(name_of(place), name_of(topic.symbols[0]))
        topic.parts = [topic.parts[0].model_copy(update={"text": before})]


def _joined(steps: list[Step]) -> list[Step]:
    """One place is rewritten once, with all that is said about it."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        is_rewrite = last and last.kind == step.kind == "rewrite" and not step.subject
        if last and is_rewrite and last.place.path == step.place.path:
            whole = Place(step.place.path)
            if last.place == step.place or whole in (last.place, step.place):
                said = step.instruction.removeprefix(last.instruction).strip()
                place = last.place if last.place == step.place else whole
                instruction = f"{last.instruction} {said}".strip()
                joined[-1] = last.model_copy(update={"instruction": instruction, "place": place})
                continue
        joined.append(_using(last, step) if last and last.kind == "add" else step)
    return joined


def _using(added: Step, step: Step) -> Step:
    """After a new helper, words that name a function and say nothing else ask it to use that."""
    own = step.instruction.removeprefix(added.instruction).strip()
    quoted = " ".join(ENCLOSED.findall(own))
    rest = stems(own) - stems(f"{step.place} {quoted}")
    is_asked = own and own != step.instruction and (len(rest) <= 1 or added.name in own)
    if step.kind != "rewrite" or not (added.name and is_asked):
        return step
    # Told again what the helper does, a model writes that out and does not call it.
    update = {"uses": added.name, "instruction": own, "note": f"Call `{added.name}`."}
    return step.model_copy(update=update)
