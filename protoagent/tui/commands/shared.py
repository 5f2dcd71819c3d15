"""Runs the commands that every face offers, the user's own among them."""

from agents.core.errors import ProtoAgentError
from agents.core.outcome import Status
from protoagent.services.slash_commands import SharedCommand
from protoagent.tui.commands.models import choose_model
from protoagent.tui.commands.runs import attended
from protoagent.tui.controller import ChatController
from protoagent.tui.transcript.basics import Request


async def run_shared(command: SharedCommand, controller: ChatController, argument: str) -> None:
    """If it fails, it is back in the composer for another try."""
    session, typed = controller.session, f"{command.name} {argument}".strip()
    if not command.starts_a_run:
        await command.run(session, argument, ())
        return
    try:
        if session.models.spec is None:
            await choose_model(controller, "")
        controller.chat.transcript.add(Request(typed))
        report = await attended(controller, command.run(session, argument, ()))
    except ProtoAgentError:
        controller.keep_draft(typed)
        raise
    if report and report.status is Status.FAILED:
        controller.keep_draft(typed)
