"""What the sandbox adds to a command: `python benchmarks/sandbox.py PROJECT`."""

import asyncio
import os
import statistics
import sys
from collections.abc import Awaitable
from pathlib import Path

from agents.workspace.sandbox import SandboxJob
from agents.workspace.sandbox.project import ProjectSandbox
from context_loom.secrets import SecretsRule


async def cpu_seconds(work: Awaitable[object]) -> float:
    """Of this process and its children."""
    before = sum(os.times()[:4])
    await work
    return sum(os.times()[:4]) - before


async def main(root: Path) -> None:
    sandbox = ProjectSandbox(root, os.environ, SecretsRule())

    async def job() -> None:
        finished = (await sandbox.run(SandboxJob("true"))).finished
        if finished.code != 0:
            sys.exit(finished.report)

    print(f"self-test {await cpu_seconds(sandbox.unavailable_reason()):.2f} s")
    print(f"first job {await cpu_seconds(job()):.2f} s")
    print(f"later jobs {statistics.median([await cpu_seconds(job()) for _ in range(5)]):.2f} s")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
