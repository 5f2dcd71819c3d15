"""Running a command: no input, a time limit, and no process of it left behind."""

import asyncio
import codecs
import os
import re
import shlex
import shutil
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

KEPT_CHARACTERS = 500_000
"""Of a command's output, this much is kept from its start, and as much from its end."""
DRAIN_SECONDS = 1.0
CANNOT_START = 126
"""The status that a shell gives in that case."""
_SHELL_SYNTAX = re.compile(r"""[;&|<>$`(){}\[\]*?~#!\\\r\n\0]|^\s*\w+=""")


class Ending(StrEnum):
    """Why a command is over. Only after `EXITED` does its status say anything of the command."""

    EXITED = "exited"
    NOT_STARTED = "not_started"
    KILLED = "killed"
    TIME_LIMIT = "time_limit"
    MEMORY_CAP = "memory_cap"
    PROCESS_CAP = "process_cap"
    OUTPUT_CAP = "output_cap"
    DISK_CAP = "disk_cap"


@dataclass(frozen=True)
class Finished:
    code: int | None
    """None if it ran out of time."""
    output: str
    seconds: float
    ending: Ending = Ending.EXITED

    @property
    def report(self) -> str:
        late = f"Stopped at the time limit, after {self.seconds:.0f} s."
        ending = late if self.code is None else f"Exit status {self.code}."
        return f"{self.output.rstrip()}\n{ending}".lstrip("\n")


def plain_argv(command: str) -> tuple[str, ...]:
    """The argument list, or nothing if a shell would do more with the command than split it."""
    if _SHELL_SYNTAX.search(command):
        return ()
    try:
        return tuple(shlex.split(command))
    except ValueError:
        return ()


def command_argv(command: str, environment: Mapping[str, str]) -> tuple[str, ...]:
    """How to start a command. A plain argument list for a program on the PATH gets no shell."""
    argv, path = plain_argv(command), environment.get("PATH")
    if argv and "/" not in argv[0] and shutil.which(argv[0], path=path):
        return argv
    # People and models alike write for bash: `source`, `[[`.
    return (shutil.which("bash", path=path) or "/bin/sh", "-c", command)


async def run_command(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    seconds: float | None,
    on_output: Callable[[str], None],
) -> Finished:
    started = time.monotonic()
    try:
        transport, child = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Child(on_output),
            *argv,
            cwd=cwd,
            env=environment,
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        on_output(problem := f"The command could not be started: {error}\n")
        return Finished(CANNOT_START, problem, 0, Ending.NOT_STARTED)
    try:
        await asyncio.wait([child.exited], timeout=seconds)
        code = transport.get_returncode()
    finally:
        # Also after a normal exit: a child left in the background would hold the pipe open.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(transport.get_pid(), signal.SIGKILL)
        try:
            await asyncio.wait([child.closed], timeout=DRAIN_SECONDS)
        finally:
            transport.close()
    ending = Ending.TIME_LIMIT if code is None else Ending.EXITED
    return Finished(code, child.output, time.monotonic() - started, ending)


class _Child(asyncio.SubprocessProtocol):
    def __init__(self, on_output: Callable[[str], None]) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.closed: asyncio.Future[None] = loop.create_future()
        self._on_output = on_output
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._head = self._tail = ""

    @property
    def output(self) -> str:
        gap = "\n[… output left out …]\n" if len(self._tail) >= KEPT_CHARACTERS else ""
        return self._head + gap + self._tail

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        text = self._decode(data)
        if len(self._head) < KEPT_CHARACTERS:
            self._head += text
            self._on_output(text)
        else:
            self._tail = (self._tail + text)[-KEPT_CHARACTERS:]

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)
