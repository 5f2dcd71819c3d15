"""The plan for a whole request."""

import asyncio

from agents.core.messages import AssistantMessage
from agents.deck.pipeline.locate.described import settings_named, spelt_out
from agents.deck.pipeline.plan.planner import Planner
from agents.deck.pipeline.plan.topics import Chosen, Topic, topics_of
from agents.deck.pipeline.steps import Step, Unclear
from agents.deck.pipeline.view import is_test, stems
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.deck.request import Reading
from agents.deck.request.english import REFERRING
from agents.deck.request.sentences import ENCLOSED
from agents.workspace.suspects import diagnose

FEW_WORDS = 4


async def plan(work: Work, reading: Reading, chosen: Chosen) -> list[Step]:
    """Raises Unclear."""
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
    near = next((place for topic in topics for place in (*topic.symbols, *topic.files)), None)
    planners = (Planner(work, work.view, topic, kept, chosen) for topic in topics)
    return _joined([step for planner in planners for step in await planner.plan(near)])


async def _repair(work: Work, topic: Topic) -> Step | None:
    """The step that mends a failure, if the request is about one and the failure shows where."""
    named = [place for place in topic.symbols if not is_test(place.path)]
    must_pass = any(check.strict for check in work.verifier.checks)
    is_shown = must_pass or any(part.material for part in topic.parts)
    if topic.new_names or topic.new_files or (topic.values and not is_shown):
        return None
    is_meant = is_shown or topic.speaks_of_tests or len(named) < len(topic.symbols)
    # An old failure is no reason to pass over what the request names or describes.
    if not is_meant and (topic.is_placed or _described(work, topic)):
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


def _described(work: Work, topic: Topic) -> set[Place]:
    return {*spelt_out(work.view, topic.words), *settings_named(work.view, topic.words, ())}


async def _follow_up(work: Work, topic: Topic, *, is_short: bool) -> None:
    """Words that name no place mean the last one. Those that name only a place may repeat."""
    calls = [call for m in work.history if isinstance(m, AssistantMessage) for call in m.calls]
    if not (last := next((c.arguments for c in reversed(calls) if c.name == "coder"), None)):
        return
    places = list(filter(work.view.symbol, map(Place.parse, map(str, last.get("files") or ()))))
    if not topic.is_placed and _described(work, topic) <= set(places):
        topic.symbols = places
    elif topic.symbols and is_short and not (topic.values or topic.new_names):
        before = str(last.get("task", ""))
        for place in places:
            before = before.replace(place.name, topic.symbols[0].name)
        if (await work.ask_line("repeat", topic.words, 12)).startswith("again"):
            topic.parts = [topic.parts[0].model_copy(update={"text": before})]


def _joined(steps: list[Step]) -> list[Step]:
    """One place is rewritten once, with all that is said about it."""
    joined = steps[:1]
    for step in steps[1:]:
        last, whole = joined[-1], Place(step.place.path)
        own = step.instruction.removeprefix(last.instruction).strip()
        places = {last.place, step.place}
        is_one = last.place.path == whole.path and (len(places) == 1 or whole in places)
        if last.kind == step.kind == "rewrite" and is_one:
            place = whole if whole in places else step.place
            joined[-1] = last.but(instruction=f"{last.instruction} {own}".strip(), place=place)
            continue
        # After a new helper, words that name a function and say nothing else ask it to use that.
        rest = stems(own) - stems(f"{step.place} {' '.join(ENCLOSED.findall(own))}")
        most = FEW_WORDS if REFERRING.search(own) else 1
        is_asked = own and own != step.instruction and (len(rest) <= most or last.name in own)
        if (last.kind, step.kind) == ("add", "rewrite") and last.name and is_asked:
            # Told again what the helper does, a model writes that out and does not call it.
            step = step.but(uses=last.name, instruction=own, note=f"Call `{last.name}`.")
        joined.append(step)
    return joined
