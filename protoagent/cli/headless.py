"""A session driven from the command line, from its opening to its exit code."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace

from agents.core.errors import ConfigError
from agents.core.events import RunEvent, RunFinished
from agents.core.outcome import Status
from agents.core.report import RunReport
from protoagent.cli.printer import JsonPrinter, Printer
from protoagent.services.consent import User
from protoagent.services.options import Options
from protoagent.services.session import Session
from protoagent.settings.config import load_config

EXIT_CODES = {
    Status.COMPLETED: 0,
    Status.FAILED: 1,
    Status.INCOMPLETE: 3,
    Status.BLOCKED: 4,
    Status.DENIED: 5,
    Status.CANCELLED: 130,
}

Job = Callable[[Session], Awaitable[RunReport | None]]


def drive(options: Options, as_json: bool, job: Job) -> int:
    gc.freeze()  # What has been imported stays, so no collection need look at it.
    output = JsonPrinter() if as_json else Printer()
    try:
        report = asyncio.run(_drive(_with_model(options), output, job))
    except (KeyboardInterrupt, asyncio.CancelledError):
        if not output.finished:
            output.on_event(RunFinished(status=Status.CANCELLED))
        return EXIT_CODES[Status.CANCELLED]
    except ConfigError:
        raise
    except Exception as error:
        if as_json and not output.finished:
            output.on_event(RunFinished(status=Status.FAILED, reason=str(error)))
        raise
    if report is None:
        raise ConfigError("That command starts no task, so it does nothing here. See run --help.")
    return EXIT_CODES[report.status or Status.FAILED]


def _with_model(options: Options) -> Options:
    if options.model is None and (config := load_config(options.cwd)).model is None:
        from protoagent.cli.first_model import choose_model

        return replace(options, model=choose_model(config, options))
    return options


async def _drive(options: Options, output: Printer, job: Job) -> RunReport | None:
    task = asyncio.current_task()
    assert task
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(ending, task.cancel)

    def listener(event: RunEvent) -> None:
        try:
            output.on_event(event)
        except OSError:
            # The pipe or the terminal is gone. End the run in good order, with nowhere to print.
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            task.cancel()

    async with Session(options, listener, _user(output)) as session:
        return await job(session)


def _user(output: Printer) -> User | None:
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    from protoagent.cli.terminal import TerminalUser

    return TerminalUser(shows_actions=isinstance(output, JsonPrinter))
