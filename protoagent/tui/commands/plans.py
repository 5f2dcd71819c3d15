"""Commands about work that is not done yet: a plan, and edits that were kept."""

from protoagent.tui.commands.models import choose_model
from protoagent.tui.commands.runs import attended
from protoagent.tui.controller import ChatController
from protoagent.tui.transcript.basics import Request


async def plan(controller: ChatController, request: str) -> None:
    if controller.session.models.spec is None:
        await choose_model(controller, "")
    controller.chat.transcript.add(Request(request, "plan first"))
    await attended(controller, controller.session.tasks.plan(request))


async def kept(controller: ChatController, _: str) -> None:
    if controller.session.tasks.kept_paths:
        await attended(controller, controller.session.tasks.review_kept())
    else:
        controller.say("This conversation has no kept edits.")
