"""A session driven from the command line, from its opening to its exit code."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace

from agents.core.events import RunEvent
from agents.core.outcome import Status
from agents.core.report import RunReport
from protoagent.cli.printer import Printer, print_json
from protoagent.cli.terminal import TerminalUser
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

Job = Callable[[Session], Awaitable[RunReport]]


def drive(options: Options, as_json: bool, job: Job) -> int:
    if options.model is None and (config := load_config(options.cwd)).model is None:
        from protoagent.cli.first_model import choose_model

        options = replace(options, model=choose_model(config, options.base_url))
    try:
        report = asyncio.run(_drive(options, as_json, job))
    except (KeyboardInterrupt, asyncio.CancelledError):
        return EXIT_CODES[Status.CANCELLED]
    return EXIT_CODES[report.status or Status.FAILED]


async def _drive(options: Options, as_json: bool, job: Job) -> RunReport:
    task = asyncio.current_task()
    assert task
    for ending in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
    show = print_json if as_json else Printer().on_event

    def listener(event: RunEvent) -> None:
        try:
            show(event)
        except BrokenPipeError:
            # Nobody is reading any more. End the run in good order, with nowhere to print.
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            task.cancel()

    user = TerminalUser(shows_actions=as_json) if sys.stdin and sys.stdin.isatty() else None
    async with Session(options, listener, user) as session:
        return await job(session)
