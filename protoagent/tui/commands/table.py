"""The one table of commands. Dispatch, completion and /help all read it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from agents.core.errors import ProtoAgentError
from protoagent.services.display import visible
from protoagent.services.slash_commands import shared_commands
from protoagent.tui.commands import (
    changes,
    conversations,
    general,
    insight,
    memory,
    models,
    plans,
    rewind,
    runs,
    shell,
)
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Page
from protoagent.tui.view.canvas import grid, literal


@dataclass(frozen=True)
class Command:
    usage: str
    purpose: str
    run: Callable[[ChatController, str], Awaitable[None]]
    doing: str = ""
    """What the status row says meanwhile."""
    alone: bool = False
    """It cannot be used during a run."""
    other_name: str = ""
    """What other assistants call it."""

    @property
    def names(self) -> list[str]:
        return [name for name in (self.name, self.other_name) if name]

    @property
    def name(self) -> str:
        return self.usage.split()[0]

    @property
    def needs_argument(self) -> bool:
        return " " in self.usage and "[" not in self.usage


KEYS = {
    "Enter": "Send. During a run, steer it at its next step",
    "Tab": "During a run, queue the message for after it; ↑ takes it back",
    "Shift+Tab": "Cycle the approval mode: ask, edits, none",
    "Ctrl+J": "Break the line",
    "Esc, Ctrl+C": "Cancel the run or the command",
    "@": "Point at a file, folder or symbol; Tab completes",
    "!COMMAND": "Run a shell command of your own",
    "!!COMMAND": "The same, and show it to the model",
    "↑ ↓, Ctrl+R": "Recall or search earlier requests",
    "Ctrl+G": "Write the request in $EDITOR",
    "PgUp, PgDn": "Scroll the transcript",
    "Ctrl+O": "Unfold or fold everything",
    "Ctrl+T": "Go to the transcript: ↑ ↓ choose, Enter unfolds",
    "Ctrl+Q": "Quit",
}


async def _help(controller: ChatController, _: str) -> None:
    listed = all_commands(controller)
    width = max(len(command.usage) for command in listed)
    keys = grid(((key.ljust(width), purpose) for key, purpose in KEYS.items()), "accent", "")
    rows = ((", ".join([c.usage, *c.names[1:]]), c.purpose) for c in listed)
    commands = grid(rows, "accent", "")
    await controller.ask(
        Page("Help", literal("Keys", "bold"), keys, literal("Commands", "bold"), commands)
    )


# fmt: off
COMMANDS = (
    Command("/help", "List the commands and keys", _help),
    Command("/model [SPEC]", "Choose the model, or one for a role", models.choose_model,
            alone=True),
    Command("/ask QUESTION", "Ask with writes and commands off", runs.ask, "Starting", alone=True),
    Command("/plan REQUEST", "Plan first, and start once you approve", plans.plan, "Starting",
            alone=True),
    Command("/kept", "Review edits that were left out or unfinished", plans.kept, alone=True),
    Command("/approvals [MODE]", "Choose what needs your approval", general.approvals),
    Command("/allow [ACTION]", "List allowed commands; add or remove COMMAND", shell.allow),
    Command("/jobs [ACTION]", "List background commands; N shows one, stop N ends it", shell.jobs),
    Command("/diff", "Show what this conversation changed", changes.diff),
    Command("/undo [all]", "Take back this conversation's last change", changes.undo, "Undoing",
            alone=True),
    Command("/redo", "Apply again what was undone", changes.redo, alone=True),
    Command("/commit [MESSAGE]", "Review and commit this conversation's edits",
            changes.commit, "Committing", alone=True),
    Command("/check [COMMAND|off]", "Run the project's check, or set it", changes.check,
            "Checking", alone=True),
    Command("/context", "Show what fills the model's window", insight.context, "Counting"),
    Command("/cost", "Show what this conversation has used", conversations.cost),
    Command("/compact", "Summarise the conversation to free the window", conversations.compact,
            "Summarising", alone=True),
    Command("/new", "Start a new conversation", conversations.new, alone=True,
            other_name="/clear"),
    Command("/sessions", "Open, rename, fork or delete a conversation", conversations.sessions,
            alone=True, other_name="/resume"),
    Command("/rewind [TURN]", "Go back: the conversation, the files or both", rewind.rewind,
            alone=True),
    Command("/fork [TURN]", "Go on from an earlier turn, in a copy", conversations.fork,
            alone=True),
    Command("/export [FILE]", "Write the conversation as Markdown or JSONL", conversations.export),
    Command("/copy", "Copy the last answer", general.copy_answer),
    Command("/timeline", "List this conversation's runs", insight.timeline),
    Command("/trace [RUN]", "Show the last run, step by step", insight.trace),
    Command("/agents", "List the roles, with their tools and models", insight.agents, "Connecting"),
    Command("/memory [ACTION]", "List facts; add TEXT, global TEXT or forget NAME", memory.memory),
    Command("/skills", "List the skills", insight.skills),
    Command("/mcp", "Try the MCP servers and list their tools", insight.mcp, "Starting servers"),
    Command("/config", "Show each setting and its source", insight.config),
    Command("/doctor", "Check the set-up", insight.doctor, "Checking the set-up"),
    Command("/project [FOLDER]", "Work in another folder", general.project, alone=True),
    Command("/theme", "Switch between dark and light", general.theme),
    Command("/quit", "Leave", general.leave, other_name="/exit"),
)
# fmt: on


def all_commands(controller: ChatController) -> list[Command]:
    """The table's, then the others that every face offers."""
    taken = [name for command in COMMANDS for name in command.names]
    shared = [
        Command(
            visible(f"{each.name} {each.hint}"),
            visible(each.purpose),
            partial(runs.run_shared, each),
            "Starting" * each.starts_a_run,
            alone=each.starts_a_run,
        )
        for each in shared_commands(controller.session, taken)
        if each.name not in taken
    ]
    return [*COMMANDS, *shared]


def find_command(controller: ChatController, name: str) -> Command:
    by_name = {name: command for command in all_commands(controller) for name in command.names}
    if command := by_name.get(name.lower()):
        return command
    nearest = get_close_matches(name.lower(), by_name, n=1)
    advice = f"Did you mean {nearest[0]}?" if nearest else "/help lists them."
    raise ProtoAgentError(f"There is no command {name}. {advice}")
