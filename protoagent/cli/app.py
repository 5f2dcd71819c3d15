"""The `protoagent` command."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from agents.core.errors import ConfigError, ProtoAgentError
from protoagent import __version__
from protoagent.cli import (
    acp,
    allow,
    config,
    context,
    doctor,
    models,
    options,
    run,
    runs,
    serve,
    sessions,
    trust,
    undo,
)
from protoagent.cli.worktree import working_in
from protoagent.services.display import visible
from protoagent.services.options import Options

app = typer.Typer(
    name="protoagent",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"protoagent {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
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


app.command()(run.run)
app.command()(acp.acp)
app.command()(serve.serve)
app.command()(context.context)
app.command()(undo.undo)
app.command()(undo.redo)
app.command()(doctor.doctor)
app.command()(config.config)
app.command()(trust.trust)
app.add_typer(allow.app, name="allow")
app.add_typer(models.app, name="models")
app.add_typer(sessions.app, name="sessions")
app.add_typer(runs.app, name="runs")
runs.app.command()(run.resume)


def main() -> None:
    # Start-up allocates much and frees little, so the usual threshold only wastes its time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except BrokenPipeError:
        os._exit(1)
    except Exception as error:
        from context_loom.errors import LoomError

        if not isinstance(error, ProtoAgentError | LoomError | OSError):
            raise
        print(f"protoagent: {visible(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
    finally:
        gc.freeze()  # Spares the interpreter a last search of every object as it exits.
