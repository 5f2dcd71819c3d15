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
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Choice
from protoagent.tui.transcript.basics import Request
from protoagent.tui.transcript.entries import Output
from protoagent.tui.view.canvas import literal, one_line

SHELL_ROWS = 24


async def request(controller: ChatController, text: str, *, read_only: bool = False) -> None:
    """Run a request. If it fails, it is back in the composer for another try."""
    typed = f"/ask {text}" if read_only else text
    try:
        if controller.session.models.spec is None:
            await choose_model(controller, "")
        controller.chat.transcript.add(Request(text, "writes off" * read_only))
        report = await _steerable(
            controller, controller.session.tasks.run(text, read_only=read_only)
        )
    except ProtoAgentError:
        controller.keep_draft(typed)
        raise
    if report.status is Status.FAILED:
        controller.keep_draft(typed)


async def ask(controller: ChatController, question: str) -> None:
    await request(controller, question, read_only=True)


def steer(controller: ChatController, text: str) -> None:
    controller.chat.transcript.add(Request(text, "passed on at the next step"))
    controller.session.tasks.steer(text)


async def shell(controller: ChatController, command: str) -> None:
    """A further `!` before the command shares it with the model."""
    share, command = command.startswith("!"), command.removeprefix("!").strip()
    title = one_line(f"$ {command}" + "  (shared with the model)" * share, "bold")
    output = controller.transcript_writer.output = Output(title, SHELL_ROWS)
    controller.chat.transcript.add(output)
    ending = "stopped"
    try:
        code = await controller.session.shell(command, share=share)
        ending = f"exit {code}" if code else ""
    finally:
        output.end(Text.assemble((f"✗ {ending}  " if ending else "", "bad"), title))
        controller.transcript_writer.output = None
        controller.chat.transcript.changed()


async def offer_resume(controller: ChatController, run: RunSummary) -> None:
    how = "It can go on from its last step. No write or command is repeated."
    content = literal(run.title, "bold"), literal(how, "muted")
    offer = Choice("A run was interrupted", *content, keys={"y": "resume", "n": "leave it"})
    if await controller.ask(offer, unprompted=True) == "y":
        controller.jobs.start(partial(_resume, controller, run), "Resuming")
    else:
        decline(run)
        controller.say(
            f"It will not be offered again. To resume it: protoagent runs resume {run.run_id}"
        )


async def _resume(controller: ChatController, run: RunSummary) -> None:
    await switch_conversation(controller, run.session_id)
    controller.chat.transcript.add(Request(run.title, "resumed"))
    await _steerable(controller, controller.session.tasks.resume(run.run_id))


async def _steerable(controller: ChatController, run: Awaitable[RunReport]) -> RunReport:
    controller.running = True
    try:
        return await run
    finally:
        controller.running = False
