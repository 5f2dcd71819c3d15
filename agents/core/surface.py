"""Which tools a model sees: those that it may use, a lean set of them, and a way to find more."""

from typing import Any

from agents.core.actions import Capability
from agents.core.keywords import best_matches
from agents.core.paging import READ_RESULT
from agents.core.run import Run
from agents.core.tools import Arguments, Tool

FOUND_AT_ONCE = 5


def lean_tools(run: Run) -> list[Tool[Any]]:
    permitted = [tool for tool in run.agent.tools if may_use(run, tool)]
    lean = permitted[: run.agent.lean_tools]
    return [*lean, FIND_TOOLS] if len(lean) < len(permitted) or _has_toolboxes(run) else lean


async def offered_tools(run: Run) -> list[Tool[Any]]:
    """The lean set, then what has been unlocked. Earlier entries never move, for the cache."""
    unlocked = [await find_tool(run, name) for name in run.frame.unlocked]
    return lean_tools(run) + [tool for tool in unlocked if tool and may_use(run, tool)]


async def find_tool(run: Run, name: str) -> Tool[Any] | None:
    """The working agent's tool of this name, on offer or not."""
    tools: list[Tool[Any]] = [FIND_TOOLS, READ_RESULT, *run.agent.tools]
    own = {tool.name: tool for tool in tools}
    return own.get(name) or next((t for t in await _boxed_tools(run) if t.name == name), None)


def may_use(run: Run, tool: Tool[Any]) -> bool:
    return run.grant.issuperset(tool.capabilities)


def _has_toolboxes(run: Run) -> bool:
    return bool(run.agent.toolboxes) and Capability.MCP in run.grant


async def _boxed_tools(run: Run) -> list[Tool[Any]]:
    boxes = run.agent.toolboxes if _has_toolboxes(run) else ()
    return [tool for box in boxes for tool in await box.tools()]


class FindTools(Arguments):
    """Search for further tools by what they do. Those found can then be called."""

    query: str


async def find_tools(arguments: FindTools, run: Run) -> str:
    permitted = [tool for tool in run.agent.tools if may_use(run, tool)]
    hidden = permitted[run.agent.lean_tools :] + await _boxed_tools(run)
    found = best_matches(
        arguments.query, hidden, lambda t: f"{t.name} {t.spec.description}", FOUND_AT_ONCE
    )
    run.frame.unlocked += [tool.name for tool in found if tool.name not in run.frame.unlocked]
    lines = [f"{tool.name}: {tool.spec.description}" for tool in found]
    return "\n".join(lines) or f"None of the {len(hidden)} further tools matches. Try other words."


FIND_TOOLS = Tool("find_tools", FindTools, find_tools)
