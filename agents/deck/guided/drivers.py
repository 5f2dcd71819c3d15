"""The guided driver of each built-in role."""

from dataclasses import dataclass

from agents.core.actions import Capability
from agents.core.messages import AssistantMessage
from agents.core.protocols import Driver
from agents.core.run import Run
from agents.core.state import Frame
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

    async def next(self, run: Run, frame: Frame) -> AssistantMessage:
        if Capability.WRITE not in run.grant or is_question(run, frame):
            return await GuidedArchitect(self.project).next(run, frame)
        reply = await GuidedCoder(self.project).next(run, frame)
        # Coder's account comes before the review, in which the user may leave some of it out.
        return reply if reply.calls else AssistantMessage.of("I proposed a change.")
