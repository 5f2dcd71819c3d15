"""Which tools a model sees: those that it may use, a lean set of them, and a way to find more."""

from typing import Any

from agents.core.actions import Capability
from agents.core.agent_context import AgentContext, AgentSetup
from agents.core.context import ToolContext
from agents.core.keywords import best_matches
from agents.core.paging import READ_RESULT
from agents.core.tools import Arguments, Tool

FIND_TOOLS = "find_tools"
FOUND_AT_ONCE = 5


class FindTools(Arguments):
    """Search for further tools by what they do. Those found can then be called."""

    query: str


def lean_tools(agent: AgentSetup, grant: frozenset[str]) -> list[Tool[Any]]:
    permitted = _permitted(agent, grant)
    lean = permitted[: agent.lean_tools]
    has_more = len(lean) < len(permitted) or (agent.toolboxes and Capability.MCP in grant)
    return [*lean, find_tools_tool(agent, grant)] if has_more else lean


async def offered_tools(context: AgentContext) -> list[Tool[Any]]:
    """The lean set, then what has been unlocked. Earlier entries never move, for the cache."""
    unlocked = [await find_tool(context, name) for name in context.frame.unlocked]
    lean = lean_tools(context.agent, context.grant)
    return lean + [tool for tool in unlocked if tool and may_use(context, tool)]


async def find_tool(context: AgentContext, name: str) -> Tool[Any] | None:
    """The agent's tool of this name, on offer or not."""
    agent, grant = context.agent, context.grant
    tools: list[Tool[Any]] = [find_tools_tool(agent, grant), READ_RESULT, *agent.tools]
    own = {tool.name: tool for tool in tools}
    return own.get(name) or next((t for t in await _boxed(agent, grant) if t.name == name), None)


def may_use(context: AgentContext, tool: Tool[Any]) -> bool:
    return context.grant.issuperset(tool.capabilities)


def find_tools_tool(agent: AgentSetup, grant: frozenset[str]) -> Tool[FindTools]:
    async def find(arguments: FindTools, context: ToolContext) -> str:
        hidden = _permitted(agent, grant)[agent.lean_tools :] + await _boxed(agent, grant)
        found = best_matches(
            arguments.query, hidden, lambda t: f"{t.name} {t.spec.description}", FOUND_AT_ONCE
        )
        unlocked = context.frame.unlocked
        unlocked += [tool.name for tool in found if tool.name not in unlocked]
        lines = "\n".join(f"{tool.name}: {tool.spec.description}" for tool in found)
        return lines or f"None of the {len(hidden)} further tools matches. Try other words."

    return Tool(FIND_TOOLS, FindTools, find)


def _permitted(agent: AgentSetup, grant: frozenset[str]) -> list[Tool[Any]]:
    return [tool for tool in agent.tools if grant.issuperset(tool.capabilities)]


async def _boxed(agent: AgentSetup, grant: frozenset[str]) -> list[Tool[Any]]:
    boxes = agent.toolboxes if Capability.MCP in grant else ()
    return [tool for box in boxes for tool in await box.tools()]
