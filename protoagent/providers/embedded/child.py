"""Python child processes that take one JSON order and answer in JSON lines.

A child's standard input stays open for as long as it is wanted. The system closes the pipe however
the parent ends, and the child takes that as its signal to go.
"""

import asyncio
import json
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from protoagent.extras import missing_extra
from protoagent.providers.embedded.errors import EngineError

# A provider's key can have any name, so a child inherits only what is known to be needed.
_SYSTEM_VARIABLES = (
    *("PATH", "HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "TMP", "TEMP", "LANG", "LC_"),
    *("XDG_", "LD_LIBRARY_PATH", "DYLD_", "PYTHONHOME", "PYTHONUSERBASE", "COVERAGE_"),
)
_DEFAULT_VARIABLES = {
    # By default OpenMP's threads spin for milliseconds while they wait for each other. When
    # another program takes one of the cores, that more than halves the model's speed.
    "GOMP_SPINCOUNT": "2000",
    # With huge pages, the gigabytes that a model allocates are quicker to fill and to free.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
_LOG_LINES = 8


@dataclass(frozen=True)
class Child:
    process: asyncio.subprocess.Process
    log: IO[bytes]

    async def receive(self) -> dict[str, Any] | None:
        """The next message, or None once the child has ended."""
        assert self.process.stdout
        line = await self.process.stdout.readline()
        return json.loads(line) if line else None

    async def last_words(self) -> str:
        """How the child ended, with the end of its log."""
        status = await self.process.wait()
        self.log.seek(0)
        lines = self.log.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
        ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return "\n  ".join([f"The process {ending}.", *lines])


@asynccontextmanager
async def spawn(
    arguments: Sequence[str], order: Mapping[str, Any], *, inherit: tuple[str, ...], grace: float
) -> AsyncIterator[Child]:
    """Run Python with the arguments, and the variables whose names start with one of `inherit`.

    On leaving, the child has `grace` seconds to tidy up before it is killed.
    """
    if remedy := missing_extra("embedded"):
        raise EngineError(remedy)
    prefixes = _SYSTEM_VARIABLES + inherit
    inherited = {name: v for name, v in os.environ.items() if name.upper().startswith(prefixes)}
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            *arguments,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            env=_DEFAULT_VARIABLES | inherited,
            # Ctrl+C cancels a turn, and the model must still be there for the next one.
            start_new_session=True,
        )
        assert process.stdin
        try:
            process.stdin.write(json.dumps(order).encode() + b"\n")
            yield Child(process, log)
        finally:
            process.stdin.close()
            try:
                await asyncio.wait_for(process.wait(), grace)
            except TimeoutError:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
