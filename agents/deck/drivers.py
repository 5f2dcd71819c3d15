"""Which driver a role gets under each profile, and the step down when tool calls fail."""

from dataclasses import replace

from pydantic import Field

from agents.core.agent import Driver
from agents.core.agent_context import AgentContext
from agents.core.errors import ToolsUnsupported
from agents.core.messages import AssistantMessage
from agents.core.relay import Relay
from agents.core.state import StatePart
from agents.deck.conventions import Conventions
from agents.deck.delegation import Delegating
from agents.deck.indexing import ready_loom
from agents.deck.profiles import Profile
from agents.deck.roles import ARCHITECT, BUILT_IN, CODER, Role
from agents.frozen import frozen
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from context_loom import Loom

FAILED_CALLS = 2
"""Replies in a row without a usable call, after which the runtime leads."""


@frozen
class LazyPipeline:
    """The pipeline's driver, imported at its first step: most large models never need it."""

    workspace: Workspace
    loom: Loom
    verifier: Verifier
    instructions: str
    """The user's own prompt text, and the project's conventions."""
    conventions: Conventions
    otherwise: Driver | None = None

    async def next(self, context: AgentContext) -> AssistantMessage:
        from agents.deck.pipeline.driver import PipelineDriver
        from agents.deck.pipeline.view import CodeView

        def conventions_for(path: str) -> str:
            found = self.conventions.for_files([path], context.agent.model.info.window)
            return "\n\n".join(text for text, _ in found)

        # A step only chooses calls. What they write is written after it.
        with self.loom.one_look():
            view = CodeView(self.workspace, await ready_loom(self.loom, context))
            driver = PipelineDriver(
                view, self.verifier, self.instructions, conventions_for, self.otherwise
            )
            return await driver.next(context)


def driver_for(role: Role, profile: Profile, pipeline: LazyPipeline, *, auto: bool) -> Driver:
    driver: Driver = Delegating() if role is ARCHITECT else Relay()
    if role not in BUILT_IN:
        return driver
    if profile is Profile.SMALL:
        return pipeline
    if profile is Profile.MEDIUM and role in (ARCHITECT, CODER):
        driver = replace(pipeline, otherwise=driver)
    return StepDown(driver, pipeline) if auto else driver


class CallFailures(StatePart):
    key = "call_failures"

    in_a_row: dict[str, int] = Field(default_factory=dict)
    """By frame."""
    stepped_down: list[str] = Field(default_factory=list)
    """The models that the runtime now leads."""


@frozen
class StepDown:
    """Drives as usual until the model fails at tool calls, then leads it to the end of the run."""

    usual: Driver
    pipeline: Driver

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
        return await self.pipeline.next(context)


def _fails(context: AgentContext, reply: AssistantMessage) -> bool:
    """Whether every call is unreadable, or code was written out where a call was due."""
    if reply.calls:
        return all(call.malformed for call in reply.calls)
    idle = context.state.expect == "change" and not (
        context.state.staged or context.state.receipt.files
    )
    return idle and context.agent.name != "explorer" and "```" in reply.text
