"""The tools that run commands: a role's own `shell`, and Architect's `verifier`."""

import math
import shlex
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import NonNegativeFloat

from agents.core.actions import Artifact, Capability, RunAction
from agents.core.arguments import FamiliarArguments, Unlisted
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.tools import Tool, ToolOutcome
from agents.workspace import paths
from agents.workspace.checks import Verifier
from agents.workspace.commands import plain_argv

# Some assistants count `timeout` in milliseconds. No default limit is anywhere near 1,000 seconds.
_FEWEST_MILLISECONDS = 1_000


class _Running(FamiliarArguments):
    workdir: Unlisted[str] = "."
    timeout: Unlisted[NonNegativeFloat] = 0
    timeout_ms: Unlisted[NonNegativeFloat] = 0
    timeout_seconds: Unlisted[NonNegativeFloat] = 0

    other_spellings = {
        "command": "cmd",
        "workdir": "cwd working_directory working_dir directory dir dir_path",
        "timeout_seconds": "timeout_s timeout_sec timeout_secs",
    }

    @property
    def seconds(self) -> float:
        """The time limit that the call asks for; 0 for none."""
        scale = 1_000 if self.timeout >= _FEWEST_MILLISECONDS else 1
        return self.timeout_seconds or self.timeout_ms / 1_000 or self.timeout / scale


class Shell(_Running):
    """Run a shell command in the project, once the user approves it."""

    command: str


class Verify(_Running):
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
    commands = [given] if given else [check.command for check in verifier.checks]
    root = verifier.root.resolve()
    folder = paths.resolve(root, verifier.secrets, arguments.workdir)
    if not (root / folder).is_dir():
        raise ToolError(f"Not run: there is no folder {arguments.workdir} in the project.")
    # The folder is part of the command, so that the user approves it and the receipt shows it.
    entering = "" if folder == "." else f"cd {shlex.quote(f'./{folder}')} || exit; "
    return [entering + command for command in commands]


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
    if 0 < arguments.seconds < (verifier.seconds or math.inf):
        verifier = replace(verifier, seconds=arguments.seconds)
    async with verifier.watching(receipt):
        for command in _commands(verifier, arguments):
            receipt.interrupted.append(command)
            context.save()
            results.append(await verifier.run(command, context.emit))
            receipt.commands.append(receipt.interrupted.pop())
            receipt.exit_codes[receipt.commands[-1]] = results[-1].code
    code = next((result.code for result in results if result.code != 0), 0)
    return ToolOutcome("\n\n".join(result.report for result in results), exit_code=code)
