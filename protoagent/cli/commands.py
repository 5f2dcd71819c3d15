"""The commands, and the TUI that runs when none is named."""

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from agents.core.errors import ConfigError
from protoagent import __version__
from protoagent.cli import options
from protoagent.cli.worktree import working_in
from protoagent.services.options import Options

COMMANDS = {
    "run": "run:run",
    "acp": "acp:acp",
    "serve": "serve:serve",
    "context": "context:context",
    "undo": "undo:undo",
    "redo": "undo:redo",
    "doctor": "doctor:doctor",
    "config": "config:config",
    "trust": "trust:trust",
    "allow": "allow:app",
    "models": "models:app",
    "sessions": "sessions:app",
    "runs": "runs:app",
}
"""Where each is defined in this package: a function, or a Typer for a group."""


def _version(wanted: bool) -> None:
    if wanted:
        print(f"protoagent {__version__}")
        raise typer.Exit


@options.with_session_options()
def tui(
    invocation: typer.Context,
    chosen: Options,
    worktree: str | None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A coding assistant that never claims work that it did not do. With no command: the TUI."""
    if command := invocation.invoked_subcommand:
        if chosen != Options(Path.cwd()) or worktree is not None:
            raise ConfigError(f"Options go after the command: protoagent {command} [OPTIONS].")
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ConfigError('The TUI needs a terminal. Without one, use: protoagent run "TASK"')
    from protoagent.tui.app import run_tui

    with working_in(worktree, chosen) as chosen:
        raise typer.Exit(run_tui(chosen))


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """Typer builds every command that it is given, so a named one is given alone."""
    app = typer.Typer(
        name="protoagent",
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(tui)
    named = [name for name in arguments[:1] if name in COMMANDS]
    for name in named or COMMANDS:
        module, attribute = COMMANDS[name].split(":")
        command = getattr(import_module(f"protoagent.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app
