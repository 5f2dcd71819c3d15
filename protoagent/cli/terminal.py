"""Asking the user at a plain terminal."""

import asyncio
import os
import sys
import termios

from agents.core.actions import DIFF, ApprovalDecision, RunAction
from agents.core.errors import ProtoAgentError
from agents.deck.planning import APPROVE_PLAN
from agents.frozen import frozen
from agents.workspace.diffs import hunk_lines, parse_diff
from protoagent.cli.styles import say, show_action, show_diff
from protoagent.services.consent import can_always_allow, offered_prefix
from protoagent.services.display import check_line
from protoagent.services.editor import run_editor

YES = ("y", "yes")


@frozen
class TerminalUser:
    shows_actions: bool
    """Whether to print an action before asking, because no printer has."""

    async def decide(self, action: RunAction) -> ApprovalDecision:
        if self.shows_actions:
            show_action(action)
            for check in action.checks:
                say(check_line(check), "green" if check.outcome == "passed" else "yellow")
        is_diff = action.artifact.media_type == DIFF
        choices = {"r": "r: no, with a reason"}
        if action.capability == APPROVE_PLAN:
            choices["e"] = "e: edit"
        elif is_diff:
            choices["p"] = "p: pick hunks"
        if can_always_allow(action):
            choices["a"] = "a: always, in this project"
        if prefix := offered_prefix(action):
            choices["s"] = f"s: always all that start with `{prefix}`"
        verb = "Start" if "e" in choices else "Apply" if is_diff else "Allow"
        question = f"{verb}? [y/n; {'; '.join(choices.values())}] "
        while (key := (await _read(question)).lower()) not in (*YES, "n", "no", "", *choices):
            say("Answer y or n.")
        if key == "r":
            return ApprovalDecision.deny(action, await _read("What should be different? "))
        if key == "e":
            return _edited_plan(action)
        if key == "p":
            return ApprovalDecision.approve(action, left_out=await self._pick(action))
        if key in (*YES, "a", "s"):
            return ApprovalDecision.approve(action, remember=key not in YES, prefix=key == "s")
        return ApprovalDecision.deny(action)

    async def answer(self, question: str) -> str:
        return await _read(f"{question}\n> ")

    async def confirm(self, question: str) -> bool:
        return (await _read(f"{question} [y/n] ")).lower() in YES

    async def _pick(self, action: RunAction) -> tuple[tuple[int, int], ...]:
        left_out = []
        for file_index, file in enumerate(parse_diff(action.artifact.content)):
            for hunk_index, lines in enumerate(list(map(hunk_lines, file.hunks)) or [[]]):
                say(file.path, "yellow")
                show_diff(lines)
                if not await self.confirm("Keep this?"):
                    left_out.append((file_index, hunk_index))
        return tuple(left_out)


def _edited_plan(action: RunAction) -> ApprovalDecision:
    (draft,) = action.changes
    plan = draft.after or b""
    try:
        plan = run_editor(plan, draft.path)
    except ProtoAgentError as error:
        say(str(error), "red")
    return ApprovalDecision.edit(action, {draft.path: plan})


async def _read(prompt: str) -> str:
    """One line, read without blocking the loop, so that Ctrl+C cancels at once."""
    keyboard, loop, ready = sys.stdin.fileno(), asyncio.get_running_loop(), asyncio.Event()
    # Keys typed before the question was on the screen must not answer it.
    termios.tcflush(keyboard, termios.TCIFLUSH)
    say(prompt, "yellow", end="")
    loop.add_reader(keyboard, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(keyboard)
    return os.read(keyboard, 65_536).decode(errors="replace").strip()
