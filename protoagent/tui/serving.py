"""Opens the session, and hands what the user sends to a run, a command or the shell."""

import asyncio
import re
from contextlib import aclosing
from functools import partial

from agents.core.errors import ProtoAgentError
from protoagent.services.history import interrupted_runs
from protoagent.services.prompt_history import earlier_prompts, keep_prompt
from protoagent.tui import runs
from protoagent.tui.app import ProtoAgentApp
from protoagent.tui.commands.conversations import show_conversation
from protoagent.tui.commands.models import choose_model
from protoagent.tui.commands.table import find_command
from protoagent.tui.composer.completion import Completion
from protoagent.tui.desk import Desk
from protoagent.tui.status import Facts
from protoagent.tui.transcript.basics import Greeting

# A path such as /etc/hosts may open a request.
_COMMAND = re.compile(r"(/[a-zA-Z]+)(?:\s+(.*))?", re.DOTALL)


async def serve(app: ProtoAgentApp) -> None:
    desk = Desk(app, app.options)
    while True:
        async with desk.session, aclosing(desk):
            _set_up(desk)
            desk.start(_listen(desk))
            desk = await desk.successors.get()
        app.chat.transcript.replace([Greeting()])


def _set_up(desk: Desk) -> None:
    session, chat = desk.session, desk.chat
    if theme := session.config.theme:
        desk.app.use_palette(theme)
    chat.cancel = desk.cancel
    chat.composer.completer = Completion(desk).suggest
    chat.status.facts = Facts(session.root.name)
    desk.show_facts()
    desk.start(desk.show_branch())
    desk.start(_load_history(desk))
    desk.start_job(partial(_open, desk))
    if session.models.spec:
        desk.start_job(partial(_connect, desk), "Connecting", alone=False)


async def _load_history(desk: Desk) -> None:
    desk.chat.composer.earlier = earlier_prompts(desk.session.root)


async def _connect(desk: Desk) -> None:
    await desk.session.models.connect()
    if desk.continues:
        await desk.measure_history()


async def _open(desk: Desk) -> None:
    session = desk.session
    if desk.continues:
        await show_conversation(desk)
    if session.models.spec is None:
        await choose_model(desk, "")
    if interrupted := await asyncio.to_thread(interrupted_runs, session.root):
        await runs.offer_resume(desk, interrupted[0])


async def _listen(desk: Desk) -> None:
    session, composer = desk.session, desk.chat.composer
    await composer.suggest()
    while True:
        text = await desk.chat.inbox.get()
        composer.earlier = [*(earlier for earlier in composer.earlier if earlier != text), text]
        desk.start(asyncio.to_thread(keep_prompt, session.root, session.config, text))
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
        desk.start_job(partial(command.run, desk, argument), command.doing, alone=command.alone)
    elif text.startswith("!") and (line := text[1:].strip()):
        _require_idle(desk, "A command")
        desk.start_job(partial(runs.shell, desk, line), "Running your command")
    elif desk.running:
        runs.steer(desk, text)
    else:
        desk.start_job(partial(runs.request, desk, text), "Starting")


def _require_idle(desk: Desk, what: str) -> None:
    if desk.running:
        raise ProtoAgentError(f"{what} must wait until the run ends. Esc cancels the run.")
