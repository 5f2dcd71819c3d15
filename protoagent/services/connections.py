"""Which model serves which role, and the connections to them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from agents.core.errors import ConfigError
from agents.core.events import Listener, Progress, RunEvent
from agents.core.model import ModelInfo
from agents.core.protocols import Provider
from agents.deck.roles import Role
from protoagent.providers.connect import with_fallbacks
from protoagent.services.options import Options
from protoagent.settings.config import Config


class ModelConnections:
    def __init__(self, options: Options, config: Config, emit: Listener) -> None:
        self.spec = options.model or config.model
        self.by_role = dict(config.models)
        self._config, self._listener = config, emit
        self._watchers: list[Listener] = []
        self._window = options.window or config.window
        # An address holds for the provider that it was given with. Another's key must not go there.
        self._addresses = {_provider(self.spec or "compatible"): options.base_url}
        self._open: dict[str, tuple[Provider, AsyncExitStack]] = {}
        self._lock = asyncio.Lock()

    @property
    def info(self) -> ModelInfo | None:
        """The main model's facts, once it is connected."""
        return self._open[self.spec][0].info if self.spec in self._open else None

    @property
    def base_url(self) -> str | None:
        return self._addresses.get(_provider(self.spec or "compatible"))

    def spec_for(self, role: Role) -> str | None:
        return self.by_role.get(role.card.name) or role.model or self.spec

    def provider_for(self, role: Role) -> Provider:
        return self._open[self.spec_for(role) or ""][0]

    async def connect(self, *roles: Role) -> None:
        """Connect the main model, and those of these roles."""
        if self.spec is None:
            raise ConfigError("No model is chosen. Name one with --model PROVIDER/NAME, or /model.")
        for spec in dict.fromkeys([self.spec, *map(self.spec_for, roles)]):
            await self._connect(spec or self.spec)

    async def connect_within(
        self, seconds: float, roles: Sequence[Role], while_loading: Callable[[], None]
    ) -> float:
        """As `connect`, or raises TimeoutError. Returns the seconds taken, a download's aside.

        `while_loading` is called once, if a model has to be loaded.
        """
        clock, has_loaded = asyncio.get_running_loop().time, False
        started = clock()

        def watch(event: RunEvent) -> None:
            nonlocal started, has_loaded
            phase = event.phase if isinstance(event, Progress) else None
            if phase == "downloading" and not deadline.expired():
                started = clock()
                deadline.reschedule(started + seconds)
            elif phase == "loading" and not has_loaded:
                has_loaded = True
                while_loading()

        async with asyncio.timeout(seconds) as deadline:
            self._watchers.append(watch)
            try:
                await self.connect(*roles)
            finally:
                self._watchers.remove(watch)
        return clock() - started

    async def switch(self, spec: str, role: str | None = None) -> None:
        """Use another model, or else a fallback, from the next run on. On failure, keep the old."""
        if self._stand_in(spec):
            await self._open.pop(spec)[1].aclose()  # Choosing it again gives it another try.
        await self._connect(spec)
        if fallback := self._stand_in(spec):
            if fallback in self._open:
                await self._open.pop(fallback)[1].aclose()
            self._open[fallback], spec = self._open.pop(spec), fallback
        if role is None:
            self.spec = spec
        else:
            self.by_role[role] = spec
        for unused in self._open.keys() - {self.spec, *self.by_role.values()}:
            await self._open.pop(unused)[1].aclose()

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1][1].aclose()

    def _emit(self, event: RunEvent) -> None:
        for listener in (self._listener, *self._watchers):
            listener(event)

    def _stand_in(self, spec: str) -> str | None:
        """The fallback that has taken this model's place, if one has."""
        serving = self._open[spec][0].info.spec if spec in self._open else spec
        return serving if serving != spec and serving in self._config.fallback else None

    async def _connect(self, spec: str) -> None:
        async with self._lock:
            if spec not in self._open:
                address, stack = self._addresses.get(_provider(spec)), AsyncExitStack()
                connection = with_fallbacks(
                    spec, self._config, base_url=address, window=self._window, emit=self._emit
                )
                self._open[spec] = await stack.enter_async_context(connection), stack


def _provider(spec: str) -> str:
    return spec.partition("/")[0].lower()
