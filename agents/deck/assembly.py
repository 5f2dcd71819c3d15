"""Turning the roles into the agents of one run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents.core.actions import Capability
from agents.core.agent import Agent
from agents.core.compaction import clip
from agents.core.errors import ConfigError
from agents.core.protocols import Provider
from agents.core.run import Ports, Run
from agents.core.state import RunState
from agents.core.tools import Tool
from agents.deck.additions import Additions
from agents.deck.contract import RunContract
from agents.deck.delegation import delegation_tool, prose_for_edits
from agents.deck.drivers import driver_for
from agents.deck.evidence import EarlyPack, Evidence
from agents.deck.gate import ChangeGate
from agents.deck.profiles import Profile, choose_profile
from agents.deck.roles import ARCHITECT, CODER, SOLO, VERIFIER, Role, registry, workers
from agents.deck.templates import render
from agents.tools.files import workspace_tools
from agents.tools.shell import shell_tool, verifier_tool
from agents.tools.talk import REPORT_BLOCKER, AskUser, ask_user_tool
from agents.workspace.checks import Verifier
from agents.workspace.files import Workspace
from agents.workspace.journal import Journal
from context_loom import Loom

LEAN_TOOLS = {Profile.SMALL: 8, Profile.MEDIUM: 10, Profile.LARGE: 16, Profile.API: 24}
CONVENTIONS_SHARE = 0.05
CONVENTIONS_TOKENS = 4_000
LEAD_GRANT = frozenset({Capability.REMEMBER, Capability.MCP})

Prepare = Callable[[Run], Awaitable[str]]


@dataclass(frozen=True)
class Deck:
    """The roles, at work on one project."""

    loom: Loom
    journal: Journal
    verifier: Verifier
    model_for: Callable[[Role], Provider]
    profile: Profile | None = None
    """None chooses one for each role's model."""
    additions: Additions = field(default_factory=Additions)
    ask_user: AskUser | None = None

    def assemble(self, state: RunState, ports: Ports, early_pack: EarlyPack | None = None) -> Run:
        """Make the run for a new or a saved state."""
        workspace = Workspace(self.loom.root, self.loom.secrets, state.staged)
        evidence = Evidence(workspace, self.loom, state.context.metadata.get("recent", ()))
        contract = RunContract([check.command for check in self.verifier.checks])
        tools = workspace_tools(workspace, self.loom) | {"shell": shell_tool(self.verifier)}
        lead, *helpers = cast_of(state.lead, self.additions)
        helpers = [r for r in helpers if r.card.capabilities <= state.context.permissions]

        async def prepare(run: Run) -> str:
            await contract.agree(run)
            recalled = self.additions.recall(state.request) if self.additions.recall else ""
            pack = await evidence.for_request(run, early_pack)
            return "\n\n".join(filter(None, [pack, recalled]))

        agents = {
            role.card.name: self._agent(role, workspace, [tools[name] for name in role.tools])
            for role in helpers
        }
        # The runtime's own steps call Coder's tools.
        guided_solo = lead is SOLO and self.profile_of(lead) is Profile.SMALL
        own = [tools[name] for name in (CODER if guided_solo else lead).tools]
        if lead is ARCHITECT:
            own += [delegation_tool(role.card, evidence) for role in helpers]
            if VERIFIER.capabilities <= state.context.permissions:
                own.append(verifier_tool(self.verifier, VERIFIER.name, VERIFIER.purpose))
        agents[lead.card.name] = self._agent(lead, workspace, own, prepare)
        state.context.metadata["profile"] = self.profile_of(lead).value
        gate = ChangeGate(workspace, self.journal, self.verifier)
        return Run(state, agents, contract, ports, gate)

    def profile_of(self, role: Role) -> Profile:
        return self.profile or choose_profile(self.model_for(role).info)

    def _agent(
        self, role: Role, workspace: Workspace, own: list[Tool[Any]], prepare: Prepare | None = None
    ) -> Agent:
        model, profile, extra = self.model_for(role), self.profile_of(role), self.additions
        leads = prepare is not None
        talk: list[Tool[Any]] = [ask_user_tool(self.ask_user)] if leads else []
        if leads or Capability.WRITE in role.card.capabilities:
            talk.append(REPORT_BLOCKER)
        conventions = _conventions(extra, model.info.window)
        overrides = render(extra.prompts.get(role.card.name, {}), workspace.root)
        driver = driver_for(
            role,
            profile,
            auto=self.profile is None,
            workspace=workspace,
            loom=self.loom,
            instructions="\n\n".join(filter(None, [overrides, conventions])),
        )
        return Agent(
            name=role.card.name,
            prompt=prompt_of(role, extra, workspace.root, model.info.window, leads=leads),
            model=model,
            tools=[*own, *talk, *extra.shared_tools, *(extra.lead_tools if leads else ())],
            capabilities=role.card.capabilities | (LEAD_GRANT if leads else frozenset()),
            driver=driver,
            guards=[prose_for_edits] if role is CODER else [],
            toolboxes=extra.toolboxes if leads else (),
            lean_tools=max(LEAN_TOOLS[profile], len(role.tools) + len(talk)),
            prepare=prepare,
        )


def cast_of(lead: str, additions: Additions) -> list[Role]:
    """The lead, then the roles that it can delegate to."""
    roles = registry(additions.roles)
    if lead not in roles:
        raise ConfigError(f"There is no agent named {lead!r}. Choose from: {', '.join(roles)}.")
    return [roles[lead], *(workers(roles) if roles[lead] is ARCHITECT else ())]


def prompt_of(
    role: Role, additions: Additions, root: Path, window: int, *, leads: bool = False
) -> str:
    """A role's final system prompt."""
    own = render({**role.prompt, **additions.prompts.get(role.card.name, {})}, root)
    toolboxes = additions.toolbox_catalogue if leads else ""
    parts = (own, _conventions(additions, window), additions.catalogue, toolboxes)
    return "\n\n".join(filter(None, parts))


def _conventions(additions: Additions, window: int) -> str:
    text = clip(additions.conventions, min(int(window * CONVENTIONS_SHARE), CONVENTIONS_TOKENS))
    return f"The project's conventions:\n{text}" if text else ""
