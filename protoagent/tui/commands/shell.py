"""The commands for background jobs and allow rules."""

from agents.core.errors import ProtoAgentError
from protoagent.services.allow_rules import NO_RULES, add_rule, list_rules, remove_rule
from protoagent.tui.controller import ChatController
from protoagent.tui.screens.prompts import Page
from protoagent.tui.view.canvas import grid, literal

JOBS_USAGE = "/jobs N shows a job's output, and /jobs stop N stops it"
ALLOW_USAGE = "/allow add COMMAND, or /allow remove COMMAND"
SHOWN_LINES = 200


async def jobs(controller: ChatController, argument: str) -> None:
    background = controller.session.project.background
    match argument.split():
        case [] if background.all:
            rows = ((str(job.id), job.command, job.status) for job in background.all)
            table = grid(rows, "accent", "", "muted")
            await controller.ask(Page("Background jobs", table, literal(JOBS_USAGE, "muted")))
        case []:
            controller.say("No command has been started in the background.")
        case [number] if number.isdecimal():
            job = background.find(int(number))
            output = "\n".join(job.output.splitlines()[-SHOWN_LINES:]) or "No output."
            await controller.ask(Page(f"Job {job.id}", literal(str(job), "bold"), literal(output)))
        case ["stop", number] if number.isdecimal():
            job = background.find(int(number))
            if job.finished:
                controller.say(str(job))
            await background.stop(job, "by the user")
        case _:
            raise ProtoAgentError(f"{JOBS_USAGE}.")


async def allow(controller: ChatController, argument: str) -> None:
    root = controller.session.root
    match argument.split(maxsplit=1):
        case [] | ["list"] if rules := list_rules(root):
            listed = literal("\n".join(rules))
            await controller.ask(Page("Always allowed", listed, literal(ALLOW_USAGE, "muted")))
        case [] | ["list"]:
            controller.say(f"{NO_RULES} Add one with /allow add COMMAND.")
        case ["add", text]:
            controller.say(add_rule(root, text), "good")
        case ["remove", text]:
            controller.say(remove_rule(root, text), "good")
        case _:
            raise ProtoAgentError(f"Use {ALLOW_USAGE}.")
    controller.session.tasks.load_allow_rules()
