"""Turning the roles into the agents of one run."""

from collections.abc import Callable
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from agents.core.actions import Capability
from agents.core.agent import Agent, Prepare
from agents.core.agent_context import AgentContext
from agents.core.context import FrameContext
from agents.core.errors import ConfigError
from agents.core.loop import Loop
from agents.core.outcome import FileChange
from agents.core.protocols import Ports, Provider
from agents.core.run import LiveRun
from agents.core.state import RunState
from agents.core.tools import Tool
from agents.deck.attachments import AnswerDirectly, Attachment, RelayImages, citation_guard
from agents.deck.contract import ContractGate, RunContract
from agents.deck.contract.review import Reviewer
from agents.deck.conventions import files_in_view
from agents.deck.delegation import delegation_tool, prose_for_edits
from agents.deck.drivers import LazyPipeline, driver_for
from agents.deck.evidence import EvidenceFinder
from agents.deck.extensions import Extensions
from agents.deck.gate import ChangeGate
from agents.deck.obligations.commands import wants_output
from agents.deck.profiles import Profile, choose_profile
from agents.deck.remote import ReturnedDiffFirst, remote_tool
from agents.deck.roles import ARCHITECT, CODER, SOLO, VERIFIER, Role, registry, workers
from agents.deck.templates import render
from agents.frozen import frozen
from agents.tools.files import workspace_tools
from agents.tools.navigating import language_server_tool
from agents.tools.outside import OutsideReading
from agents.tools.shell import CommandTools
from agents.tools.talk import REPORT_BLOCKER, AskUser, ask_user_tool
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from agents.workspace.journal import Journal
from context_loom import Loom

LEAN_TOOLS = {Profile.SMALL: 8, Profile.MEDIUM: 10, Profile.LARGE: 16, Profile.API: 24}
LEAD_GRANT = frozenset({Capability.REMEMBER, Capability.MCP, Capability.WEB, Capability.REMOTE})


