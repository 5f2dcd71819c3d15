"""`--worktree`, for the commands that take it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from protoagent.services.display import visible
from protoagent.services.options import Options


@contextmanager
def working_in(branch: str | None, options: Options) -> Iterator[Options]:
    """The options, moved to the branch's worktree if one is named."""
    if branch is None:
        yield options
        return
    from protoagent.services.worktrees import claim_worktree

    with claim_worktree(options.cwd, branch) as worktree:
        print(visible(worktree.summary), file=sys.stderr)
        yield replace(options, cwd=worktree.root)
