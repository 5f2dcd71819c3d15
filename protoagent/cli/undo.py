"""`protoagent undo` and `protoagent redo`."""

from pathlib import Path
from typing import Annotated

import typer

from protoagent.cli.options import Cwd


def undo(
    cwd: Cwd = Path(),
    everything: Annotated[
        bool, typer.Option("--all", help="Also files that you may have saved while a command ran.")
    ] = False,
) -> None:
    """Take back the latest run's changes to the project's files."""
    from protoagent.services import changes

    _print(changes.undo(cwd, everything=everything))


def redo(cwd: Cwd = Path()) -> None:
    """Make the changes that were last undone again."""
    from protoagent.services import changes

    _print(changes.redo(cwd))


def _print(lines: list[str]) -> None:
    from protoagent.services.display import visible

    for line in lines:
        typer.echo(visible(line))
