"""The tools that run commands: a role's own `shell`, and Architect's `verifier`."""

from functools import partial
from typing import Any

from agents.core.actions import Artifact, Capability, RunAction
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.tools import Arguments, Tool, ToolOutcome
from agents.workspace.checks import Verifier
from agents.workspace.commands import plain_argv


class Shell(Arguments):
    """Run a shell command in the project, once the user approves it."""

    command: str


class Verify(Arguments):
    command: str = ""


def shell_tool(verifier: Verifier) -> Tool[Any]:
    action = partial(_action, verifier)
    return Tool("shell", Shell, partial(_run, verifier), {Capability.RUN}, action)


def verifier_tool(verifier: Verifier, name: str, purpose: str) -> Tool[Any]:
    action = partial(_action, verifier)
    return Tool(name, Verify, partial(_run, verifier), {Capability.DELEGATE}, action, purpose)


def _commands(verifier: Verifier, arguments: Shell | Verify) -> list[str]:
    given = arguments.command.strip()
    if not given and not verifier.checks:
        raise ToolError("The project has no checks. Name a command.")
    return [given] if given else [check.command for check in verifier.checks]


def _action(verifier: Verifier, arguments: Shell | Verify) -> RunAction:
    command = "\n".join(_commands(verifier, arguments))
    return RunAction(
        capability=Capability.RUN,
        title="Run a command",
        artifact=Artifact(media_type="text/x-shellscript", content=command),
        argv=plain_argv(command),
        named=set(command.split("\n")) <= {check.command for check in verifier.checks},
    )


async def _run(verifier: Verifier, arguments: Shell | Verify, context: ToolContext) -> ToolOutcome:
    receipt, results = context.state.receipt, []
    async with verifier.watching(receipt):
        for command in _commands(verifier, arguments):
            receipt.interrupted.append(command)
            context.save()
            results.append(await verifier.run(command, context.emit))
            receipt.commands.append(receipt.interrupted.pop())
            receipt.exit_codes[receipt.commands[-1]] = results[-1].code
    code = next((result.code for result in results if result.code != 0), 0)
    return ToolOutcome("\n\n".join(result.report for result in results), exit_code=code)
