"""The tools with which an agent turns to the user."""

from collections.abc import Awaitable, Callable

from agents.core.context import ToolContext
from agents.core.tools import Arguments, EndTurn, Tool

AskUser = Callable[[str], Awaitable[str]]


class ReportBlocker(Arguments):
    """Stop, because the task cannot be done or there is nothing to change."""

    reason: str


async def report_blocker(arguments: ReportBlocker, context: ToolContext) -> EndTurn:
    context.state.blocker = arguments.reason.strip() or "The model gave no reason."
    context.state.set_staged_aside()
    return EndTurn(f"Blocked: {context.state.blocker}")


REPORT_BLOCKER = Tool("report_blocker", ReportBlocker, report_blocker)


class Question(Arguments):
    """Ask the user something that the project's files cannot settle."""

    question: str


def ask_user_tool(ask_user: AskUser | None) -> Tool[Question]:
    async def ask(arguments: Question, context: ToolContext) -> str:
        with context.waiting_for_user():
            answer = await ask_user(arguments.question) if ask_user else ""
        context.state.remarks += 1
        return answer.strip() or "No answer came. Use your judgement, or report a blocker."

    return Tool("ask_user", Question, ask)
