"""Starting runs and the user's own commands."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from agents.core.actions import ApprovalMode
from agents.core.errors import ProtoAgentError
from agents.core.outcome import Status
from agents.core.report import RunReport
from protoagent.services.history import RunSummary
from protoagent.services.resuming import decline
from protoagent.services.slash_commands import SharedCommand
from protoagent.tui.commands.conversations import switch_conversation
from protoagent.tui.commands.models import choose_model
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Choice
from protoagent.tui.transcript.basics import Request
from protoagent.tui.view.canvas import literal

T = TypeVar("T")
LONG_RUN_SECONDS = 10


async def request(controller: ChatController, text: str, *, read_only: bool = False) -> None:
    run = partial(controller.session.tasks.run, text, read_only=read_only)
    typed = f"/ask {text}" if read_only else text
    await _start(controller, typed, Request(text, "writes off" * read_only), run)


async def run_shared(command: SharedCommand, controller: ChatController, argument: str) -> None:
    """One of the commands that every face offers, the user's own among them."""
    run = partial(command.run, controller.session, argument, ())
    typed = f"{command.name} {argument}".strip()
    await (_start(controller, typed, Request(typed), run) if command.starts_a_run else run())


async def _start(
    controller: ChatController,
    typed: str,
    shown: Request,
    run: Callable[[], Awaitable[RunReport | None]],
) -> None:
    """If the run fails, what was typed is back in the composer for another try."""
    try:
        if controller.session.models.spec is None:
            await choose_model(controller, "")
        controller.chat.transcript.add(shown)
        report = await attended(controller, run())
    except ProtoAgentError:
        controller.keep_draft(typed)
        raise
    if report and report.status is Status.FAILED:
        controller.keep_draft(typed)


async def ask(controller: ChatController, question: str) -> None:
    await request(controller, question, read_only=True)


def steer(controller: ChatController, text: str) -> None:
    controller.session.tasks.steer(text)
    controller.chat.transcript.add(Request(text, "passed on at the next step"))


async def shell(controller: ChatController, command: str) -> None:
    """A further `!` before the command shares it with the model."""
    share, command = command.startswith("!"), command.removeprefix("!").strip()
    writer, code = controller.transcript_writer, None
    writer.begin_own_command(command)
    try:
        code = await controller.session.shell(command, share=share)
    finally:
        writer.narrator.end_own_command(code)
    if share:
        controller.say("The model will see this with your next request.")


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
    await attended(controller, controller.session.tasks.resume(run.run_id))


async def attended(controller: ChatController, run: Awaitable[T]) -> T:
    """Wait for a run that the user can steer and queue behind, and lose none of their words."""
    started, ending = time.monotonic(), Status.FAILED
    controller.running, controller.left_a_prompt, controller.unfinished_run = True, False, ""
    controller.chat.composer.offer_queueing(True)
    controller.offer_starters(())
    controller.attention.show("Working")
    try:
        result = await run
        ending = (result.status or ending) if isinstance(result, RunReport) else Status.COMPLETED
        return result
    except asyncio.CancelledError:
        ending = Status.CANCELLED
        raise
    finally:
        controller.running = False
        if not controller.closing:
            _after_run(controller, ending, time.monotonic() - started)


def _after_run(controller: ChatController, ending: Status, seconds: float) -> None:
    chat = controller.chat
    chat.composer.offer_queueing(False)
    controller.transcript_writer.narrator.end_all()
    if seconds >= LONG_RUN_SECONDS and ending is not Status.CANCELLED:
        controller.attention.call(ending.capitalize())
    else:
        controller.attention.show()
    unread = [message.text for message in controller.session.tasks.take_unread()]
    # What was queued may build on this run, so it waits for the user unless the run completed.
    if ending is not Status.COMPLETED:
        unread += [chat.agenda.take(0) for _ in list(chat.agenda.queued)]
    if unread:
        controller.give_back(unread)
        chat.notify("What the model has not read is back in the composer.")
    tasks, run_id = controller.session.tasks, controller.unfinished_run
    can_ask = tasks.policy.mode is not ApprovalMode.NONE and not controller.left_a_prompt
    if ending is Status.CANCELLED and run_id and can_ask:
        controller.jobs.start(
            lambda: attended(controller, tasks.review_kept(run_id)), "Checking the edits"
        )
