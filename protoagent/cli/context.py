"""`protoagent context`: the evidence that a request would be given, found with no model."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from agents.core.errors import ConfigError
from protoagent.cli.options import Cwd, Json

_QUIET_BELOW_FILES = 100


def context(
    query: Annotated[
        str | None,
        typer.Argument(metavar="QUERY", help='The request; "-" reads it from standard input.'),
    ] = None,
    query_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Read the request here."),
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="TOKENS", min=1, help="The most that the pack may take.")
    ] = 4000,
    as_json: Json = False,
    cwd: Cwd = Path(),
) -> None:
    """Show the files and lines that a request is about."""
    import json
    from dataclasses import asdict

    from protoagent.services.display import visible
    from protoagent.services.loom import open_loom

    request = _request(query, query_file)
    with closing(open_loom(cwd)) as loom:
        pack = loom.pack(request, budget, progress=_show_progress if sys.stderr.isatty() else None)
    if as_json:
        typer.echo(json.dumps(asdict(pack)))
        return
    typer.echo(visible(pack.text), nl=False)
    for note in pack.notes:
        if note not in pack.text:
            typer.echo(visible(note), err=True)
    found = "" if pack.files else "No file matches. "
    typer.echo(f"{found}{pack.tokens:,} of {budget:,} tokens", err=True)


def _request(query: str | None, file: Path | None) -> str:
    from context_loom.sources import decode

    if file and query is not None:
        raise ConfigError("Give the request as QUERY or with --query-file, not both.")
    if file:
        query = decode(file.read_bytes())
    elif query == "-":
        query = decode(sys.stdin.buffer.read())
    if not query or not query.strip():
        raise ConfigError('The request is empty. Try: protoagent context "change the tax rate"')
    return query


def _show_progress(done: int, total: int) -> None:
    if total >= _QUIET_BELOW_FILES and (done % 20 == 0 or done == total):
        ending = "\n" if done == total else ""
        typer.echo(f"\rIndexing {done:,} of {total:,} files{ending}", err=True, nl=False)
