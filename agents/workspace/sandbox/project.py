"""The sandbox of one project."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agents.workspace.commands import command_argv, run_command
from agents.workspace.sandbox.overlay import sandbox, secret_paths, unavailable_reason
from agents.workspace.sandbox.protocol import SandboxJob, SandboxResult
from context_loom.secrets import SecretsRule


@dataclass
class ProjectSandbox:
    root: Path
    environment: Mapping[str, str]
    secrets: SecretsRule
    private: Sequence[Path] = ()

    async def unavailable_reason(self) -> str | None:
        return await asyncio.to_thread(unavailable_reason)

    async def run(
        self, job: SandboxJob, on_output: Callable[[str], None] | None = None
    ) -> SandboxResult:
        hidden = [*self.private, *secret_paths(self.root, self.secrets)]
        environment = {**self.environment, "PYTHONDONTWRITEBYTECODE": "1", **job.environment}
        with sandbox(self.root, job.changes, hidden) as prefix:
            if job.exchange:
                prefix[-4:-4] = ["--bind", str(job.exchange), str(job.exchange)]
            argv = [*prefix, *command_argv(job.command, environment)]
            listener = on_output or (lambda text: None)
            return SandboxResult(
                await run_command(argv, self.root, environment, job.seconds, listener)
            )
