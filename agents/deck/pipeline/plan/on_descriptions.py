"""The steps for a topic that only describes its place."""

import re

from agents.deck.pipeline.locate.described import (
    holding,
    likely,
    named_first,
    option_parsers,
    settings_named,
)
from agents.deck.pipeline.locate.passages import is_prose
from agents.deck.pipeline.plan.planning import TERSE, Planning
from agents.deck.pipeline.steps import Ambiguous, Step, Unclear
from agents.deck.pipeline.view import FUNCTIONS, is_code, name_of, stems
from agents.deck.pipeline.write.shapes import dedented, repeated_literals
from agents.deck.places import Place

GIST_LINES = 8
MOST_OPTIONS = 5
WAY_OUT = "Name the function, or tag the place as @path::name or @path:10-20."


async def described(planning: Planning) -> list[Step]:
    topic, view, asker = planning.topic, planning.view, planning.work.asker
    if found := by_values(planning, topic.scope):
        return planning.steps("rewrite", found)
    planning.guess("which definition is meant")
    if topic.flags and len(parsers := option_parsers(view, topic.scope)) == 1:
        return planning.steps("rewrite", parsers)
    places, instruction = likely(view, topic.words, topic.scope), topic.instruction
    is_foreign = not any(part.firm for part in topic.parts) and not any(
        stems(name_of(p)) & stems(topic.words) for p in places
    )
    if not places or is_foreign or not topic.words.isascii():
        instruction = await asker.in_english(topic.words)
        places = likely(view, instruction, topic.scope) or places
    if not places:
        raise Unclear(f"Nothing in the project fits the request. {WAY_OUT}")
    if len(places) > 1 and (first := named_first(view, instruction, topic.scope)):
        places = list(dict.fromkeys([first, *places]))
    elif len(places) > 1:
        places = _with_callees(planning, places)
        gists = {name_of(p): dedented(view.source(p).split("\n")[:GIST_LINES]) for p in places}
        picked = await asker.choose(instruction, gists)
        places.sort(key=lambda place: name_of(place) != picked)
    more = {"alternatives": tuple(places), "instruction": instruction}
    return planning.steps("rewrite", places[:1], **more)


def _with_callees(planning: Planning, places: list[Place]) -> list[Place]:
    """A symptom is told in the words of a caller, and its cause often lies one call deeper."""
    view, wanted = planning.view, stems(planning.topic.words)
    called = (name for p in places[:2] for name in re.findall(r"(\w+)\(", view.source(p)))
    callees = [p for name in dict.fromkeys(called) for p in view.definitions(name)[:1]]
    fitting = [p for p in callees if view.kind(p) in FUNCTIONS and wanted & stems(view.source(p))]
    return list(dict.fromkeys([*places, *fitting]))[:MOST_OPTIONS]


async def new_definition(planning: Planning) -> str:
    """A new name that is to be defined, and is not a parameter or a key."""
    topic = planning.topic
    if topic.new_definition:
        return topic.new_definition
    # A constant of one word looks like an acronym, so the file must have a literal to name.
    view = planning.view
    has_repeats = any(repeated_literals(file.path, view.text(file.path)) for file in topic.files)
    capitals = re.findall(r"\b[A-Z]{3,}\b", topic.words) if has_repeats else []
    capitals = [word for word in capitals if not view.files_mentioning(word)]
    if not (topic.new_names or capitals):
        return ""
    verb, arguments = await planning.operation()
    names = [*(topic.new_names if verb == "add" else ()), *(capitals if verb != "edit" else ())]
    return str(next((name for name in names if name in arguments), ""))


def by_values(planning: Planning, scope: list[str]) -> list[Place]:
    """The setting that is given a value, or the places where the first quoted text stands."""
    topic, view = planning.topic, planning.view
    if topic.words in planning.chosen:
        return [planning.chosen[topic.words]]
    may_be_set = topic.values or any(not (is_code(path) or is_prose(path)) for path in scope)
    settings = settings_named(view, topic.words, scope) if may_be_set else []
    if settings and (scope or _only_sets(planning, settings[0])):
        if len(settings) > 1:
            raise Ambiguous(topic.words, settings[:8])
        return settings
    quoted = [value for value in topic.values if not re.fullmatch(r"[\d.,e-]+", value)]
    return holding(view, quoted[0], scope) if quoted else []


def _only_sets(planning: Planning, setting: Place) -> bool:
    """A setting is changed by a few words and one or two values. More describe a behaviour."""
    own = stems(setting.symbol or planning.view.source(setting))
    return len(planning.topic.values) <= 2 and len(planning.topic.other_words - own) <= 2 * TERSE
