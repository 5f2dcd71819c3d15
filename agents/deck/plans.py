"""A plan in Markdown, read as a request: each step is one part."""

from pydantic import Field

from agents.core.records import Text
from agents.core.state import StatePart
from agents.deck.request.parts import Part, Reading
from agents.deck.request.reading import read_request
from context_loom import Loom


class PlanState(StatePart):
    key = "plan"

    drafting: bool = False
    """This run's answer is a plan."""
    reviewed: bool = False
    """Someone is there to approve it."""
    wishes: list[Text] = Field(default_factory=list)
    """What they have said of its drafts."""
    edited: Text = ""
    """The draft as they have rewritten it."""
    approved: Text = ""


def plan_steps(plan: str) -> list[str]:
    """The first line of each item of the numbered lists, or without one, of the other lists."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(plan)
    items = [
        (item.markup in (".", ")"), text.content.partition("\n")[0])
        for item, text in zip(tokens, tokens[2:], strict=False)
        if item.type == "list_item_open" and item.level == 1 and text.type == "inline"
    ]
    numbered = any(is_numbered for is_numbered, _ in items)
    lines = (line for is_numbered, line in items if is_numbered == numbered)
    return [line.removeprefix("[ ] ").replace("**", "").strip() for line in lines]


def read_plan(plan: str, request: str, loom: Loom) -> Reading:
    """The steps take the place of the request's own parts: the user may have struck some out."""
    steps, whole = plan_steps(plan), read_request(request, loom)
    readings = [read_request(step, loom, is_step=len(steps) > 1) for step in steps]
    parts = tuple(map(_as_part, steps, readings, range(len(steps))))
    changes_tests = whole.changes_tests or any(reading.changes_tests for reading in readings)
    return whole.model_copy(update={"parts": parts or whole.parts, "changes_tests": changes_tests})


def _as_part(step: str, reading: Reading, number: int) -> Part:
    # A step that only looks at something leaves no evidence, so it is shown and not judged.
    kind = {"change": "change", "open": "run", "answer": "context"}[reading.expect]
    mentions = {mention.text: mention for mention in reversed(reading.mentions)}
    fields = {"kind": kind, "mentions": tuple(reversed(mentions.values())), "sentence": number}
    fields["likely"] = tuple(site for part in reading.parts for site in part.likely)
    return Part.model_validate({"text": step, "firm": True, **fields})
