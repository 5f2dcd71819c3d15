"""Which driver a role gets under each profile, and the step down when tool calls fail."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.errors import ToolsUnsupported
from agents.core.messages import AssistantMessage
from agents.core.relay import Relay
from agents.core.state import StatePart
from agents.deck.delegation import Delegating
from agents.deck.profiles import Profile
from agents.deck.roles import ARCHITECT, BUILT_IN, CODER, SOLO, Role
from agents.workspace.files import Workspace
from context_loom import Loom

FAILED_CALLS = 2
"""Replies in a row without a usable call, after which the runtime leads."""


def driver_for(
    role: Role, profile: Profile, *, auto: bool, workspace: Workspace, loom: Loom, instructions: str
) -> Driver:
    def guided(otherwise: Driver | None = None) -> Driver:
        return Guided(role.card.name, workspace, loom, instructions, otherwise)

    driver: Driver = Delegating() if role is ARCHITECT else Relay()
    if role not in BUILT_IN:
        return driver
    if profile is Profile.SMALL:
        return guided()
    if profile is Profile.MEDIUM and role in (ARCHITECT, CODER):
        driver = guided(otherwise=driver)
    return StepDown(driver, guided()) if auto and role is not SOLO else driver


@dataclass
class Guided:
    """A role's guided driver, imported at its first step: most large models never need it."""

    role: str
    workspace: Workspace
    loom: Loom
    instructions: str
    otherwise: Driver | None

    @cached_property
    def _driver(self) -> Driver:
        from agents.deck.guided.drivers import guided_driver
        from agents.deck.guided.project import Project

        project = Project(self.workspace, self.loom, self.instructions)
        return guided_driver(self.role, project, self.otherwise)

    async def next(self, context: AgentContext) -> AssistantMessage:
        return await self._driver.next(context)


class CallFailures(StatePart):
    key = "call_failures"

    in_a_row: dict[str, int] = Field(default_factory=dict)
    """By frame."""
    stepped_down: list[str] = Field(default_factory=list)
    """The models that the runtime now leads."""


@dataclass(frozen=True)
class StepDown:
    """Drives as usual until the model fails at tool calls, then leads it to the end of the run."""

    usual: Driver
    guided: Driver

    async def next(self, context: AgentContext) -> AssistantMessage:
        spec = context.agent.model.info.spec
        failures, frame_id = context.state.part(CallFailures), context.frame.id
        if spec not in failures.stepped_down:
            try:
                reply = await self.usual.next(context)
            except ToolsUnsupported:
                problem = "takes no tools"
            else:
                failed = failures.in_a_row.get(frame_id, 0) + 1 if _fails(context, reply) else 0
                failures.in_a_row[frame_id] = failed
                if failed < FAILED_CALLS:
                    return reply
                problem = "keeps failing at tool calls"
            failures.stepped_down.append(spec)
            context.notice(f"{spec} {problem}, so this run steps down to the small profile.")
            context.frame.parts.pop("agenda", None)
        return await self.guided.next(context)


def _fails(context: AgentContext, reply: AssistantMessage) -> bool:
    """Whether every call is unreadable, or code was written out where a call was due."""
    if reply.calls:
        return all(call.malformed for call in reply.calls)
    idle = context.state.expect == "change" and not (
        context.state.staged or context.state.receipt.files
    )
    return idle and context.agent.name != "explorer" and "```" in reply.text
