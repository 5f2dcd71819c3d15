"""What the application sends along with a request: a diff to review, or the names of images.

It goes with the evidence, so the contract does not read it as the user's orders.
"""

from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import Field

from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.errors import ToolError
from agents.core.guards import Guard, Objection, final_reply
from agents.core.messages import AssistantMessage, Message
from agents.core.records import Text
from agents.core.relay import ask_in_frame
from agents.core.state import StatePart
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.files import Workspace

_CITATION = regex(r"(?<![\w./-])([\w./-]+\.\w+):(\d{1,9})")


class Attachment(StatePart):
    key = "attachment"

    text: Text = ""
    replaces_pack: bool = False
    line_counts: dict[Text, int] = Field(default_factory=dict)
    """Of the files under review. With any, the answer's citations are checked."""


@frozen
class AnswerDirectly:
    """The small profile's own steps show a model neither an image nor an attachment."""

    otherwise: Driver

    async def next(self, context: AgentContext) -> AssistantMessage:
        state = context.state
        if state.expect == "answer" and (state.images or state.part(Attachment).replaces_pack):
            return await ask_in_frame(context, tools=())
        return await self.otherwise.next(context)


@frozen
class RelayImages:
    """On the medium profile, the model leads if there are images, which the pipeline drops."""

    model_led: Driver
    otherwise: Driver

    async def next(self, context: AgentContext) -> AssistantMessage:
        return await (self.model_led if context.state.images else self.otherwise).next(context)


def citation_guard(workspace: Workspace) -> Guard:
    """Sends a review back once if it cites lines that do not exist, and then tells the user."""

    def made_up_citations(context: AgentContext, turn: Sequence[Message]) -> Objection | None:
        counts, reply = context.state.part(Attachment).line_counts, final_reply(turn)
        cited = dict.fromkeys(_CITATION.findall(reply.text) if counts and reply else ())
        wrong = ", ".join(f"{p}:{n}" for p, n in cited if not _exists(workspace, counts, p, int(n)))
        if wrong and made_up_citations.__name__ not in context.frame.strikes:
            advice = (
                f"There is no such line as {wrong}. Give the whole review again, with real ones."
            )
            return Objection("cited lines that do not exist", advice, patience=1)
        if wrong:
            context.notice(f"The review cites lines that do not exist: {wrong}.")
        return None

    return made_up_citations


def _exists(workspace: Workspace, counts: dict[str, int], path: str, line: int) -> bool:
    if fitting := [n for name, n in counts.items() if f"/{name}".endswith(f"/{path}")]:
        return 0 < line <= max(fitting)
    # A host with its port looks the same, so only paths like those under review are judged.
    if PurePosixPath(path).suffix not in {PurePosixPath(name).suffix for name in counts}:
        return True
    try:
        names = (name for name in workspace.files() if f"/{name}".endswith(f"/{path}"))
        return any(0 < line <= workspace.read(name).count("\n") + 1 for name in names)
    except ToolError:
        return True
