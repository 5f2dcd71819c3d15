"""Commands about the files that runs have changed."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path

from agents.core.errors import ProtoAgentError
from protoagent.services import changes
from protoagent.services.display import plural
from protoagent.tui.desk import Desk
from protoagent.tui.screens.prompts import Page
from protoagent.tui.view.canvas import literal
from protoagent.tui.view.diff import DiffLayout


async def diff(desk: Desk, _: str) -> None:
    session = desk.session
    text = await asyncio.to_thread(
        changes.conversation_diff, session.root, session.tasks.conversation.id
    )
    if not text:
        desk.say("This conversation has changed no files.")
        return
    layout = DiffLayout(text)
    heading = f"Changed in this conversation: {plural(len(layout.files), 'file')}"
    await desk.ask(Page(heading, *layout.entries))


async def undo(desk: Desk, _: str) -> None:
    await _reverse(desk, changes.undo)


async def redo(desk: Desk, _: str) -> None:
    await _reverse(desk, changes.redo)


async def commit(desk: Desk, message: str) -> None:
    root, session_id = desk.session.root, desk.session.tasks.conversation.id
    plan, message = await asyncio.to_thread(changes.propose_commit, root, session_id, message)
    hooks = f"This runs the repository's hooks, with your rights: {', '.join(plan.hooks)}."
    content = [literal(message, "bold"), *([literal(hooks, "warning")] if plan.hooks else [])]
    layout = DiffLayout(plan.changes.diff)
    heading = f"Commit {plural(len(layout.files), 'file')}?"
    keys = {"y": "commit", "n": "not now"}
    if await desk.ask(Page(heading, *content, *layout.entries, keys=keys)) != "y":
        desk.say("Nothing was committed.")
        return

    async def make() -> None:
        lines = await asyncio.to_thread(changes.commit, root, session_id, plan, message)
        desk.say("\n".join(lines), "good")

    await _uncancellable(desk, make())


async def check(desk: Desk, command: str) -> None:
    if command.lower() == "off":
        desk.session.project.set_checks(())
        desk.say("Changes in this project will not be tested.")
        return
    if command:
        desk.session.project.set_checks([command])
        desk.say(f"Changes in this project must now pass: {command}")
    if not desk.session.project.check_commands:
        raise ProtoAgentError("This project has no check. Set one with /check COMMAND.")
    await desk.session.project.run_checks()


async def _reverse(desk: Desk, action: Callable[[Path, str], list[str]]) -> None:
    async def reverse() -> None:
        lines = await asyncio.to_thread(
            action, desk.session.root, desk.session.tasks.conversation.id
        )
        desk.say("\n".join(lines), "good")

    await _uncancellable(desk, reverse())


async def _uncancellable(desk: Desk, work: Coroutine[None, None, None]) -> None:
    """Esc cannot stop a thread, so the user is told what it did even then."""
    await asyncio.shield(desk.jobs.spawn(work))
