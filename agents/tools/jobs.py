"""Starting a background command, and the `job` tool, which reads or stops one."""

from collections.abc import Collection
from functools import partial
from typing import Any

from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.events import CommandOutput
from agents.core.tools import Tool, ToolOutcome
from agents.tools.shell_arguments import JobCommand
from agents.workspace.background import BackgroundCommand
from agents.workspace.checks import Verifier

WAIT_SECONDS = 5.0
"""For output, after a start and at each read, so that a model need not poll."""


def job_tool(verifier: Verifier, capabilities: Collection[str]) -> Tool[Any]:
    return Tool("job", JobCommand, partial(_use_job, verifier), capabilities)


async def start_job(verifier: Verifier, command: str, context: ToolContext) -> ToolOutcome:
    environment, ids = verifier.runner.environment, context.state.context
    start = partial(verifier.background.start, command, verifier.root, environment, ids.session_id)
    job = await verifier.watch.follow(start, ids)
    context.state.receipt.background[command] = "running"
    context.save()
    return await _read(verifier, job, WAIT_SECONDS, context)


async def _use_job(verifier: Verifier, arguments: JobCommand, context: ToolContext) -> ToolOutcome:
    job = verifier.background.find(arguments.id)
    if arguments.seconds > context.settings.command_seconds:
        raise ToolError(f"The longest wait is {context.settings.command_seconds:.0f} seconds.")
    if arguments.stop and job.finished is None:
        await verifier.background.stop(job, "by the model")
        context.state.receipt.background[job.command] = "stopped"
    return await _read(verifier, job, arguments.seconds or WAIT_SECONDS, context)


async def _read(
    verifier: Verifier, job: BackgroundCommand, seconds: float, context: ToolContext
) -> ToolOutcome:
    output, receipt = await job.read(seconds), context.state.receipt
    context.emit(CommandOutput(text=output))
    code = job.finished.code if job.finished else None
    if job.finished:
        await verifier.watch.catch_up()
        verifier.runner.forget_failures()
    if job.command in receipt.background:
        receipt.changed_by_commands = sorted(job.written.union(receipt.changed_by_commands))
    if code is not None and job.command in receipt.background:
        del receipt.background[job.command]
        receipt.note_command(job.command, code)
    return ToolOutcome(f"{output.rstrip() or 'No new output.'}\n{job}", exit_code=code)
