"""The steps for a topic that names files and no definition."""

from pathlib import PurePosixPath

from agents.deck.pipeline.locate.described import calling, likely, option_parsers
from agents.deck.pipeline.locate.spans import SMALL_FILE, is_single
from agents.deck.pipeline.plan.on_descriptions import by_values, described, new_definition
from agents.deck.pipeline.plan.planning import TERSE, Planning
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import is_code, is_test, name_of, stems
from agents.deck.pipeline.write.documenting import is_documented
from agents.deck.pipeline.write.testing import test_step
from agents.deck.places import Place
from agents.deck.request.sentences import split_clauses

MOST_FUNCTIONS = 40
MOST_TESTS = 8


async def on_new_files(planning: Planning) -> list[Step]:
    topic = planning.topic
    is_pair = len(topic.files) == len(topic.new_files) == 1
    if is_pair and not (topic.new_names or topic.symbols):
        old, new = topic.files[0].path, topic.new_files[0]
        if (await planning.operation()).verb in ("move", "rename"):
            to = new if "/" in new else str(PurePosixPath(old).with_name(new))
            return planning.steps("move", [Place(old)], name=to)
    return planning.steps("create", map(Place, topic.new_files))


async def on_file(planning: Planning, file: Place) -> list[Step]:
    topic, view, path = planning.topic, planning.view, file.path
    if file.lines:
        return planning.steps("rewrite", [file])
    is_going = any(m.role == "remove" and m.kind == "file" for m in topic.mentions)
    if is_going or (len(topic.words.split()) <= TERSE + 1 and not is_single(view, path)):
        verb, arguments = await planning.operation()
        if verb == "delete" and any(path.endswith(word) for word in arguments if word):
            return planning.steps("delete", [file])
    if not is_code(path):
        return planning.steps("rewrite", by_values(planning, [path]) or [file])
    is_short = view.text(path).count("\n") <= 2 * SMALL_FILE
    if is_single(view, path) or (is_short and not view.symbols(path)):
        return planning.steps("rewrite", [file])
    if topic.flags and (parsers := option_parsers(view, [path])):
        return planning.steps("rewrite", parsers[:1])
    if name := await new_definition(planning):
        return planning.steps("add", [file], name=name)
    if found := by_values(planning, [path]):
        return planning.steps("rewrite", found)
    callee, calls = calling(view, topic.words, path)
    calls = [c for c in calls if name_of(view.around(path, view.span(c).stop)) not in planning.kept]
    if calls:
        return await _on_calls(planning, callee, calls)
    return await _on_its_functions(planning, file)


async def _on_calls(planning: Planning, callee: str, calls: list[Place]) -> list[Step]:
    """Each call is told only the clauses that do not single out another."""
    opening, *clauses = [c for part in planning.topic.parts for c in split_clauses(part.text)]
    words = {call: stems(planning.view.source(call)) - stems(callee) for call in calls}
    shared = {text: {call: len(stems(text) & words[call]) for call in calls} for text in clauses}
    if (await planning.operation()).verb == "delete":
        fits = {call: len(planning.topic.other_words & words[call]) for call in calls}
        return planning.steps("delete", [c for c in calls if fits[c] == max(fits.values())])
    steps, note = [], f"Rewrite this one `{callee}` line."
    for call in calls:
        own = [text for text in clauses if shared[text][call] == max(shared[text].values())]
        told = planning.topic.instruction if own == clauses else " ".join([opening, *own])
        steps += planning.steps("rewrite", [call], instruction=told, note=note, replaces=callee)
    return steps


async def _on_its_functions(planning: Planning, file: Place) -> list[Step]:
    view, path, verb = planning.view, file.path, (await planning.operation()).verb
    functions = [place for place in view.functions(path) if name_of(place) not in planning.kept]
    if verb == "test" and not is_test(path):
        return [test_step(view, s, None) for s in planning.steps("test", functions[:MOST_TESTS])]
    if verb == "document" and (bare := [f for f in functions if not is_documented(view, f)]):
        return planning.steps("document", bare)
    if not planning.kept:
        if view.text(path).count("\n") <= SMALL_FILE:
            return planning.steps("rewrite", [file])
        if likely(view, " ".join(sorted(planning.topic.other_words)), [path]) and verb != "add":
            return await described(planning)
        planning.guess(f"which part of {path} is to change")
        if verb == "add":
            return planning.steps("add", [file])
    return planning.steps("rewrite", functions[:MOST_FUNCTIONS], optional=True)
