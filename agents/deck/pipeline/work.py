"""What every stage works with."""

from collections.abc import Callable
from dataclasses import dataclass

from agents.core.agent_context import AgentContext
from agents.deck.pipeline.asking import Asker
from agents.deck.pipeline.view import CodeView
from agents.workspace.checks import Verifier


@dataclass(frozen=True)
class Work:
    context: AgentContext
    view: CodeView
    """A draft. Nothing is staged until the driver calls the tools."""
    verifier: Verifier
    asker: Asker
    conventions_for: Callable[[str], str]
    """Those of the folders that a file is in."""
    model_can_lead: bool = False
    """It takes over wherever the pipeline would have to guess."""

    @property
    def evidence(self) -> str:
        """The request's pack, for a model that can take it in."""
        return self.context.state.frames[0].task.evidence if self.model_can_lead else ""
