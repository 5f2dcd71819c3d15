"""Commands about the files that runs have changed."""

import asyncio
from collections.abc import Callable

from agents.core.errors import ProtoAgentError
from protoagent.services import changes
from protoagent.services.display import plural
from protoagent.tui.desk import Desk
from protoagent.tui.screens.prompts import Page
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
    await _to_its_end(desk, lambda: changes.undo(desk.session.root))


async def redo(desk: Desk, _: str) -> None:
    await _to_its_end(desk, lambda: changes.redo(desk.session.root))


async def commit(desk: Desk, message: str) -> None:
    def make() -> list[str]:
        made = changes.commit(desk.session.root, desk.session.tasks.conversation.id, message)
        return [f"Committed {made.id[:7]}: {made.subject}", *(f"  {path}" for path in made.paths)]

    await _to_its_end(desk, make)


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


async def _to_its_end(desk: Desk, work: Callable[[], list[str]]) -> None:
    """Esc cannot stop a thread, so what it did is told even then."""

    async def tell() -> None:
        desk.say("\n".join(await asyncio.to_thread(work)), "good")

    await asyncio.shield(desk.jobs.spawn(tell()))
