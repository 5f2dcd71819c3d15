"""Commands about the session as a whole."""

import os
import re
from pathlib import Path

from rich.text import Text

from agents.core.actions import ApprovalMode
from agents.core.errors import ProtoAgentError
from protoagent.services.switching import options_for_project
from protoagent.settings.config import save_setting
from protoagent.tui.clipboard import copy
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.picker import Picker, Row
from protoagent.tui.screens.prompts import InputDialog
from protoagent.tui.view.canvas import literal
from protoagent.tui.view.palette import PALETTES

MODES = {
    ApprovalMode.ASK: "every change and command asks",
    ApprovalMode.EDITS: "changes pass, commands ask",
    ApprovalMode.ALL: "changes and commands pass without asking",
    ApprovalMode.NONE: "nothing is written or run; diffs are only shown",
}
# `all` runs any command unasked, so a slip of the finger must not reach it.
NEXT_MODES = {ApprovalMode.ASK: ApprovalMode.EDITS, ApprovalMode.EDITS: ApprovalMode.NONE}


async def approvals(controller: ChatController, mode: str) -> None:
    policy = controller.session.tasks.policy
    if not mode:
        rows = [Row(each.value, each.value, Text(f"{MODES[each]:60}", "muted")) for each in MODES]
        if not (picked := await controller.ask(Picker(f"Approvals: {policy.mode}", rows))):
            return
        mode = picked.value
    if mode.lower() not in MODES:
        raise ProtoAgentError(f"There is no mode {mode}. Choose one of {', '.join(MODES)}.")
    policy.mode = ApprovalMode(mode.lower())
    controller.say(f"Approvals: {MODES[policy.mode]}.")


def cycle_approvals(controller: ChatController) -> None:
    policy = controller.session.tasks.policy
    policy.mode = NEXT_MODES.get(policy.mode, ApprovalMode.ASK)
    controller.show_facts()
    controller.app.clear_notifications()
    controller.chat.notify(f"Approvals: {MODES[policy.mode]}.", timeout=3)


def typed_path(controller: ChatController, text: str) -> Path:
    """A path as people type it or drop it on a terminal."""
    bare = re.sub(r"""^(["'])(.*)\1$""", r"\2", text).replace("\\ ", " ")
    return Path(os.path.realpath(controller.session.root / os.path.expanduser(bare)))  # noqa: PTH111


async def project(controller: ChatController, folder: str) -> None:
    question = InputDialog("Project", literal("Which folder?"), str(controller.session.root))
    if typed := folder or await controller.ask(question):
        options = await options_for_project(controller.session, typed_path(controller, typed))
        controller.next_project.put_nowait(options)


async def copy_answer(controller: ChatController, _: str) -> None:
    if not controller.transcript_writer.last_answer:
        raise ProtoAgentError("There is no answer to copy yet.")
    controller.say(await copy(controller.app, controller.transcript_writer.last_answer))


async def theme(controller: ChatController, _: str) -> None:
    other = next(name for name in PALETTES if name != controller.app.theme)
    controller.app.use_palette(other)
    save_setting("theme", other)


async def leave(controller: ChatController, _: str) -> None:
    controller.app.call_later(controller.app.action_quit)
