"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Cwd = Annotated[
    Path,
    typer.Option(
        "--cwd",
        metavar="DIR",
        exists=True,
        file_okay=False,
        resolve_path=True,
        show_default=False,
        help="The project's folder; by default, the current one.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
