"""Runs a check and reads its report. A sandboxed run is made once for each state of the project."""

import asyncio
import hashlib
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from agents.core.outcome import FileChange
from agents.workspace.checks.passed_runs import PassedRuns
from agents.workspace.checks.recording import recorded_command
from agents.workspace.checks.reports import read_run
from agents.workspace.checks.results import CheckRun, Selection
from agents.workspace.checks.snapshot import Snapshots, surroundings
from agents.workspace.checks.sources import Sources
from agents.workspace.commands import Finished, command_argv, run_command
from agents.workspace.sandbox import LazySandbox, Sandbox, SandboxJob
from agents.workspace.sandbox.environment import sandbox_environment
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
        passed: PassedRuns | None = None,
    ) -> None:
        self.root, self.secrets, self._passed = root, secrets, passed
        self.recalls = True
        """Whether a baseline may come from an earlier process."""
        self.loop_seconds = 0.0
        """For every run in the sandbox; see `Selection`."""
        self.sandbox: Sandbox = LazySandbox(root, environment, secrets, private)
        # Python trusts cached bytecode if the source's size and second are unchanged.
        self.environment = {**environment, "PYTHONDONTWRITEBYTECODE": "1"}
        self._snapshots = Snapshots(root, private)
        self._waiting: list[asyncio.Task[CheckRun]] = []
        self._runs: dict[tuple[str, float | None], asyncio.Task[CheckRun]] = {}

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

    async def baseline(
        self,
        command: str,
        undo: Sequence[FileChange],
        seconds: float | None,
        selection: Selection = ALL_TESTS,
    ) -> CheckRun:
        """A run to compare with. Before a `recalled` one convicts a change, ask `in_sandbox`."""
        name = await self._name(command, undo, selection)
        if not (made := self._ended(name)) and self._passed and self.recalls:
            made = await asyncio.to_thread(self._passed.recall, name)
        return made or await self._run_once(name, command, undo, seconds, selection, hidden)

    async def in_sandbox(
        self,
        command: str,
        changes: Sequence[FileChange],
        seconds: float | None,
        selection: Selection = ALL_TESTS,
        output: Output = hidden,
    ) -> CheckRun:
        name = await self._name(command, changes, selection)
        made = self._ended(name)
        return made or await self._run_once(name, command, changes, seconds, selection, output)

    async def _name(self, command: str, changes: Sequence[FileChange], selection: Selection) -> str:
        """The same for two runs only if they are the same command, and see the same."""
        outside = await asyncio.to_thread(surroundings, sandbox_environment(self.environment))
        facts = command, selection, await self.digest(changes), outside
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _ended(self, name: str) -> CheckRun | None:
        """A run that ended by itself is the same under any time limit."""
        results = (_result(task) for key, task in self._runs.items() if key[0] == name)
        return next((made for made in results if made and made.code is not None), None)

    async def _run_once(
        self,
        name: str,
        command: str,
        changes: Sequence[FileChange],
        seconds: float | None,
        selection: Selection,
        output: Output,
    ) -> CheckRun:
        """Callers that want the same run share it. It is stopped when none of them waits."""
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
            watched = replace(selection, loop_seconds=self.loop_seconds)
            made = await self._record(command, changes, watched, execute)
            if await self._name(command, changes, selection) != name:
                self._runs.pop(key, None)
            elif self._passed and not (selection.tests or selection.trace):
                await asyncio.to_thread(self._passed.note, name, made)
            return made.model_copy(update={"withheld": tuple(withheld), "masked_files": masked})

        key = name, seconds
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
        """Their cause may have been chance, or a lack outside the project that is now made good."""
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
