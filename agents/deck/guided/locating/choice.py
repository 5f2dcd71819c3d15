"""Let the model pick among the candidates for one edit."""

from agents.core.agent_context import AgentContext
from agents.deck.guided.locating.locator import Step
from agents.deck.guided.locating.passages import best_line
from agents.deck.guided.project import VALUES, Project, span
from agents.deck.guided.questions import choose
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.wording import Wording
from agents.deck.places import Place

LONGEST_LINE = 90


async def settle(context: AgentContext, project: Project, task: str, step: Step) -> Place:
    if len(step) == 1:
        return step[0]
    names = [place.symbol or place.path for place in step]
    if len(set(names)) == 1:
        tags = ", ".join(f"@{place}" for place in step[:5])
        raise Unclear(f"Several files define {names[0]}. Tag the one that you mean: {tags}.")
    places = {
        name if names.count(name) == 1 else str(place): place
        for name, place in zip(names, step, strict=True)
    }
    options = {label: _gist(project, place, Wording(task)) for label, place in places.items()}
    if label := await choose(context, project, task, options):
        return places[label]
    tags = ", ".join(f"@{place}" for place in step)
    raise Unclear(f"The model did not choose among {tags}. Tag the one that you mean.")


def _gist(project: Project, place: Place, wording: Wording) -> str:
    """The line of the place that fits the request best, or else its first, often a summary."""
    lines = project.text(place.path).split("\n")
    if place.lines:
        lines = lines[place.lines[0] - 1 : place.lines[1]]
    for symbol in project.symbols(place.path):
        if symbol.qualified == place.symbol:
            lines = lines[span(symbol)]
            lines = lines if symbol.kind in VALUES else lines[1:] or lines
            break
    lines = [line.strip().removeprefix('"""').removesuffix('"""') for line in lines]
    best = best_line(lines, wording) if place.symbol or place.lines else None
    return next(filter(None, lines[(best or 1) - 1 :]), "")[:LONGEST_LINE]
