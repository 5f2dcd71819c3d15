"""The guided driver of each built-in role."""

from dataclasses import dataclass

from agents.core.actions import Capability
from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.messages import AssistantMessage
from agents.deck.guided.answers import GuidedExplorer
from agents.deck.guided.architect import GuidedArchitect, is_question
from agents.deck.guided.coder import GuidedCoder
from agents.deck.guided.project import Project


def guided_driver(role: str, project: Project, otherwise: Driver | None) -> Driver:
    """`otherwise` takes over from Architect or Coder where the target is not clear."""
    drivers: dict[str, Driver] = {
        "architect": GuidedArchitect(project, otherwise),
        "explorer": GuidedExplorer(project),
        "coder": GuidedCoder(project, otherwise),
        "solo": GuidedSolo(project),
    }
    return drivers[role]


@dataclass(frozen=True)
class GuidedSolo:
    """Answers as Architect would, and edits as Coder would."""

    project: Project

    async def next(self, context: AgentContext) -> AssistantMessage:
        frame = context.frame
        if Capability.WRITE not in context.grant or is_question(context, frame):
            return await GuidedArchitect(self.project).next(context)
        reply = await GuidedCoder(self.project).next(context)
        # Coder's account comes before the review, in which the user may leave some of it out.
        return reply if reply.calls else AssistantMessage.of("I proposed a change.")
