"""The command that goes back to before an earlier turn."""

import asyncio

from rich.text import Text

from agents.core.errors import ProtoAgentError
from protoagent.services.conversations import PastTurn
from protoagent.services.display import plural, some
from protoagent.services.rewinding import Rewind, plan_rewind
from protoagent.tui.commands.conversations import switch_conversation, turns_of
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.picker import Picker, Row
from protoagent.tui.screens.prompts import Choice
from protoagent.tui.view.canvas import literal, one_line


async def rewind(controller: ChatController, number: str) -> None:
    root, session_id = controller.session.root, controller.session.tasks.conversation.id
    if not (turns := await turns_of(controller, session_id)):
        raise ProtoAgentError("This conversation has no turn to go back to yet.")
    turn = next((turn for turn in turns if str(turn.number) == number), None)
    if number and not turn:
        raise ProtoAgentError(f"Give a turn from 1 to {len(turns)}, or nothing to choose one.")
    if not turn:
        picker = Picker("Go back to before which request?", [*map(_row, reversed(turns))])
        if not (picked := await controller.ask(picker)):
            return
        turn = picked.value
    await controller.session.project.record_job_changes()
    plan = await asyncio.to_thread(plan_rewind, root, session_id, turn)
    if key := await controller.ask(_question(plan)):
        await controller.jobs.uncancellable(_go_back(controller, plan, key))


async def _go_back(controller: ChatController, plan: Rewind, key: str) -> None:
    # The files come first: if later edits stand in their way, nothing at all changes.
    lines = await asyncio.to_thread(plan.restore_files) if key != "c" else []
    if key == "f":
        lines.append("/redo applies them again.")
    else:
        copy = await asyncio.to_thread(plan.branch_off, files_stay=key == "c")
        await switch_conversation(controller, copy)
        controller.keep_draft(plan.turn.request)
        files = ", where /redo applies its edits again" if lines else ". Your files are unchanged"
        lines.append(f"The conversation is as before turn {plan.turn.number}.")
        lines.append(f"The whole one is still in /resume{files}.")
    controller.say("\n".join(lines), "good")


def _row(turn: PastTurn) -> Row[PastTurn]:
    changed = turn.run.changed if turn.run else ()
    facts = f"changed {plural(len(changed), 'file')}  " * bool(changed) + f"turn {turn.number}"
    return Row(turn, turn.request, Text(facts, "muted"), ", ".join(changed))


def _question(plan: Rewind) -> Choice:
    keys = {"b": "both", "c": "the conversation only", "f": "the files only"}
    files = f"Files that can go back: {some(plan.paths)}"
    if not plan.paths:
        keys, files = {"c": "rewind the conversation"}, "No edit since then can be taken back."
    request = one_line(plan.turn.request, "bold")
    return Choice(f"Go back to before turn {plan.turn.number}?", request, literal(files), keys=keys)
