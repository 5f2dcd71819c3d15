"""Get Context Loom ready for a run's request, showing how far the index has come."""

import asyncio

from agents.core.context import FrameContext
from agents.core.events import Progress
from context_loom import Loom, results


def index_progress(context: FrameContext) -> results.Progress:
    """A callback for another thread, which emits the run's progress events."""
    loop = asyncio.get_running_loop()

    def report(done: int, total: int) -> None:
        loop.call_soon_threadsafe(context.emit, Progress(phase="indexing", done=done, total=total))

    return report


async def ready_loom(loom: Loom, context: FrameContext) -> Loom:
    """The Loom to ask in this run. See `Loom.ready_for`."""
    return await asyncio.to_thread(loom.ready_for, context.state.request, index_progress(context))
