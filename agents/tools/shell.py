"""The tools that run commands: in the sandbox with no question, or outside it with approval."""

import shlex
from collections.abc import Callable
from typing import Any

from agents.core.actions import Artifact, Capability, Ruling, RunAction
from agents.core.context import ToolContext
from agents.core.errors import ToolError
from agents.core.events import CommandStarted
from agents.core.state import RunState
from agents.core.tools import NeedsApproval, Tool, ToolOutcome
from agents.frozen import frozen
from agents.tools.jobs import job_tool, start_job
from agents.tools.shell_arguments import SandboxShell, Shell, Verify
from agents.workspace import paths
from agents.workspace.checks import Verifier
from agents.workspace.checks.verifier import shown_by
from agents.workspace.commands import Finished, plain_argv
from agents.workspace.sandbox import SandboxJob, SandboxResult
from agents.workspace.sandbox.needs import need_of, some


@frozen
class CommandTools:
    verifier: Verifier
    wants_output: Callable[[RunState], bool]
    """Whether the request is for what a command leaves behind, such as a build."""

    @property
    def shell(self) -> Tool[Any]:
        return Tool("shell", Shell, self._run, {Capability.RUN}, self._action, trial=self._trial)

    @property
    def sandbox_shell(self) -> Tool[Any]:
        """It has no way out of the sandbox, and nothing that it runs counts as done."""
        return Tool("shell", SandboxShell, self._try_edits, {Capability.RUN}, trial=_if_permitted)

    def for_architect(self, name: str, purpose: str) -> Tool[Any]:
        needs = {Capability.DELEGATE}
        return Tool(name, Verify, self._run, needs, self._action, purpose, trial=self._trial)

    def with_job_tool(self, tools: list[Tool[Any]]) -> list[Tool[Any]]:
        """Whoever can start a background command can read and stop it."""
        starting = (tool for tool in tools if issubclass(tool.arguments, Shell))
        return [*tools, *(job_tool(self.verifier, tool.capabilities) for tool in starting)]

    def _commands(self, arguments: SandboxShell) -> list[str]:
        verifier, given = self.verifier, arguments.command.strip()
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

    def _action(self, arguments: Shell) -> RunAction:
        commands = self._commands(arguments)
        command = "\n".join(commands)
        if arguments.background:
            self.verifier.background.check_room()
        return RunAction(
            capability=Capability.RUN,
            title="Run a command" + " in the background" * arguments.background,
            artifact=Artifact(media_type="text/x-shellscript", content=command),
            argv=plain_argv(command),
            named=set(commands) <= {check.command for check in self.verifier.checks},
            background=arguments.background,
            reason="It goes on in the background, outside the sandbox." * arguments.background,
        )

    def _seconds(self, arguments: SandboxShell) -> float | None:
        return min(filter(None, [arguments.seconds, self.verifier.seconds]), default=None)

    async def _trial(
        self, arguments: Shell, context: ToolContext, ruling: Ruling
    ) -> ToolOutcome | NeedsApproval:
        state, allowed = context.state, ruling is Ruling.ALLOW
        self.verifier.watch.last_trial = None
        # Only the sandbox has the staged change. With none, what is allowed runs for real.
        if ruling is Ruling.DENY or (allowed and not state.staged) or arguments.background:
            return NeedsApproval()
        if arguments.outside:
            return NeedsApproval("The model asks to run it outside the sandbox.")
        if not await self.verifier.can_rehearse():
            return NeedsApproval()
        results = {}
        for command in self._commands(arguments):
            result, need = await self._in_sandbox(command, arguments, context)
            output = result.side_effects.output
            if output and result.finished.code == 0 and (allowed or self.wants_output(state)):
                need = need or f"writes {some(output)}"
            if need:
                self.verifier.watch.last_trial = command, result
                seen = (
                    f"In the sandbox, where nothing is kept, it {need}:\n{result.finished.report}"
                )
                return NeedsApproval(f"It {need}.", seen)
            results[command] = result
        for command, result in results.items():
            state.receipt.note_command(command, result.finished.code, sandboxed=True)
        text = "\n\n".join(_report(result, can_leave=True) for result in results.values())
        return ToolOutcome(text, exit_code=_code([result.finished for result in results.values()]))

    async def _try_edits(self, arguments: SandboxShell, context: ToolContext) -> ToolOutcome:
        if not await self.verifier.can_rehearse():
            raise ToolError("Not run: this machine has no sandbox. Go on without commands.")
        command = "\n".join(self._commands(arguments))
        result, need = await self._in_sandbox(command, arguments, context)
        if need:
            raise ToolError(
                f"This had no effect: it {need}, and you have only a throwaway copy. Use your edit "
                f"tools, or say in your answer that it is yet to run.\n{result.finished.report}"
            )
        return ToolOutcome(_report(result, can_leave=False), exit_code=result.finished.code)

    async def _in_sandbox(
        self, command: str, arguments: SandboxShell, context: ToolContext
    ) -> tuple[SandboxResult, str]:
        verifier, staged = self.verifier, tuple(context.state.staged.values())
        context.emit(CommandStarted(command=command, place="sandbox"))
        job = SandboxJob(command, staged, seconds=self._seconds(arguments))
        result = await verifier.sandbox.run(job, shown_by(context.emit))
        root = verifier.root.resolve()
        start = root / paths.resolve(root, verifier.secrets, arguments.workdir)
        return result, need_of(command, result, start, verifier.environment)

    async def _run(self, arguments: Shell, context: ToolContext) -> ToolOutcome:
        verifier, receipt, results = self.verifier, context.state.receipt, []
        commands, seconds = self._commands(arguments), self._seconds(arguments)
        if arguments.background:
            return await start_job(verifier, "\n".join(commands), context)
        async with verifier.watching("\n".join(commands), context.state):
            for command in commands:
                receipt.interrupted.append(command)
                context.save()
                finished = await verifier.runner.command(command, seconds, shown_by(context.emit))
                receipt.note_command(receipt.interrupted.pop(), finished.code)
                results.append(finished)
        return ToolOutcome("\n\n".join(r.report for r in results), exit_code=_code(results))


async def _if_permitted(_: SandboxShell, context: ToolContext, ruling: Ruling) -> NeedsApproval:
    if ruling is Ruling.DENY:
        raise ToolError("Not run: the user has turned commands off.")
    return NeedsApproval()


def _code(results: list[Finished]) -> int | None:
    return next((result.code for result in results if result.code != 0), 0)


def _report(result: SandboxResult, *, can_leave: bool) -> str:
    notes = ["Ran in the sandbox, on a copy."]
    if output := (*result.changed, *result.side_effects.output):
        notes.append(f"What it wrote is thrown away: {some(output)}.")
        notes += ["To keep that, set outside."] * can_leave
    if result.finished.left_jobs and can_leave:
        notes.append("To keep a job running, set background.")
    return f"[{' '.join(notes)}]\n{result.finished.report}"
