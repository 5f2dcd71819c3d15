"""Runs a check and reads its report. A sandboxed run is made once for each state of the project."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from agents.core.outcome import FileChange
from agents.workspace.checks.recording import recorded_command
from agents.workspace.checks.reports import read_run
from agents.workspace.checks.results import CheckRun, Selection
from agents.workspace.checks.snapshot import Snapshots
from agents.workspace.checks.sources import Sources
from agents.workspace.commands import Finished, command_argv, run_command
from agents.workspace.sandbox import ProjectSandbox, Sandbox, SandboxJob
from agents.workspace.sandbox.masked_use import secret_names
from context_loom.secrets import SecretsRule

KEPT_RUNS = 32
ALL_TESTS = Selection()
Output = Callable[[str], None]


def hidden(text: str) -> None:
    """The user could mistake a baseline's output for the change's result."""


class CheckRunner:
    """Keep one for as long as the project is open."""

    def __init__(
        self,
        root: Path,
        environment: Mapping[str, str],
        secrets: SecretsRule,
        private: Sequence[Path],
    ) -> None:
        self.root, self.secrets = root, secrets
        self.sandbox: Sandbox = ProjectSandbox(root, environment, secrets, private)
        # Python trusts cached bytecode if the source's size and second are unchanged.
        self.environment = {**environment, "PYTHONDONTWRITEBYTECODE": "1"}
        self._snapshots = Snapshots(root, private)
        self._waiting: list[asyncio.Task[CheckRun]] = []
        self._runs: dict[tuple[str, str, Selection, float | None], asyncio.Task[CheckRun]] = {}

    def sources(self, changes: Sequence[FileChange] = ()) -> Sources:
        return Sources(self.root, self.secrets, changes)

    async def digest(self, changes: Sequence[FileChange] = ()) -> str:
        return await asyncio.to_thread(
            lambda: self._snapshots.digest(self.sources().paths, changes)
        )

    async def command(self, command: str, seconds: float | None, output: Output) -> Finished:
        argv = command_argv(command, self.environment)
        return await run_command(argv, self.root, self.environment, seconds, output)

    async def on_project(
        self,
        command: str,
        seconds: float | None,
        selection: Selection = ALL_TESTS,
        output: Output = hidden,
    ) -> CheckRun:
        return await self._record(
            command, (), selection, lambda recorded, _: self.command(recorded, seconds, output)
        )

    async def in_sandbox(
        self,
        command: str,
        changes: Sequence[FileChange],
        seconds: float | None,
        selection: Selection = ALL_TESTS,
        output: Output = hidden,
    ) -> CheckRun:
        """Callers that want the same run share it. It is stopped when none of them waits."""
        digest = await self.digest(changes)
        withheld: list[str] = []
        masked: dict[str, tuple[str, ...]] = {}

        async def execute(recorded: str, folder: Path) -> Finished:
            job = SandboxJob(recorded, changes, seconds=seconds, exchange=folder)
            result = await self.sandbox.run(job, output)
            withheld.extend(Path(path).name for path in result.withheld_files)
            withheld.extend(result.withheld_variables)
            masked.update(secret_names(result.masked_files))
            return result.finished

        async def run() -> CheckRun:
            made = await self._record(command, changes, selection, execute)
            if await self.digest(changes) != digest:
                self._runs.pop(key, None)
            return made.model_copy(update={"withheld": tuple(withheld), "masked_files": masked})

        # A run that ended by itself is the same under any time limit.
        for (*same, _), task in self._runs.items():
            if (
                same == [command, digest, selection]
                and (made := _result(task))
                and made.code is not None
            ):
                return made
        key = command, digest, selection, seconds
        if key not in self._runs:
            for old in [key for key, task in self._runs.items() if task.done()][:-KEPT_RUNS]:
                del self._runs[old]
            self._runs[key] = asyncio.create_task(run())
        task = self._runs[key]
        self._waiting.append(task)
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting.remove(task)
            if task not in self._waiting and not _result(task):
                self._runs.pop(key, None)
                task.cancel()
                await asyncio.wait([task])

    def forget_failures(self) -> None:
        """Their cause may lie outside the project, where a command may have installed something."""
        for key, task in list(self._runs.items()):
            if (made := _result(task)) and not made.is_green:
                del self._runs[key]

    async def _record(
        self,
        command: str,
        changes: Sequence[FileChange],
        selection: Selection,
        execute: Callable[[str, Path], Awaitable[Finished]],
    ) -> CheckRun:
        with tempfile.TemporaryDirectory(prefix="protoagent-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            recorded = recorded_command(command, folder, selection, self.environment)
            finished = await execute(recorded, folder)
            sources = self.sources(changes)
            return await asyncio.to_thread(
                read_run, finished, folder / "results", sources, selection
            )


def _result(task: asyncio.Task[CheckRun]) -> CheckRun | None:
    return task.result() if task.done() and not task.cancelled() and not task.exception() else None
