"""A task's pack, made by a second process while the first is still importing the runtime."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agents.core.errors import ProtoAgentError
from agents.core.settings import Settings
from protoagent.settings.config import load_config
from protoagent.settings.keys import child_environment

if TYPE_CHECKING:
    from context_loom import Pack

BUDGET = Settings().pack_tokens
MOST_UNINDEXED = 100
"""More indexing than this is left to the run, which shows its progress."""


@contextmanager
def head_start(
    root: Path, request: str, fresh_seconds: float = 3
) -> Iterator[Callable[[int], "Pack | None"]]:
    """Yield a function from a budget to the pack. With None, the run makes its own.

    After a wait of `fresh_seconds`, for the user or a model, the files may have changed.
    """
    with ExitStack() as stack:
        process = None
        # The run meets the same fault, and reports it in good order.
        with suppress(ProtoAgentError, OSError):
            process = stack.enter_context(_start(root, request))
            stack.callback(process.kill)
        yield partial(_collect, process, time.monotonic() + fresh_seconds)


def _start(root: Path, request: str) -> subprocess.Popen[bytes]:
    with tempfile.TemporaryFile() as task:
        pickle.dump((root, request), task)
        task.seek(0)
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=task,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=child_environment(load_config(root)),
        )


def _collect(
    process: subprocess.Popen[bytes] | None, stale_at: float, budget: int
) -> "Pack | None":
    if process is None:
        return None
    if budget == BUDGET and (seconds := stale_at - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            output, _ = process.communicate(timeout=seconds)
            return None if process.returncode else pickle.loads(output)
    process.kill()
    return None


def _main() -> None:
    from protoagent.services.loom import open_loom

    def stop_at_much_work(done: int, total: int) -> None:
        if total > MOST_UNINDEXED:
            sys.exit(1)

    # With git at work too, two cores are one too few, and the first process has further to go.
    os.nice(5)
    root, request = pickle.load(sys.stdin.buffer)
    with closing(open_loom(root)) as loom:
        pickle.dump(loom.pack(request, BUDGET, progress=stop_at_much_work), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
