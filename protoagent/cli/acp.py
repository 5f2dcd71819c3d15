"""`protoagent acp`: the command that an editor starts."""

import sys
from functools import partial

from agents.core.errors import ConfigError
from protoagent.cli.options import with_session_options
from protoagent.cli.worktree import working_in
from protoagent.extras import missing_extra
from protoagent.services.options import Options


@with_session_options()
def acp(chosen: Options, worktree: str | None) -> None:
    """Serve an editor, by the Agent Client Protocol on standard input and output."""
    if advice := missing_extra("acp"):
        raise ConfigError(advice)
    if not sys.stdin or sys.stdin.isatty():
        raise ConfigError("`protoagent acp` is for an editor to start. See docs/editors.md.")
    import asyncio

    from protoagent.acp.stdio import serve_editor

    asyncio.run(serve_editor(chosen, partial(working_in, worktree)))
