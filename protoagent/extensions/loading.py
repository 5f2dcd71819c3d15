"""Gather everything that the user and a trusted project add to the deck."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path

from agents.deck.extensions import Extensions
from agents.deck.roles import registry
from context_loom import SecretsRule
from protoagent.extensions.conventions import read_conventions
from protoagent.extensions.mcp.specs import ServerSpec, read_servers, server_catalogue
from protoagent.extensions.memory import Memory, remember_tool
from protoagent.extensions.own_agents import read_agents
from protoagent.extensions.places import Places
from protoagent.extensions.prompts import read_overrides
from protoagent.extensions.skills import catalogue, read_skills, skill_tool
from protoagent.extensions.web import FETCH_PAGE
from protoagent.settings.config import FILE_NAME, Config
from protoagent.settings.files import suggest
from protoagent.settings.home import state_dir


@asynccontextmanager
async def load_extensions(
    root: Path,
    config: Config,
    notice: Callable[[str], None] = lambda text: None,
    more_servers: Sequence[ServerSpec] = (),
) -> AsyncIterator[Extensions]:
    """`notice` hears of servers that fail to start. Leaving the context ends those that did."""
    places, secrets, memory = Places(config.trust), SecretsRule(config.secrets), Memory(root)
    own = list(read_agents(places).values())
    skills = read_skills(places)
    specs = list({spec.name: spec for spec in (*read_servers(places), *more_servers)}.values())
    roles = registry(own)
    places.warnings.extend(
        f"{state_dir() / FILE_NAME}: models.{name} names no role. {suggest(name, roles)}"
        for name in config.models
        if name not in roles
    )
    async with AsyncExitStack() as stack:
        toolboxes = []
        if specs:
            from protoagent.extensions.mcp.toolbox import Server, Servers

            servers = Servers([Server(spec, root, config) for spec in specs], notice)
            toolboxes.append(await stack.enter_async_context(aclosing(servers)))
        yield Extensions(
            roles=own,
            prompts=read_overrides(places, roles),
            conventions=read_conventions(root, secrets, notice),
            catalogue=catalogue(skills),
            shared_tools=[skill_tool(skills, secrets)] if skills else [],
            lead_tools=[remember_tool(memory), FETCH_PAGE],
            toolboxes=toolboxes,
            toolbox_catalogue=server_catalogue(specs),
            recall=memory.recall,
            warnings=places.warnings,
        )
