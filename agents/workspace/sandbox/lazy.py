"""A project's sandbox that is loaded at its first use, since many runs start no command."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from agents.masking import Masker
from agents.workspace.sandbox.protocol import Sandbox, SandboxJob, SandboxResult
from context_loom.secrets import SecretsRule


class LazySandbox:
    def __init__(
        self,
        root: Path,
        environment: Mapping[str, str],
        secrets: SecretsRule,
        private: Sequence[Path],
    ) -> None:
        self._arguments = root, environment, secrets, private
        self._masker: Masker | None = None

    def mask_with(self, masker: Masker) -> None:
        self._masker = masker

    async def unavailable_reason(self) -> str | None:
        return await self._sandbox.unavailable_reason()

    async def run(
        self, job: SandboxJob, on_output: Callable[[str], None] | None = None
    ) -> SandboxResult:
        if self._masker:
            self._sandbox.mask_with(self._masker)
        return await self._sandbox.run(job, on_output)

    @cached_property
    def _sandbox(self) -> Sandbox:
        from agents.workspace.sandbox.project import ProjectSandbox

        return ProjectSandbox(*self._arguments)
