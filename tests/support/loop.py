"""A bare agent on the loop, with tools that do nothing but answer."""

from agents.api import Agent, Arguments, Ports, RunState, Status, Tool, ToolError, Verdict
from agents.core.context import ToolContext
from agents.core.loop import Loop
from agents.core.messages import UserMessage
from agents.core.run import LiveRun
from agents.core.state import Budget, Frame, RunContext


class Say(Arguments):
    """Say it back."""

    text: str


async def _echo(arguments, run):
    return arguments.text


async def _fail(arguments, run):
    raise ToolError(f"No luck with {arguments.text}.")


ECHO = Tool("echo", Say, _echo)
FAIL = Tool("fail", Say, _fail)


class AnyAnswer:
    def judge(self, state, answer):
        return Verdict(Status.COMPLETED) if answer else Verdict(Status.INCOMPLETE, "No answer.")


def make_run(model, tools=(ECHO, FAIL), *, request="Go.", budget=None, agent=None, **ports):
    lead = Agent("lead", "You lead.", model, tools, **(agent or {}))
    state = RunState(request=request, lead="lead", context=RunContext(budget=budget or Budget()))
    return Loop(LiveRun(state, Ports(**ports)), {"lead": lead}, AnyAnswer())


def tool_context(model):
    """What a tool gets in a fresh run."""
    task = UserMessage.of("Go.")
    frame = Frame(agent="lead", task=task, messages=[task])
    return ToolContext(make_run(model).run, frame, "call", model.info)


def last_text(model):
    """The end of what the model was last sent."""
    return model.requests[-1].messages[-1].text


def unpaired(messages):
    """The ids of calls without a result right after them, and of results without a call."""
    waiting, odd = [], []
    for message in messages:
        if message.role == "toolResult" and message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
        elif message.role == "toolResult":
            odd.append(message.tool_call_id)
        else:
            odd += waiting
            waiting = [call.id for call in getattr(message, "calls", [])]
    return odd + waiting