@frozen
class Deck:
    """The roles, at work on one project."""

    loom: Loom
    journal: Journal
    verifier: Verifier
    model_for: Callable[[Role], Provider]
    profile: Profile | None = None
    """None chooses one for each role's model."""
    extensions: Extensions = field(default_factory=Extensions)
    ask_user: AskUser | None = None
    outside: OutsideReading | None = None
    """Without it, no path leads out of the project."""

    def assemble(self, state: RunState, ports: Ports) -> Loop:
        """Make the run for a new or a saved state."""
        agents = self.agents(state.lead, state.context.permissions, state.staged)
        state.profile = self.profile_of(roles_for_lead(state.lead, self.extensions)[0]).value
        gate = ChangeGate(self._workspace(state.staged), self.journal, self.verifier)
        run = LiveRun(state, ports)
        run.masker.watch(self.loom.root, self.loom.secrets)
        self.verifier.sandbox.mask_with(run.masker)
        contract = self._contract(self._workspace(state.staged))
        return Loop(run, agents, contract, ContractGate(contract, gate))

    def agents(
        self, lead_name: str, permissions: frozenset[str], staged: dict[str, FileChange]
    ) -> dict[str, Agent]:
        """The lead and the workers that the permissions allow, at work on these staged edits."""
        workspace = self._workspace(staged)
        evidence = EvidenceFinder(workspace, self.loom, self.verifier)
        tools = workspace_tools(workspace, self.loom, self.verifier.sandbox)
        tools["shell"] = self._commands.shell
        tools["language_server"] = language_server_tool(workspace, self.verifier.sandbox)
        tools = self.outside.extend(tools) if self.outside else tools
        lead, *helpers = roles_for_lead(lead_name, self.extensions)
        helpers = [role for role in helpers if role.card.capabilities <= permissions]

        async def prepare(context: AgentContext) -> str:
            windows = (agent.model.info.window for agent in agents.values())
            for warning in self.extensions.conventions.warnings(min(windows)):
                context.notice(warning)
            recall = self.extensions.recall
            recalled = recall(context.state.request) if recall else ""
            attached = context.state.part(Attachment)
            with self.loom.one_look():
                await self._contract(workspace).agree(context)
                pack = "" if attached.replaces_pack else await evidence.for_request(context)
            return "\n\n".join(filter(None, [pack, recalled, attached.text.strip()]))

        agents = {
            role.card.name: self._agent(role, workspace, [tools[name] for name in role.tools])
            for role in helpers
        }
        # The runtime's own steps call Coder's tools.
        is_led_solo = lead is SOLO and self.profile_of(lead) is Profile.SMALL
        own = [tools[name] for name in ((*CODER.tools, "shell") if is_led_solo else lead.tools)]
        if lead is ARCHITECT:
            own += [
                delegation_tool(role.card, self.model_for(role).info, evidence) for role in helpers
            ]
            if VERIFIER.capabilities <= permissions:
                own.append(self._commands.for_architect(VERIFIER.name, VERIFIER.purpose))
        agents[lead.card.name] = self._agent(lead, workspace, own, prepare)
        effects = lead.card.capabilities & {Capability.WRITE, Capability.DELEGATE}
        may_write = bool(effects) and Capability.WRITE in permissions
        for remote in self.extensions.remote_agents:
            worker = self._agent(remote.stand_in, workspace, [tools[name] for name in CODER.tools])
            agents[remote.name] = replace(worker, driver=ReturnedDiffFirst(workspace))
            leader, tool = agents[lead.card.name], remote_tool(remote, may_write=may_write)
            agents[lead.card.name] = replace(
                leader, tools=[tool, *leader.tools], lean_tools=leader.lean_tools + 1
            )
        return agents

    @property
    def _commands(self) -> CommandTools:
        return CommandTools(self.verifier, wants_output)

    def _contract(self, workspace: Workspace) -> RunContract:
        return RunContract(self.loom, Reviewer(workspace, self.verifier))

    def _workspace(self, staged: dict[str, FileChange]) -> Workspace:
        return Workspace(self.loom.root, self.loom.secrets, staged)

    def profile_of(self, role: Role) -> Profile:
        return self.profile or choose_profile(self.model_for(role).info)

    def _agent(
        self, role: Role, workspace: Workspace, own: list[Tool[Any]], prepare: Prepare | None = None
    ) -> Agent:
        model, profile, extra = self.model_for(role), self.profile_of(role), self.extensions
        leads = prepare is not None
        own, grant = self._commands.with_job_tool(own), role.card.capabilities
        if role is CODER:
            own, grant = [*own, self._commands.sandbox_shell], grant | {Capability.RUN}
        talk: list[Tool[Any]] = [ask_user_tool(self.ask_user)] if leads else []
        if leads or Capability.WRITE in role.card.capabilities:
            talk.append(REPORT_BLOCKER)
        conventions = extra.conventions.for_prompt(model.info.window)
        overrides = render(extra.prompts.get(role.card.name, {}), workspace.root)
        instructions = "\n\n".join(filter(None, [overrides, conventions]))
        pipeline = LazyPipeline(
            workspace, self.loom, self.verifier, instructions, extra.conventions
        )
        driver = driver_for(role, profile, pipeline, auto=self.profile is None)
        if profile is Profile.MEDIUM:
            driver = RelayImages(driver_for(role, Profile.LARGE, pipeline, auto=False), driver)
        elif profile is Profile.SMALL and leads:
            driver = AnswerDirectly(driver)

        def tell_folder_conventions(context: FrameContext) -> None:
            # They go at the end of the messages, so that the cached prefix stays as it is.
            paths, frame = files_in_view(context.frame, workspace), context.frame
            for text, warning in extra.conventions.for_files(paths, model.info.window):
                if all(message.text != text for message in frame.messages):
                    frame.tell(text)
                    if warning:
                        context.notice(warning)

        return Agent(
            name=role.card.name,
            prompt=prompt_of(role, extra, workspace.root, model.info.window, leads=leads),
            model=model,
            tools=[*own, *talk, *extra.shared_tools, *(extra.lead_tools if leads else ())],
            capabilities=grant | (LEAD_GRANT if leads else frozenset()),
            driver=driver,
            guards=[prose_for_edits] * (role is CODER) + [citation_guard(workspace)] * leads,
            toolboxes=extra.toolboxes if leads else (),
            lean_tools=max(LEAN_TOOLS[profile], len(role.tools) + 1 + len(talk)),
            prepare=prepare,
            instruct=tell_folder_conventions if Capability.READ in role.card.capabilities else None,
        )


def roles_for_lead(lead: str, extensions: Extensions) -> list[Role]:
    """The lead, then the roles that it can delegate to."""
    roles = registry(extensions.roles)
    if lead not in roles:
        raise ConfigError(f"There is no agent named {lead!r}. Choose from: {', '.join(roles)}.")
    return [roles[lead], *(workers(roles) if roles[lead] is ARCHITECT else ())]


def prompt_of(
    role: Role, extensions: Extensions, root: Path, window: int, *, leads: bool = False
) -> str:
    """A role's final system prompt."""
    own = render({**role.prompt, **extensions.prompts.get(role.card.name, {})}, root)
    toolboxes = extensions.toolbox_catalogue if leads else ""
    parts = (own, extensions.conventions.for_prompt(window), extensions.catalogue, toolboxes)
    return "\n\n".join(filter(None, parts))
