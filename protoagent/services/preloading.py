"""Code that a local model's first reply needs, which can load while the model itself does."""

import asyncio
from collections.abc import Awaitable
from importlib import import_module

# Each is also imported where it is used.
MODULES = (
    "httpcore",
    "agents.deck.pipeline.driver",
    "filelock",
    "protoagent.providers.recovery.replies",
    "protoagent.providers.recovery.display",
)


def preload() -> Awaitable[object]:
    """Starts at once. Await it before the run: two threads that import one package can clash."""
    loop = asyncio.get_running_loop()
    return loop.run_in_executor(None, lambda: list(map(import_module, MODULES)))
