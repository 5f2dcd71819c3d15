"""Running a command: no input, a time limit, and no process of it left behind."""

import asyncio
import codecs
import json
import shlex
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Any, cast

from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.command_output import KeptOutput
from agents.workspace.pipes import failed_stage, with_pipes_watched

KEPT_CHARACTERS = 500_000
"""Of a command's output, this much is kept from its start, and as much from its end."""
CANNOT_START = 126
"""The status that a shell gives in that case."""
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_STOP_SECONDS = 10.0
_DRAIN_SECONDS = 1.0
_SHELL_SYNTAX = regex(r"""[;&|<>$`(){}\[\]*?~#!\\\r\n\0]|^\s*\w+=""")
_EDITORS = ("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "HGEDITOR", "SVN_EDITOR")
_UNATTENDED = {
    **dict.fromkeys((*_EDITORS, "JJ_EDITOR", "KUBE_EDITOR", "GH_EDITOR", "SUDO_EDITOR"), "true"),
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    "GIT_TERMINAL_PROMPT": "0",
}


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


_STOPPED = {
    Ending.KILLED: "Stopped",
    Ending.TIME_LIMIT: "Stopped at the time limit",
    Ending.MEMORY_CAP: "Stopped at the sandbox's cap on memory",
    Ending.PROCESS_CAP: "Stopped at the sandbox's cap on processes",
    Ending.OUTPUT_CAP: "Stopped at the sandbox's cap on output",
    Ending.DISK_CAP: "Stopped at the sandbox's cap on disk space",
}


@frozen
class Caps:
    """What all of a command's processes may use together. The disk is that of its folder."""

    memory_bytes: int
    processes: int
    output_characters: int
    disk_bytes: int


@frozen
class Finished:
    code: int | None
    """None if it was stopped."""
    output: str
    seconds: float
    ending: Ending = Ending.EXITED
    failed_in_pipe: bool = False
    """`code` is that of an earlier stage of a pipe, which the shell would have passed over."""
    left_jobs: bool = False
    """It left processes in the background, and they were stopped."""

    @property
    def report(self) -> str:
        lines = [self.output.rstrip()]
        if self.left_jobs:
            lines.append("A background job was still running, and was stopped with the command.")
        if self.failed_in_pipe:
            lines.append("An earlier stage of a pipe failed.")
        if self.ending in _STOPPED:
            lines.append(f"{_STOPPED[self.ending]}, after {self.seconds:.0f} s.")
        else:
            lines.append(f"Exit status {self.code}.")
        return "\n".join(lines).lstrip("\n")


def not_started(problem: object) -> Finished:
    text = f"The command could not be started: {problem}\n"
    return Finished(CANNOT_START, text, 0, Ending.NOT_STARTED)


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
    bash = shutil.which("bash", path=path)
    return (bash, "-c", with_pipes_watched(command)) if bash else ("/bin/sh", "-c", command)


class RunningCommand(asyncio.SubprocessProtocol):
    """What `start` gives. The command runs until it ends or is killed, or ProtoAgent is gone."""

    def __init__(
        self, on_output: Callable[[str], None], caps: Caps | None, streams_all: bool
    ) -> None:
        self.id = uuid.uuid4().hex[:12]
        self.remarks: list[str] = []
        """What was written to the supervisor's `REMARKS_FD`, once the command is over."""
        loop = asyncio.get_running_loop()
        self._exited: asyncio.Future[None] = loop.create_future()
        self._finished: asyncio.Future[Finished] = loop.create_future()
        self._on_output, self._caps, self._streams_all = on_output, caps, streams_all
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._output, self._report = KeptOutput(KEPT_CHARACTERS), b""
        self._started = time.monotonic()
        self._transport: asyncio.SubprocessTransport | None = None
        self._stopped_as: Ending | None = None

    async def wait(self, seconds: float | None = None) -> Finished:
        """The outcome. The command is stopped after `seconds`, or if the wait is cancelled."""
        try:
            await asyncio.wait([self._exited], timeout=seconds)
            self.kill(Ending.TIME_LIMIT)
        finally:
            self.kill()
            try:
                await asyncio.wait([self._exited], timeout=_STOP_SECONDS)
                await asyncio.wait([self._finished], timeout=_DRAIN_SECONDS)
            finally:
                self.connection_lost(None)
        return self._finished.result()

    def kill(self, ending: Ending = Ending.KILLED) -> None:
        """Stop the command and all that it started."""
        if self._transport and not self._exited.done():
            self._stopped_as = self._stopped_as or ending
            self._orders.close()

    @property
    def _orders(self) -> asyncio.WriteTransport:
        assert self._transport
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._report += data
        elif self._output.add(text := self._decode(data)) or self._streams_all:
            self._on_output(text)
        if self._caps and self._output.characters > self._caps.output_characters:
            self.kill(Ending.OUTPUT_CAP)

    def process_exited(self) -> None:
        self._exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._finished.done():
            self._finished.set_result(self._outcome())
        if self._transport and self._exited.done():
            self._transport.close()

    def _outcome(self) -> Finished:
        output, seconds = self._output.text, time.monotonic() - self._started
        try:
            report: dict[str, Any] = json.loads(self._report.splitlines()[-1])
        except (ValueError, IndexError):
            report = {"ending": Ending.KILLED}
            output += self._report.decode("utf-8", "replace")
        self.remarks = report.get("remarks", [])
        ending = Ending(report["ending"])
        if ending is Ending.NOT_STARTED:
            self._on_output((finished := not_started(report["problem"])).output)
            return finished
        if ending is Ending.KILLED or self._stopped_as is Ending.OUTPUT_CAP:
            ending = self._stopped_as or ending
        if ending is not Ending.EXITED:
            return Finished(None, output, seconds, ending)
        hidden = 0 if report["code"] else failed_stage(self.remarks, output)
        left_jobs = "left_jobs" in self.remarks
        return Finished(report["code"] or hidden, output, seconds, ending, bool(hidden), left_jobs)


async def start(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    on_output: Callable[[str], None],
    caps: Caps | None = None,
    *,
    streams_all: bool = False,
) -> RunningCommand:
    """Start a command under a supervisor. If that fails, `wait` gives `Ending.NOT_STARTED`.

    `on_output` gets only the start of a flood, unless it `streams_all`.
    """
    command = RunningCommand(on_output, caps, streams_all)
    try:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: command,
            *(sys.executable, "-I", "-S", _SUPERVISOR),
            cwd=cwd,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        command._report = json.dumps({"ending": "not_started", "problem": str(error)}).encode()
        command.process_exited()
        command.connection_lost(None)
        return command
    orders = {
        "id": command.id,
        "argv": list(argv),
        "environment": {**environment, **_UNATTENDED},
        "caps": caps and asdict(caps),
    }
    command._orders.write(json.dumps(orders).encode() + b"\n")
    return command


async def run_command(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    seconds: float | None,
    on_output: Callable[[str], None],
) -> Finished:
    return await (await start(argv, cwd, environment, on_output)).wait(seconds)
