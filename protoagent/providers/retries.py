"""Ask again after a failure that may pass, with a wait that the user sees and can cancel."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from agents.core.errors import ProviderError
from agents.core.events import Delta, Retrying
from agents.core.messages import AssistantMessage
from agents.core.model import ModelInfo, ModelRequest
from agents.core.protocols import Provider
from protoagent.providers.failures import Transient, Unreachable

WAITS = (0.5, 1.0, 2.0, 4.0, 8.0)
LONGEST_WAIT = 120


class RetryingProvider:
    def __init__(self, inner: Provider, waits: Sequence[float] = WAITS) -> None:
        self._inner = inner
        self._waits = waits

    @property
    def info(self) -> ModelInfo:
        return self._inner.info

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        waits = iter(self._waits)
        while True:
            try:
                async with aclosing(self._inner.stream(request)) as stream:
                    async for item in stream:
                        yield item
                return
            except Transient as error:
                seconds = self._wait_after(error, next(waits, None))
                yield Retrying(reason=str(error), seconds=seconds)
            await asyncio.sleep(seconds)

    def _wait_after(self, error: Transient, usual: float | None) -> float:
        # A network may come back by itself. A server on this machine has to be started.
        if isinstance(error, Unreachable) and self.info.local:
            raise error
        if usual is None:
            raise ProviderError(f"{error} Gave up after {len(self._waits) + 1} tries.") from error
        if error.wait is None:
            return usual
        if error.wait > LONGEST_WAIT:
            raise ProviderError(
                f"{error} It asks for a wait of {error.wait:,.0f} s. Try again then, "
                "or choose another model."
            ) from error
        return error.wait
