"""Commands that only show something."""

import asyncio

from rich.console import Group, RenderableType
from rich.text import Text

from agents.core.errors import ProtoAgentError
from agents.deck.profiles import Profile
from protoagent.services import conversations, reports
from protoagent.services.display import plural
from protoagent.services.doctor import diagnose
from protoagent.services.extensions import check_servers, list_skills
from protoagent.services.insight import describe_roles, window_use
from protoagent.services.switching import settings_in_force
from protoagent.settings.home import state_dir
from protoagent.storage.timeline import Turn
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Page
from protoagent.tui.status import meter
from protoagent.tui.transcript.entries import VERDICTS
from protoagent.tui.view.canvas import grid, literal
from protoagent.tui.view.entry import StaticItem

NARROW_QUESTIONS = "Where the runtime leads, it asks narrow questions that carry none of this."
LEVELS = {"ok": ("✓", "good"), "warning": ("!", "warning"), "problem": ("✗", "bad")}


async def agents(controller: ChatController, _: str) -> None:
    roles = await describe_roles(controller.session.tasks)
    cards: list[RenderableType] = [
        Text.assemble(("Profile  ", "muted"), str(controller.session.tasks.executor.profile))
    ]
    for role in roles:
        facts = [("model", role.model), ("tools", ", ".join(role.tools) or "none")]
        title = Text.assemble(literal(role.name.capitalize(), "agent"), "  ", literal(role.purpose))
        cards.append(Group(title, grid(facts, "muted", "")))
    if any("verifier" in role.tools for role in roles):
        cards.append(Text.assemble(("Verifier", "agent"), "  Runs commands, with no model."))
    await controller.ask(Page("Agents", *cards))


async def context(controller: ChatController, _: str) -> None:
    use, pack = (
        await window_use(controller.session.tasks),
        controller.session.tasks.executor.last_pack,
    )
    total, info = sum(use.values()), controller.session.models.info
    shares = (
        (name, f"{tokens:>9,}", meter(tokens / total, 30, "muted" if name == "Free" else "accent"))
        for name, tokens in use.items()
    )
    heading = literal(f"The window: {info.window if info else total:,} tokens", "bold")
    content: list[RenderableType] = [heading, grid(shares, "", "", "")]
    if controller.session.tasks.executor.profile is Profile.SMALL:
        content.append(literal(NARROW_QUESTIONS, "muted"))
    if pack:
        items = ((f"{item.path}:{item.start}-{item.end}", item.reason) for item in pack.items)
        title = f"The last evidence pack: {plural(pack.tokens, 'token')}"
        content += [literal(title, "bold"), grid(items, "accent", "muted")]
    else:
        content.append(literal("No evidence pack has been sent yet.", "muted"))
    await controller.ask(Page("Context", *content))


async def timeline(controller: ChatController, _: str) -> None:
    await controller.ask(Page("Timeline", *map(_turn, await _runs(controller))))


async def trace(controller: ChatController, run_id: str) -> None:
    run_id = run_id or (await _runs(controller))[-1].run_id
    lines = await asyncio.to_thread(reports.trace_lines, controller.session.root, run_id)
    await controller.ask(Page(f"Trace of run {run_id}", *map(_step, lines)))


async def skills(controller: ChatController, _: str) -> None:
    if found := list_skills(controller.session.config):
        rows = ((skill.name, skill.description) for skill in found)
        await controller.ask(Page("Skills", grid(rows, "accent", "")))
    else:
        controller.say(
            f"There are no skills. Each is a folder with a SKILL.md in {state_dir()}/skills."
        )


async def mcp(controller: ChatController, _: str) -> None:
    servers = await check_servers(controller.session.root, controller.session.config)
    if not servers:
        controller.say(f"There are no MCP servers. Name them in {state_dir()}/mcp.json.")
    for server in servers:
        outcome = (
            server.problem or f"{plural(len(server.tools), 'tool')}: {', '.join(server.tools)}"
        )
        title = literal(server.name, "bold"), "  ", literal(server.target, "muted")
        controller.say(
            Text.assemble(*title, "\n", literal(outcome)), "bad" if server.problem else "good"
        )


async def config(controller: ChatController, _: str) -> None:
    rows = ((each.key, each.value, each.source) for each in settings_in_force(controller.session))
    await controller.ask(Page("Settings", grid(rows, "accent", "", "muted")))


async def doctor(controller: ChatController, _: str) -> None:
    session = controller.session
    findings = await diagnose(session.root, session.models.spec, session.models.base_url)
    rows = ((Text(*LEVELS[each.level]), each.topic, each.text) for each in findings)
    await controller.ask(Page("Doctor", grid(rows, "", "bold", "")))


async def _runs(controller: ChatController) -> list[Turn]:
    if runs := await asyncio.to_thread(
        conversations.timeline, controller.session.tasks.conversation.id
    ):
        return runs
    raise ProtoAgentError("No run has finished in this conversation.")


def _turn(turn: Turn) -> StaticItem:
    mark, tone = VERDICTS[turn.status]
    when = Text(f"  {reports.local_time(turn.started)}", "muted")
    lines = [Text.assemble(literal(turn.title, "bold"), when)]
    lines += [literal(turn.answer)] if turn.answer else []
    lines += (literal(fact, "muted") for fact in conversations.turn_facts(turn))
    return StaticItem(Text("\n").join(lines), Text(f"{mark} ", tone))


def _step(line: str) -> StaticItem:
    when_and_who, _, what = line.rpartition("  ")
    return StaticItem(literal(what), literal(f"{when_and_who}  ", "muted"), spaced=False)
