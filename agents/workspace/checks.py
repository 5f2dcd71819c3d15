"""The project's checks: rehearsed on a staged change where possible, else run after it lands."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agents.core.compaction import clip
from agents.core.events import CheckFinished, CommandOutput, Listener, Notice, Progress
from agents.core.outcome import CheckResult, Receipt
from agents.core.state import FileChange
from agents.workspace.commands import Finished, command_argv, run_command
from agents.workspace.failures import failures, only_old_failures
from agents.workspace.sandbox import sandbox, secret_paths, unavailable_reason
from context_loom.listing import list_files
from context_loom.secrets import SecretsRule

OUTPUT_TOKENS = 1_000
Baselines = dict[str, Finished]
"""How each check fared on the project before the run's first write."""


@dataclass(frozen=True)
class Check:
    command: str
    strict: bool = False
    """It must pass, even if it failed before the change."""


@dataclass
class Verifier:
    """Runs commands and checks in one project."""

    root: Path
    environment: Mapping[str, str]
    seconds: float | None
    checks: Sequence[Check] = ()
    secrets: SecretsRule = field(default_factory=SecretsRule)
    private: Sequence[Path] = ()
    """Hidden from rehearsals, besides the secrets."""
    rehearses: bool = True

    async def run(self, command: str, emit: Listener, prefix: Sequence[str] = ()) -> Finished:
        # Python trusts cached bytecode if the source's size and second are unchanged.
        environment = {**self.environment, "PYTHONDONTWRITEBYTECODE": "1"}
        argv = [*prefix, *command_argv(command, environment)]
        return await run_command(
            argv, self.root, environment, self.seconds, lambda text: emit(CommandOutput(text=text))
        )

    @asynccontextmanager
    async def watching(self, receipt: Receipt) -> AsyncIterator[None]:
        """Put the files that change meanwhile on the receipt, and void the checks made before."""
        before = await asyncio.to_thread(self._stamps)
        yield
        after = await asyncio.to_thread(self._stamps)
        if changed := {path for path, _ in before.items() ^ after.items()}:
            receipt.changed_by_commands = sorted(changed.union(receipt.changed_by_commands))
            receipt.checks.clear()

    async def take_baselines(self, baselines: Baselines, emit: Listener) -> None:
        for check in self.checks:
            if not check.strict:
                await self._baseline(check, baselines, emit)

    async def verify(self, baselines: Baselines, emit: Listener) -> list[CheckResult]:
        """Run the checks on the project as it is."""
        results = []
        for check in self.checks:
            emit(Progress(phase="checking", detail=check.command))
            results.append(_judge(check, await self.run(check.command, emit), baselines, False))
            emit(CheckFinished(check=results[-1]))
        return results

    async def rehearse(
        self, changes: Sequence[FileChange], baselines: Baselines, emit: Listener
    ) -> list[CheckResult]:
        """Run the checks on staged changes. Gives nothing if the sandbox cannot stand in."""
        if not self.checks or not self.rehearses:
            return []
        if await asyncio.to_thread(unavailable_reason) is not None:
            return []
        hidden = [*self.private, *await asyncio.to_thread(secret_paths, self.root, self.secrets)]
        results = []
        for check in self.checks:
            emit(Progress(phase="checking", detail=f"{check.command} (rehearsal)"))
            with sandbox(self.root, changes, hidden) as prefix:
                finished = await self.run(check.command, emit, prefix)
            # With a warm cache, only the changed project has to write outside itself.
            if finished.code != 0 and (
                "read-only file system" in finished.output.lower()
                or not await self._faithful(check, hidden, baselines, emit)
            ):
                self.rehearses = False
                why = f"`{check.command}` does not work in the sandbox"
                emit(Notice(text=f"{why}, so the checks will run after approval."))
                return []
            results.append(_judge(check, finished, baselines, True))
            emit(CheckFinished(check=results[-1]))
        return results

    async def _faithful(
        self, check: Check, hidden: Sequence[Path], baselines: Baselines, emit: Listener
    ) -> bool:
        """Whether the unchanged project passes in the sandbox, or fails as it does outside."""
        emit(Progress(phase="checking", detail=f"{check.command} (without the change)"))
        with sandbox(self.root, (), hidden) as prefix:
            inside = await self.run(check.command, _discard, prefix)
        if inside.code == 0:
            return True
        return failures(inside) == failures(await self._baseline(check, baselines, emit))

    async def _baseline(self, check: Check, baselines: Baselines, emit: Listener) -> Finished:
        if check.command not in baselines:
            emit(Progress(phase="checking", detail=f"{check.command} (before the change)"))
            baselines[check.command] = await self.run(check.command, _discard)
        return baselines[check.command]

    def _stamps(self) -> dict[str, tuple[int, int]]:
        stamps = {}
        for path in list_files(self.root, self.secrets):
            with suppress(OSError):
                status = (self.root / path).lstat()
                stamps[path] = status.st_mtime_ns, status.st_size
        return stamps


def _discard(event: object) -> None:
    """Output from the unchanged project would be taken for the change's."""


def _judge(check: Check, after: Finished, baselines: Baselines, rehearsed: bool) -> CheckResult:
    before = None if check.strict else baselines.get(check.command)
    old = before is not None and only_old_failures(before, after)
    return CheckResult(
        command=check.command,
        outcome="passed" if after.code == 0 else "failed_before" if old else "failed",
        output=clip(after.report, OUTPUT_TOKENS),
        seconds=after.seconds,
        rehearsed=rehearsed,
    )


def suggest_check(root: Path) -> str | None:
    """The test command that the project's files point to."""
    if (root / "Cargo.toml").is_file():
        return "cargo test"
    if (root / "go.mod").is_file():
        return "go test ./..."
    if _has_npm_test(root / "package.json"):
        return "npm test"
    patterns = ("pytest.ini", "conftest.py", "test_*.py", "test*/test_*.py", "test*/*/test_*.py")
    if any(next(root.glob(pattern), None) for pattern in patterns):
        local = (root / ".venv/bin/python").exists()
        return f"{'.venv/bin/python' if local else 'python3'} -m pytest -q"
    return None


def _has_npm_test(manifest: Path) -> bool:
    try:
        return "no test specified" not in json.loads(manifest.read_bytes())["scripts"]["test"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
