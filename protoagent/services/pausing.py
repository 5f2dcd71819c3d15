"""Work that outlasts one request of a protocol, because it has stopped to ask something."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class PausableJob:
    """One job at a time. It pauses in `wait_for_reply`, and `reply` lets it go on."""

    def __init__(self) -> None:
        self._task: asyncio.Task[object] | None = None
        self._reply: asyncio.Future[str] | None = None
        self._stopped = asyncio.Event()

    @property
    def is_paused(self) -> bool:
        return self._reply is not None and not self._reply.done()

    @property
    def is_over(self) -> bool:
        return self._task is None or self._task.done()

    @property
    def was_cancelled(self) -> bool:
        return self._task is not None and self._task.cancelled()

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        self._stopped.clear()
        self._task = asyncio.create_task(work)
        self._task.add_done_callback(lambda _: self._stopped.set())

    async def wait_for_reply(self) -> str:
        self._reply = asyncio.get_running_loop().create_future()
        self._stopped.set()
        return await self._reply

    def reply(self, text: str) -> None:
        if self._reply and self.is_paused:
            self._stopped.clear()
            self._reply.set_result(text)

    async def wait(self) -> None:
        """Until the job has paused or ended. Raises its error, if it has one."""
        task = self._task
        await self._stopped.wait()
        if task and task.done() and not task.cancelled():
            task.result()

    async def cancel(self) -> None:
        """Returns once the job has ended in good order."""
        if self._task and not self._task.done():
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])
