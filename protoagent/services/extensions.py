"""Which skills and MCP servers are in force."""

from contextlib import aclosing
from pathlib import Path

from agents.frozen import frozen
from protoagent.extensions.mcp.specs import read_servers
from protoagent.extensions.mcp.toolbox import Server, Servers
from protoagent.extensions.places import Places
from protoagent.extensions.skills import Skill, read_skills
from protoagent.settings.config import Config
from protoagent.settings.keys import redactor


@frozen
class ServerStatus:
    name: str
    target: str
    tools: tuple[str, ...]
    problem: str


def list_skills(config: Config) -> list[Skill]:
    return read_skills(Places(config.trust))


async def check_servers(root: Path, config: Config) -> list[ServerStatus]:
    """Start each server, list its tools, and end it."""
    servers = [Server(spec, root, config) for spec in read_servers(Places(config.trust))]
    async with aclosing(Servers(servers, lambda text: None)) as toolbox:
        await toolbox.tools()
    redact = redactor(config)
    return [
        ServerStatus(
            server.spec.name,
            redact(server.spec.target),
            tuple(tool.name for tool in server.tools or ()),
            server.problem,
        )
        for server in servers
    ]
