"""Commands about the files that runs have changed."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agents.core.errors import ProtoAgentError
from protoagent.services import changes
from protoagent.services.display import plural
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Page
from protoagent.tui.view.canvas import literal
from protoagent.tui.view.diff import DiffLayout


async def diff(controller: ChatController, _: str) -> None:
    session = controller.session
    text = await asyncio.to_thread(
        changes.conversation_diff, session.root, session.tasks.conversation.id
    )
    if not text:
        controller.say("This conversation has changed no files.")
        return
    layout = DiffLayout(text)
    heading = f"Changed in this conversation: {plural(len(layout.files), 'file')}"
    await controller.ask(Page(heading, *layout.entries))


async def undo(controller: ChatController, argument: str) -> None:
    everything = changes.wants_everything(argument)
    await _reverse(controller, partial(changes.undo, everything=everything))


async def redo(controller: ChatController, _: str) -> None:
    await _reverse(controller, changes.redo)


async def commit(controller: ChatController, message: str) -> None:
    root, session_id = controller.session.root, controller.session.tasks.conversation.id
    plan, message = await asyncio.to_thread(changes.propose_commit, root, session_id, message)
    hooks = f"This runs the repository's hooks, with your rights: {', '.join(plan.hooks)}."
    content = [literal(message, "bold"), *([literal(hooks, "warning")] if plan.hooks else [])]
    layout = DiffLayout(plan.changes.diff)
    heading = f"Commit {plural(len(layout.files), 'file')}?"
    keys = {"y": "commit", "n": "not now"}
    if await controller.ask(Page(heading, *content, *layout.entries, keys=keys)) != "y":
        controller.say("Nothing was committed.")
        return

    async def make() -> None:
        lines = await asyncio.to_thread(changes.commit, root, session_id, plan, message)
        controller.say("\n".join(lines), "good")

    await controller.jobs.uncancellable(make())


async def check(controller: ChatController, command: str) -> None:
    if command.lower() == "off":
        controller.session.project.set_checks(())
        controller.say("Changes in this project will not be tested.")
        return
    if command:
        controller.session.project.set_checks([command])
        controller.say(f"Changes in this project must now pass: {command}")
    if not await controller.session.project.run_checks():
        raise ProtoAgentError("This project has no check. Set one with /check COMMAND.")


async def _reverse(controller: ChatController, action: Callable[[Path, str], list[str]]) -> None:
    async def reverse() -> None:
        await controller.session.project.record_job_changes()
        lines = await asyncio.to_thread(
            action, controller.session.root, controller.session.tasks.conversation.id
        )
        controller.say("\n".join(lines), "good")

    await controller.jobs.uncancellable(reverse())
