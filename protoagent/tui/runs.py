"""Starting runs and the user's own commands."""

from collections.abc import Awaitable
from functools import partial

from rich.text import Text

from agents.core.errors import ProtoAgentError
from agents.core.outcome import Status
from agents.core.report import RunReport
from protoagent.services.history import RunSummary
from protoagent.services.resuming import decline
from protoagent.tui.commands.conversations import switch_conversation
from protoagent.tui.commands.models import choose_model
from protoagent.tui.desk import Desk
from protoagent.tui.screens.prompts import Choice
from protoagent.tui.transcript.basics import Request
from protoagent.tui.transcript.entries import Output
from protoagent.tui.view.canvas import literal, one_line

SHELL_ROWS = 24


async def request(desk: Desk, text: str, *, read_only: bool = False) -> None:
    """Run a request. If it fails, it is back in the composer for another try."""
    typed = f"/ask {text}" if read_only else text
    try:
        if desk.session.models.spec is None:
            await choose_model(desk, "")
        desk.chat.transcript.add(Request(text, "writes off" * read_only))
        report = await _steerable(desk, desk.session.tasks.run(text, read_only=read_only))
    except ProtoAgentError:
        desk.keep_draft(typed)
        raise
    if report.status is Status.FAILED:
        desk.keep_draft(typed)


async def ask(desk: Desk, question: str) -> None:
    await request(desk, question, read_only=True)


def steer(desk: Desk, text: str) -> None:
    desk.chat.transcript.add(Request(text, "passed on at the next step"))
    desk.session.tasks.steer(text)


async def shell(desk: Desk, command: str) -> None:
    title = one_line(f"$ {command}", "bold")
    output = desk.narrator.output = Output(title, SHELL_ROWS)
    desk.chat.transcript.add(output)
    ending = "stopped"
    try:
        code = await desk.session.project.shell(command)
        ending = f"exit {code}" if code else ""
    finally:
        output.end(Text.assemble((f"✗ {ending}  " if ending else "", "bad"), title))
        desk.narrator.output = None
        desk.chat.transcript.changed()


async def offer_resume(desk: Desk, run: RunSummary) -> None:
    how = "It can go on from its last step. No write or command is repeated."
    content = literal(run.title, "bold"), literal(how, "muted")
    offer = Choice("A run was interrupted", *content, keys={"y": "resume", "n": "leave it"})
    if await desk.ask(offer, unbidden=True) == "y":
        desk.jobs.start(partial(_resume, desk, run), "Resuming")
    else:
        decline(run)
        desk.say(f"It will not be offered again. To resume it: protoagent runs resume {run.run_id}")


async def _resume(desk: Desk, run: RunSummary) -> None:
    await switch_conversation(desk, run.session_id)
    desk.chat.transcript.add(Request(run.title, "resumed"))
    await _steerable(desk, desk.session.tasks.resume(run.run_id))


async def _steerable(desk: Desk, run: Awaitable[RunReport]) -> RunReport:
    desk.running = True
    try:
        return await run
    finally:
        desk.running = False
