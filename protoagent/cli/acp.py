"""`protoagent acp`: the command that an editor starts."""

import os
import stat
import sys
from functools import partial
from typing import TextIO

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
    if not all(map(_is_pipe, (sys.stdin, sys.stdout))):
        raise ConfigError(
            "`protoagent acp` is for an editor to start, on pipes. See docs/editors.md."
        )
    import asyncio

    from protoagent.acp.stdio import serve_editor

    asyncio.run(serve_editor(chosen, partial(working_in, worktree)))


def _is_pipe(stream: TextIO | None) -> bool:
    """Node and Neovim give their children sockets."""
    mode = os.fstat(stream.fileno()).st_mode if stream else 0
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
