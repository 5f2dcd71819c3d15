"""The command that lists, adds and forgets facts."""

from agents.core.errors import ProtoAgentError
from protoagent.services.memory import add_fact, forget_fact, list_facts
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Page
from protoagent.tui.view.canvas import grid, literal

USAGE = "/memory add TEXT (this project), /memory global TEXT (all), /memory forget NAME"


async def memory(controller: ChatController, argument: str) -> None:
    root = controller.session.root
    match argument.split(maxsplit=1):
        case [] if facts := list_facts(root):
            rows = grid(((f.name, f.scope, f.text) for f in facts), "accent", "muted", "")
            await controller.ask(Page("Memory", rows, literal(USAGE, "muted")))
        case []:
            controller.say("Nothing is remembered yet. Add a fact with /memory add TEXT.")
        case ["add" | "global" as scope, text]:
            fact = add_fact(root, text, everywhere=scope == "global")
            controller.say(f"Remembered as {fact.name}.", "good")
        case ["forget", name]:
            controller.say(f"Forgot {forget_fact(root, name).name}.", "good")
        case _:
            raise ProtoAgentError(f"Use {USAGE}.")
