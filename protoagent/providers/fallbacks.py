"""Move on to the next model that the user listed when one fails, and stay there."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import replace

from agents.core.errors import ContextOverflow, ModelRefused, ProtoAgentError, ProviderError
from agents.core.events import Delta, Notice, Retrying
from agents.core.messages import AssistantMessage
from agents.core.model import ModelInfo, ModelRequest
from agents.core.protocols import Provider

Opener = Callable[[str], Awaitable[Provider]]


async def next_working(
    specs: Iterator[str], open_model: Opener, error: ProviderError
) -> tuple[Provider, Notice]:
    """The first of `specs` that connects, and what to tell the user. Else `error`, added to."""
    reasons = [str(error)]
    for spec in specs:
        try:
            model = await open_model(spec)
        except ProtoAgentError as another:
            reasons.append(f"The fallback {spec} failed too. {another}")
            continue
        place = "on this machine" if model.info.local else "which is remote"
        return model, Notice(text=" ".join([*reasons, f"Falling back to {spec}, {place}."]))
    kind = ModelRefused if isinstance(error, ModelRefused) else ProviderError
    raise kind("\n".join(reasons)) from error


class FallbackProvider:
    """No fallback is contacted before the models ahead of it have failed."""

    def __init__(self, model: Provider, specs: Iterator[str], open_model: Opener) -> None:
        self._model = model
        self._specs = specs
        self._open_model = open_model

    @property
    def info(self) -> ModelInfo:
        return self._model.info

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        while True:
            try:
                async with aclosing(self._model.stream(request)) as stream:
                    async for item in stream:
                        yield item
                return
            except ContextOverflow:
                raise
            except ProviderError as error:
                self._model, notice = await next_working(self._specs, self._open_model, error)
            yield notice
            yield Retrying(reason=f"Asking {self.info.spec}.")
            if request.max_tokens:
                # The cap was chosen for the window of the model that failed.
                request = replace(
                    request, max_tokens=min(request.max_tokens, self.info.window // 4)
                )
