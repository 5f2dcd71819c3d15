"""`protoagent run` and `protoagent runs resume`: one task, without the TUI."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from agents.core.errors import ConfigError
from protoagent.cli import options
from protoagent.cli.worktree import working_in
from protoagent.services.options import Options

LONGEST_TASK = 2_000_000


@options.with_session_options()
def run(
    task: Annotated[str, typer.Argument(help='What to do, or "-" to read it from standard input.')],
    chosen: Options,
    worktree: str | None,
    as_json: options.Json = False,
) -> None:
    """Do one task without the TUI."""
    from protoagent.cli.headless import drive
    from protoagent.services.slash_commands import submit

    request = (_standard_input() if task == "-" else task).strip()
    if not request:
        raise ConfigError('The task is empty. Say what to do: protoagent run "TASK"')
    with working_in(worktree, chosen) as chosen:
        raise typer.Exit(drive(chosen, as_json, lambda opened: submit(opened, request)))


def resume(
    run_id: Annotated[
        str | None, typer.Argument(help="By default, the project's latest interrupted run.")
    ] = None,
    cwd: options.Cwd = Path(),
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    profile: options.Profile = None,
    window: options.Window = None,
    approve: options.Approve = None,
    as_json: options.Json = False,
) -> None:
    """Continue a run that was killed, with its own options unless others are given."""
    from protoagent.cli.headless import drive
    from protoagent.services.resuming import options_to_resume

    given = Options(cwd, model, base_url, profile, window, approve)
    found, chosen = options_to_resume(run_id, given)
    raise typer.Exit(drive(chosen, as_json, lambda opened: opened.tasks.resume(found)))


def _standard_input() -> str:
    data = sys.stdin.buffer.read(LONGEST_TASK + 1) if sys.stdin else b""
    if len(data) > LONGEST_TASK:
        raise ConfigError(f"The task is over {LONGEST_TASK:,} bytes. Tag files with @ instead.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ConfigError("The task on standard input is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)
