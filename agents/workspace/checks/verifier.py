"""Runs commands and checks in one project."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agents.core.events import CommandOutput, Listener, Progress
from agents.core.outcome import FileChange
from agents.core.state import RunState
from agents.masking import Masker
from agents.workspace.background import BackgroundCommands
from agents.workspace.changes import ChangeSet
from agents.workspace.checks import prose
from agents.workspace.checks.check import Check, CheckGoal
from agents.workspace.checks.detection import shown_commands, suggest_check
from agents.workspace.checks.passed_runs import PassedRuns
from agents.workspace.checks.results import CheckRun, Selection, masked
from agents.workspace.checks.runner import ALL_TESTS, CheckRunner, Output
from agents.workspace.checks.trial import Trial, try_candidate
from agents.workspace.checks.verdict import NOT_RUNNABLE
from agents.workspace.command_changes import FileKeeper
from agents.workspace.command_watch import CommandWatch
from agents.workspace.files import Workspace
from agents.workspace.journal import Journal
from agents.workspace.sandbox import Sandbox, SandboxJob
from context_loom.secrets import SecretsRule

if TYPE_CHECKING:
    from agents.workspace.language_servers import Diagnostic

LOOP_SECONDS = 10.0
"""Where tests are said to fail, a loop that runs this long is taken for the cause."""


@dataclass
class Verifier:
    """Keep one for as long as the project is open: it remembers runs by the files that they saw."""

    root: Path
    environment: Mapping[str, str]
    seconds: float | None
    checks: Sequence[Check] = ()
    """Those that the user has named or accepted."""
    secrets: SecretsRule = field(default_factory=SecretsRule)
    private: Sequence[Path] = ()
    """Hidden from rehearsals, besides the secrets."""
    rehearses: bool = True
    detects: bool = False
    """With no checks, use the one that the project's files point to."""
    detected_seconds: float = 60
    too_slow: set[str] = field(default_factory=set)
    """Detected commands that have run past their time, and are not tried whole again."""
    journal: Journal | None = None
    """Is told what commands change."""
    background: BackgroundCommands = field(default_factory=BackgroundCommands)
    cache: Path | None = None
    """The folder in which passed runs are kept for later processes."""
    _baselines: set[asyncio.Task[object]] = field(default_factory=set)
    _diagnostics: dict[tuple[str, str], "asyncio.Task[list[Diagnostic]]"] = field(
        default_factory=dict
    )
    """Of the latest candidate, by the digests of the change and of the project."""

    @cached_property
    def runner(self) -> CheckRunner:
        passed = PassedRuns(self.cache) if self.cache else None
        return CheckRunner(self.root, self.environment, self.secrets, self.private, passed)

    @cached_property
    def watch(self) -> CommandWatch:
        async def sandbox() -> Sandbox | None:
            return self.sandbox if await self.can_rehearse() else None

        return CommandWatch(FileKeeper(self.root, self.secrets), self.journal, sandbox)

    @property
    def sandbox(self) -> Sandbox:
        return self.runner.sandbox

    async def can_rehearse(self) -> bool:
        return self.rehearses and await self.sandbox.unavailable_reason() is None

    def seconds_for(self, check: Check) -> float | None:
        return self.detected_seconds if check.detected else self.seconds

    @asynccontextmanager
    async def watching(self, command: str, state: RunState) -> AsyncIterator[None]:
        """Around a command that runs on the project itself."""
        try:
            async with self.watch.during(command, state):
                yield
        finally:
            self.runner.forget_failures()

    async def checks_for(self, changes: Sequence[FileChange] = ()) -> list[Check]:
        """The user's checks; else the detected one, where the sandbox can run it."""
        if self.checks or not self.detects:
            return list(self.checks)
        sources, changed = self.runner.sources(changes), [change.path for change in changes]
        command = await asyncio.to_thread(suggest_check, sources, self.environment, changed)
        return [Check(command, detected=True)] if command and await self.can_rehearse() else []

    async def reproduction(self, goal: CheckGoal, undo: Sequence[FileChange] = ()) -> Check | None:
        """A command that the request shows, if it fails in the sandbox as the request says."""
        for command in shown_commands(goal.request, self.environment):
            is_shown_alone = "\n" not in goal.request.strip() and not goal.fixes_tests
            if is_shown_alone or not await self.can_rehearse():
                return None
            run = await self.runner.in_sandbox(command, undo, self.detected_seconds)
            if run.is_green or run.code in (None, *NOT_RUNNABLE):
                continue
            as_said = masked(prose.error_line(run)) in masked(goal.request)
            if as_said or (run.failures and goal.fixes_tests):
                return Check(command, detected=True, reproduces=True)
        return None

    async def baseline(
        self, check: Check, emit: Listener, selection: Selection = ALL_TESTS
    ) -> CheckRun | None:
        """The check on the project as it is. Only one of the user's runs without the sandbox."""
        emit(Progress(phase="checking", detail=f"{check.command} (before the change)"))
        seconds = self.detected_seconds / 2 if selection.trace else self.seconds_for(check)
        if await self.can_rehearse():
            return await self.runner.baseline(check.command, (), seconds, selection)
        if check.detected:
            return None
        return await self.runner.on_project(check.command, seconds, selection=selection)

    def begin_task(self, masker: Masker) -> None:
        """An earlier task's failures excuse none in this one."""
        self.runner.forget_failures()
        self.sandbox.mask_with(masker)

    def note_goal(self, goal: CheckGoal) -> None:
        """A user who sees a test fail is right, whatever an earlier process saw."""
        self.runner.recalls = not goal.fixes_tests
        self.runner.loop_seconds = LOOP_SECONDS if goal.fixes_tests else 0
        # One that began before the goal was known would wait for an endless loop.
        for task in self._baselines if goal.fixes_tests else ():
            task.cancel()

    def start_baselines(self) -> None:
        """Have them ready by the time that the model has a change. `stop` ends what is left."""

        async def run_all() -> None:
            for check in await self.checks_for():
                if check.command not in self.too_slow and await self.can_rehearse():
                    run = await self.runner.baseline(check.command, (), self.seconds_for(check))
                    if run.recalled:
                        # The rehearsal then finds the project's copy made.
                        await self.sandbox.run(SandboxJob("true"))

        self._baselines.add(asyncio.create_task(run_all()))

    async def stop(self) -> None:
        await self.background.close()
        await self.watch.close()
        tasks = [*self._baselines, *self._diagnostics.values()]
        self._baselines, self._diagnostics = set(), {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def new_errors(self, change: ChangeSet) -> "list[Diagnostic]":
        """What a language server finds. For a candidate, it has looked while the tests ran."""
        key = (change.digest, await self.runner.digest()) if self._diagnostics else ("", "")
        started = self._diagnostics.pop(key, None)
        return await (started or self._find_errors(change))

    async def _find_errors(self, change: ChangeSet) -> "list[Diagnostic]":
        from agents.workspace.language_servers import new_errors

        return await new_errors(Workspace(self.root, self.secrets, {}), self.sandbox, change)

    async def _start_diagnostics(self, change: ChangeSet) -> None:
        key = change.digest, await self.runner.digest()
        if key not in self._diagnostics:
            for task in self._diagnostics.values():
                task.cancel()
            self._diagnostics = {key: asyncio.create_task(self._find_errors(change))}

    async def try_change(
        self,
        changes: Sequence[FileChange],
        emit: Listener,
        check: Check | None = None,
        failing: Sequence[str] = (),
    ) -> Trial:
        """Try a candidate in the sandbox: on `check`, which it should mend, then on the rest."""
        others = [
            c for c in await self.checks_for(changes) if not check or c.command != check.command
        ]
        trial = Trial("unknown")
        if others and not check:
            await self._start_diagnostics(ChangeSet.of(changes))
        for one in [*filter(None, [check]), *others] if await self.can_rehearse() else ():
            emit(Progress(phase="checking", detail=f"{one.command} (a candidate)"))
            wanted = failing if one is check else None
            tried = await try_candidate(self.runner, one, changes, wanted, self.seconds_for(one))
            if tried.outcome == "failed":
                return tried
            trial = trial if trial.run else tried
        return trial


def shown_by(emit: Listener) -> Output:
    return lambda text: emit(CommandOutput(text=text))
