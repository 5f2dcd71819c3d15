"""Opens the session, and hands what the user sends to a run, a command or the shell."""

import asyncio
import re
from contextlib import aclosing
from functools import partial

from agents.core.errors import ProtoAgentError
from protoagent.services.prompt_history import earlier_prompts, keep_prompt
from protoagent.services.resuming import run_to_offer
from protoagent.tui import runs
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.commands.conversations import show_conversation
from protoagent.tui.commands.models import choose_model
from protoagent.tui.commands.table import find_command
from protoagent.tui.composer.completion import Completion
from protoagent.tui.desk import Desk
from protoagent.tui.transcript.basics import Greeting

# A path such as /etc/hosts may open a request.
_COMMAND = re.compile(r"(/[a-zA-Z]+)(?:\s+(.*))?", re.DOTALL)


async def serve(app: ProtoAgentApp) -> None:
    options = app.options
    while True:
        desk = Desk(app, options)
        async with desk.session, aclosing(desk.jobs):
            _set_up(desk)
            options = await desk.next_project.get()
        app.chat.transcript.replace([Greeting()])


def _set_up(desk: Desk) -> None:
    session, chat = desk.session, desk.chat
    if theme := session.config.theme:
        desk.app.use_palette(theme)
    chat.cancel = desk.jobs.cancel
    chat.composer.completer = Completion(desk).suggest
    continues = bool(session.options.latest or session.options.session_id)
    desk.show_facts()
    desk.jobs.spawn(_load_history(desk))
    desk.jobs.start(partial(_open, desk, continues))
    if session.models.spec:
        desk.jobs.start(partial(_connect, desk, continues), "Connecting", alone=False)
    desk.jobs.spawn(_listen(desk))


async def _load_history(desk: Desk) -> None:
    desk.chat.composer.earlier = earlier_prompts(desk.session.root)


async def _connect(desk: Desk, continues: bool) -> None:
    await desk.session.models.connect()
    if continues:
        await desk.gauges.show_history()


async def _open(desk: Desk, continues: bool) -> None:
    session = desk.session
    if continues:
        await show_conversation(desk)
    if session.models.spec is None:
        await choose_model(desk, "")
    if interrupted := await asyncio.to_thread(run_to_offer, session.root):
        await runs.offer_resume(desk, interrupted)


async def _listen(desk: Desk) -> None:
    session, composer = desk.session, desk.chat.composer
    await composer.suggest()
    while True:
        text = await desk.chat.inbox.get()
        composer.earlier = [*(earlier for earlier in composer.earlier if earlier != text), text]
        desk.jobs.spawn(asyncio.to_thread(keep_prompt, session.root, session.config, text))
        try:
            _dispatch(desk, text)
        except ProtoAgentError as error:
            desk.say(str(error), "bad")
            desk.keep_draft(text)


def _dispatch(desk: Desk, text: str) -> None:
    if typed := _COMMAND.fullmatch(text):
        command, argument = find_command(typed[1]), typed[2] or ""
        if command.needs_argument and not argument:
            raise ProtoAgentError(f"Say what: {command.usage}")
        if argument and command.usage == command.name:
            raise ProtoAgentError(f"{command.name} takes nothing after it.")
        if command.alone:
            _require_idle(desk, command.name)
        desk.jobs.start(partial(command.run, desk, argument), command.doing, alone=command.alone)
    elif text.startswith("!") and (line := text[1:].strip()):
        _require_idle(desk, "A command")
        desk.jobs.start(partial(runs.shell, desk, line), "Running your command")
    elif desk.running:
        runs.steer(desk, text)
    else:
        desk.jobs.start(partial(runs.request, desk, text), "Starting")


def _require_idle(desk: Desk, what: str) -> None:
    if desk.running:
        raise ProtoAgentError(f"{what} must wait until the run ends. Esc cancels the run.")
