"""Opens the session, and hands what the user sends to a run, a command or the shell."""

import asyncio
from contextlib import aclosing
from functools import partial

from agents.core.errors import ProtoAgentError
from protoagent.services.prompt_history import earlier_prompts, keep_prompt
from protoagent.services.resuming import run_to_offer
from protoagent.services.slash_commands import SLASH
from protoagent.services.starters import starter_requests
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.commands import runs
from protoagent.tui.commands.conversations import show_conversation
from protoagent.tui.commands.general import cycle_approvals
from protoagent.tui.commands.models import choose_model
from protoagent.tui.commands.table import find_command
from protoagent.tui.completion import Completion
from protoagent.tui.controller import ChatController
from protoagent.tui.farewell import resume_hint
from protoagent.tui.transcript.basics import Request


async def serve(app: ProtoAgentApp) -> None:
    options = app.options
    while True:
        controller = ChatController(app, options)
        async with controller.session, aclosing(controller.jobs):
            _set_up(controller)
            try:
                options = await controller.next_project.get()
            finally:
                controller.closing = True
                app.last_words += [resume_hint(controller.session)] * _has_begun(controller)
        app.chat.transcript.replace([app.chat.greeting])


def _set_up(controller: ChatController) -> None:
    session, chat = controller.session, controller.chat
    if theme := session.config.theme:
        controller.app.use_palette(theme)
    chat.cancel = controller.jobs.cancel
    chat.cycle_mode = partial(cycle_approvals, controller)
    controller.attention.show()
    chat.composer.completer = Completion(controller).suggest
    continues = bool(session.options.latest or session.options.session_id)
    controller.show_facts()
    controller.jobs.spawn(_load_history(controller))
    controller.jobs.start(partial(_open, controller, continues))
    if session.models.spec:
        controller.jobs.start(partial(_connect, controller, continues), "Connecting", alone=False)
    controller.jobs.spawn(_listen(controller))
    controller.jobs.spawn(_greet(controller))


async def _greet(controller: ChatController) -> None:
    project = controller.session.project
    checks = [check.command for check in await project.verifier().checks_for()]
    controller.found_check = ", ".join(checks) or "none found: /check COMMAND sets one"
    controller.starters = await asyncio.to_thread(starter_requests, project.loom, bool(checks))
    if not _has_begun(controller):
        controller.offer_starters(controller.starters)
    controller.show_facts()


def _has_begun(controller: ChatController) -> bool:
    return any(isinstance(entry, Request) for entry in controller.chat.transcript.entries)


async def _load_history(controller: ChatController) -> None:
    controller.chat.composer.earlier = earlier_prompts(controller.session.root)


async def _connect(controller: ChatController, continues: bool) -> None:
    await controller.session.models.connect()
    if continues:
        await controller.status_updater.show_history()


async def _open(controller: ChatController, continues: bool) -> None:
    session = controller.session
    if continues:
        await show_conversation(controller)
    if session.models.spec is None:
        await choose_model(controller, "")
    if interrupted := await asyncio.to_thread(run_to_offer, session.root):
        await runs.offer_resume(controller, interrupted)


async def _listen(controller: ChatController) -> None:
    session, composer = controller.session, controller.chat.composer
    await composer.suggest()
    while True:
        text = await controller.chat.inbox.get()
        composer.earlier = [*(earlier for earlier in composer.earlier if earlier != text), text]
        controller.jobs.spawn(asyncio.to_thread(keep_prompt, session.root, session.config, text))
        try:
            _dispatch(controller, text)
        except ProtoAgentError as error:
            controller.say(str(error), "bad")
            controller.keep_draft(text)


def _dispatch(controller: ChatController, text: str) -> None:
    if typed := SLASH.fullmatch(text):
        command, argument = find_command(controller, typed[1]), typed[2] or ""
        if command.needs_argument and not argument:
            raise ProtoAgentError(f"Say what: {command.usage}")
        if argument and command.usage == command.name:
            raise ProtoAgentError(f"{command.name} takes nothing after it.")
        if command.alone:
            _require_idle(controller, command.name)
        controller.jobs.start(
            partial(command.run, controller, argument), command.doing, alone=command.alone
        )
    elif text.startswith("!") and (line := text[1:].strip()):
        _require_idle(controller, "A command")
        controller.jobs.start(partial(runs.shell, controller, line), "Running your command")
    elif controller.running:
        runs.steer(controller, text)
    else:
        controller.jobs.start(partial(runs.request, controller, text), "Starting")


def _require_idle(controller: ChatController, what: str) -> None:
    if controller.running:
        raise ProtoAgentError(f"{what} must wait until the run ends. Esc cancels the run.")
