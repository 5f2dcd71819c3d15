"""From PROVIDER/NAME to a Provider that is ready for its first request."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from agents.core.errors import ProviderError
from agents.core.events import Listener, Notice, Progress
from agents.core.protocols import Provider
from protoagent.providers import listing, ollama_models, published
from protoagent.providers.adapter import Adapter
from protoagent.providers.client import Client
from protoagent.providers.discovery import list_models
from protoagent.providers.endpoints import Endpoint, find_endpoints, split_spec
from protoagent.providers.facts import ModelFacts
from protoagent.providers.failures import Loading
from protoagent.providers.fallbacks import FallbackProvider, next_working
from protoagent.providers.presets import EMBEDDED
from protoagent.providers.probed import probed_profile
from protoagent.providers.recovery.provider import RecoveringProvider
from protoagent.providers.retries import RetryingProvider
from protoagent.settings.config import Config

if TYPE_CHECKING:
    from protoagent.providers.embedded.engine import Engine

_LOADING_POLL_SECONDS = 0.5

T = TypeVar("T")


@asynccontextmanager
async def connect(
    spec: str,
    config: Config,
    *,
    base_url: str | None = None,
    window: int | None = None,
    emit: Listener,
) -> AsyncIterator[Provider]:
    """The one model. Leaving the block closes its connections and stops an embedded server."""
    provider, name = split_spec(spec)
    if settings := config.providers.get(provider):
        window = window or settings.window
    async with AsyncExitStack() as stack:
        engine = None
        if provider == EMBEDDED and not base_url:
            engine = await _start_embedded(name, window, emit, stack)
            client, window = engine.client, engine.window
        else:
            served = "llamacpp" if provider == EMBEDDED else provider
            endpoints = find_endpoints(served, config, base_url)
            located = await _once_loaded(lambda: _locate(endpoints), name, emit)
            client = await stack.enter_async_context(aclosing(Client(located)))
        facts = await _once_loaded(lambda: _describe(client, name, window, emit), name, emit)
        facts = replace(facts, probed_profile=probed_profile(f"{provider}/{name}"))
        if facts.warning:
            emit(Notice(text=facts.warning))
        elif not facts.window:
            assumed = f"Assuming a window of {client.endpoint.preset.window:,} tokens for {name}"
            emit(Notice(text=f"{assumed}, as no source gives it. Pass --window to set it."))
        adapter: Adapter
        if engine:
            from protoagent.providers.embedded.adapter import EmbeddedChat

            adapter = EmbeddedChat(engine, facts)
        else:
            adapter = (await asyncio.to_thread(adapter_type, client.endpoint.api))(client, facts)
        stack.push_async_callback(adapter.aclose)
        yield RecoveringProvider(RetryingProvider(adapter), tools_as_text=facts.tools_as_text)


@asynccontextmanager
async def with_fallbacks(
    spec: str,
    config: Config,
    *,
    base_url: str | None = None,
    window: int | None = None,
    emit: Listener,
) -> AsyncIterator[Provider]:
    """As `connect`, but the models in `config.fallback` take over if this one fails."""
    specs = (other for other in config.fallback if other != spec)
    async with AsyncExitStack() as stack:

        async def open_model(other: str) -> Provider:
            address = base_url if split_spec(other)[0] == split_spec(spec)[0] else None
            connection = connect(other, config, base_url=address, emit=emit)
            return await stack.enter_async_context(connection)

        first = connect(spec, config, base_url=base_url, window=window, emit=emit)
        try:
            model = await stack.enter_async_context(first)
        except ProviderError as error:
            model, notice = await next_working(specs, open_model, error)
            emit(notice)
        yield FallbackProvider(model, specs, open_model)


def download_reporter(emit: Listener) -> Callable[[str, int, int], None]:
    def report(label: str, done: int, total: int) -> None:
        emit(Progress(phase="downloading", detail=label, done=done, total=total or None))

    return report


async def _start_embedded(
    name: str, window: int | None, emit: Listener, stack: AsyncExitStack
) -> "Engine":
    from protoagent.providers.embedded import resolve
    from protoagent.providers.embedded.engine import Engine

    path = await resolve(name, download_reporter(emit))
    emit(Progress(phase="loading", detail=name))
    engine = await stack.enter_async_context(aclosing(Engine(path, window)))
    await engine.start(emit)
    return engine


async def _locate(endpoints: list[Endpoint]) -> Endpoint:
    # A usual port may belong to another program, which must not be sent the user's code.
    return endpoints[0] if len(endpoints) == 1 else (await list_models(endpoints))[0]


async def _describe(client: Client, name: str, window: int | None, emit: Listener) -> ModelFacts:
    if client.endpoint.api == "ollama":
        return await ollama_models.describe(client, name, window, download_reporter(emit))
    # The data loads while the server is being asked.
    known = asyncio.to_thread(published.look_up, client.endpoint, name)
    listed, published_facts = await asyncio.gather(
        listing.describe(client, name, window, emit), known
    )
    return listed.completed_by(published_facts)


async def _once_loaded(attempt: Callable[[], Awaitable[T]], name: str, emit: Listener) -> T:
    while True:
        try:
            return await attempt()
        except Loading:
            emit(Progress(phase="loading", detail=name))
            await asyncio.sleep(_LOADING_POLL_SECONDS)


def adapter_type(api: str) -> type[Adapter]:
    """Imports only the protocol in use. OpenAI's SDK takes so long that it would freeze the TUI."""
    if api == "responses":
        from protoagent.providers.responses import OpenAIResponses

        return OpenAIResponses
    if api == "messages":
        from protoagent.providers.anthropic import AnthropicMessages

        return AnthropicMessages
    if api == "ollama":
        from protoagent.providers.ollama import OllamaChat

        return OllamaChat
    from protoagent.providers.chat import ChatCompletions

    return ChatCompletions
