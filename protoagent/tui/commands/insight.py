"""Commands that only show something."""

import asyncio
from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.text import Text

from agents.core.errors import ProtoAgentError
from protoagent.services import conversations, reports
from protoagent.services.configuration import effective_settings
from protoagent.services.display import plural
from protoagent.services.doctor import diagnose
from protoagent.services.extensions import check_servers, list_skills
from protoagent.tui.desk import Desk
from protoagent.tui.screens.prompts import Page
from protoagent.tui.status import meter
from protoagent.tui.view.canvas import grid, literal
from protoagent.tui.view.entry import Block

LEVELS = {"ok": ("✓", "good"), "warning": ("!", "warning"), "problem": ("✗", "bad")}


async def agents(desk: Desk, _: str) -> None:
    roles = await desk.session.roles()
    cards: list[RenderableType] = [Text.assemble(("Profile  ", "muted"), str(desk.session.profile))]
    for role in roles:
        facts = [("model", role.model), ("tools", ", ".join(role.tools) or "none")]
        title = Text.assemble(literal(role.name.capitalize(), "agent"), "  ", literal(role.purpose))
        cards.append(Group(title, grid(facts, "muted", "")))
    await desk.ask(Page("Agents", *cards))


async def context(desk: Desk, _: str) -> None:
    use, pack = await desk.session.window_use(), desk.session.last_pack
    total = sum(use.values())
    shares = (
        (name, f"{tokens:>9,}", meter(tokens / total, 30, "muted" if name == "Free" else "accent"))
        for name, tokens in use.items()
    )
    heading = literal(f"The window: {total:,} tokens", "bold")
    content: list[RenderableType] = [heading, grid(shares, "", "", "")]
    if pack:
        items = ((f"{item.path}:{item.start}-{item.end}", item.reason) for item in pack.items)
        title = f"The last evidence pack: {plural(pack.tokens, 'token')}"
        content += [literal(title, "bold"), grid(items, "accent", "muted")]
    else:
        content.append(literal("No evidence pack has been built yet.", "muted"))
    await desk.ask(Page("Context", *content))


async def timeline(desk: Desk, _: str) -> None:
    lines = await asyncio.to_thread(conversations.timeline_lines, desk.session.conversation.id)
    await desk.ask(Page("Timeline", *_listing(lines)))


async def trace(desk: Desk, run_id: str) -> None:
    if not run_id:
        if not (runs := conversations.timeline(desk.session.conversation.id)):
            raise ProtoAgentError("No run has finished in this conversation.")
        run_id = runs[-1].run_id
    lines = await asyncio.to_thread(reports.trace_lines, desk.session.root, run_id)
    await desk.ask(Page(f"Trace of run {run_id}", *_listing(lines)))


async def skills(desk: Desk, _: str) -> None:
    if found := list_skills(desk.session.config):
        rows = ((skill.name, skill.description) for skill in found)
        await desk.ask(Page("Skills", grid(rows, "accent", "")))
    else:
        desk.say("There are no skills. Each is a folder with a SKILL.md in ~/.protoagent/skills.")


async def mcp(desk: Desk, _: str) -> None:
    servers = await check_servers(desk.session.root, desk.session.config)
    if not servers:
        desk.say("There are no MCP servers. Name them in ~/.protoagent/mcp.json.")
    for server in servers:
        outcome = (
            server.problem or f"{plural(len(server.tools), 'tool')}: {', '.join(server.tools)}"
        )
        title = literal(server.name, "bold"), "  ", literal(server.target, "muted")
        desk.say(Text.assemble(*title, "\n", literal(outcome)), "bad" if server.problem else "good")


async def config(desk: Desk, _: str) -> None:
    settings = effective_settings(desk.session.root, desk.session.config)
    rows = ((setting.key, setting.value, setting.source) for setting in settings)
    await desk.ask(Page("Settings", grid(rows, "accent", "", "muted")))


async def doctor(desk: Desk, _: str) -> None:
    session = desk.session
    findings = await diagnose(session.root, session.models.spec, session.models.base_url)
    rows = ((Text(*LEVELS[each.level]), each.topic, each.text) for each in findings)
    await desk.ask(Page("Doctor", grid(rows, "", "bold", "")))


def _listing(lines: Iterable[str]) -> Iterable[Block]:
    return (Block(literal(line), spaced=False) for line in lines)
