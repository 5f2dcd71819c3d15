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
from protoagent.tui.desk import Desk
from protoagent.tui.screens.picker import Picker, Row
from protoagent.tui.screens.prompts import Question
from protoagent.tui.view.canvas import literal
from protoagent.tui.view.palette import PALETTES

MODES = {
    ApprovalMode.ASK: "every change and command asks",
    ApprovalMode.EDITS: "changes pass, commands ask",
    ApprovalMode.ALL: "changes and commands pass without asking",
    ApprovalMode.NONE: "nothing is written or run; diffs are only shown",
}


async def approvals(desk: Desk, mode: str) -> None:
    policy = desk.session.tasks.policy
    if not mode:
        rows = [Row(each.value, each.value, Text(f"{MODES[each]:60}", "muted")) for each in MODES]
        if not (picked := await desk.ask(Picker(f"Approvals: {policy.mode}", rows))):
            return
        mode = picked.value
    if mode.lower() not in MODES:
        raise ProtoAgentError(f"There is no mode {mode}. Choose one of {', '.join(MODES)}.")
    policy.mode = ApprovalMode(mode.lower())
    desk.say(f"Approvals: {MODES[policy.mode]}.")


def typed_path(desk: Desk, text: str) -> Path:
    """A path as people type it or drop it on a terminal."""
    bare = re.sub(r"""^(["'])(.*)\1$""", r"\2", text).replace("\\ ", " ")
    return Path(os.path.realpath(desk.session.root / os.path.expanduser(bare)))  # noqa: PTH111


async def project(desk: Desk, folder: str) -> None:
    question = Question("Project", literal("Which folder?"), str(desk.session.root))
    if typed := folder or await desk.ask(question):
        options = await options_for_project(desk.session, typed_path(desk, typed))
        desk.next_project.put_nowait(options)


async def copy_answer(desk: Desk, _: str) -> None:
    if not desk.narrator.last_answer:
        raise ProtoAgentError("There is no answer to copy yet.")
    desk.say(await copy(desk.app, desk.narrator.last_answer))


async def theme(desk: Desk, _: str) -> None:
    other = next(name for name in PALETTES if name != desk.app.theme)
    desk.app.use_palette(other)
    save_setting("theme", other)


async def leave(desk: Desk, _: str) -> None:
    desk.app.call_later(desk.app.action_quit)
