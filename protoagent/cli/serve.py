"""`protoagent serve`: the deck, for other agents."""

from dataclasses import replace
from typing import Annotated

import typer

from agents.core.errors import ConfigError
from protoagent.cli.options import with_session_options
from protoagent.cli.worktree import working_in
from protoagent.extras import missing_extra
from protoagent.services.options import Options


@with_session_options("latest", "session", "plan")
def serve(
    chosen: Options,
    worktree: str | None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes a free one.")] = 8642,
) -> None:
    """Publish the roles as A2A agents. Without --approve, nothing is written."""
    if advice := missing_extra("a2a"):
        raise ConfigError(advice)
    if not host.strip():
        raise ConfigError("--host needs an address, such as 127.0.0.1.")
    import asyncio

    from protoagent.a2a.server import serve_deck
    from protoagent.cli.styles import say

    # The configured mode is for the user's own requests.
    with working_in(worktree, replace(chosen, approve=chosen.approve or "none")) as chosen:
        asyncio.run(serve_deck(chosen, host, port, say))
