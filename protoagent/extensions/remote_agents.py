"""The user's `[agents.NAME]`, each described by its card."""

import asyncio
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from agents.core.errors import ToolError
from agents.deck.extensions import Extensions
from agents.deck.remote import RemoteAgent
from agents.deck.roles import registry
from protoagent.extensions.own_agents import TAKEN_NAMES
from protoagent.extras import missing_extra
from protoagent.settings.config import Config


async def with_remote_agents(extensions: Extensions, config: Config) -> Extensions:
    """One that does not answer now is kept, and tried again at each call."""
    warnings = list(extensions.warnings)
    if advice := missing_extra("a2a"):
        return replace(extensions, warnings=[*warnings, f"Remote agents are off. {advice}"])
    tools = (tool.name for tool in extensions.lead_tools)
    taken = {*registry(extensions.roles), *TAKEN_NAMES, "job", *tools}
    from protoagent.extensions.a2a_client import describe_agent, send_task

    async def load(name: str) -> RemoteAgent:
        entry = config.agents[name]
        try:
            purpose = await describe_agent(name, entry)
        except ToolError as error:
            warnings.append(str(error))
            purpose = "nothing yet"
        host = urlsplit(entry.url).netloc.rpartition("@")[2]
        return RemoteAgent(name, purpose, host, partial(send_task, name, entry))

    warnings += (
        f"Skipped [agents.{name}]: an agent or a tool has that name. Choose another."
        for name in config.agents
        if name in taken
    )
    loaded = await asyncio.gather(*(load(name) for name in config.agents if name not in taken))
    return replace(extensions, remote_agents=loaded, warnings=warnings)
