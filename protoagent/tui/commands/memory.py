"""The command that lists, adds and forgets facts."""

from agents.core.errors import ProtoAgentError
from protoagent.services.memory import add_fact, forget_fact, list_facts
from protoagent.tui.desk import Desk
from protoagent.tui.screens.prompts import Page
from protoagent.tui.view.canvas import grid, literal

USAGE = "/memory add TEXT (this project), /memory global TEXT (all), /memory forget NAME"


async def memory(desk: Desk, argument: str) -> None:
    root = desk.session.root
    match argument.split(maxsplit=1):
        case [] if facts := list_facts(root):
            rows = grid(((f.name, f.scope, f.text) for f in facts), "accent", "muted", "")
            await desk.ask(Page("Memory", rows, literal(USAGE, "muted")))
        case []:
            desk.say("Nothing is remembered yet. Add a fact with /memory add TEXT.")
        case ["add" | "global" as scope, text]:
            fact = add_fact(root, text, everywhere=scope == "global")
            desk.say(f"Remembered as {fact.name}.", "good")
        case ["forget", name]:
            desk.say(f"Forgot {forget_fact(root, name).name}.", "good")
        case _:
            raise ProtoAgentError(f"Use {USAGE}.")
