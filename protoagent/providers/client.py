"""HTTP to one endpoint: JSON in and out, with every failure turned into a ProviderError."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import Any

import httpx
from httpx_sse import EventSource

from agents.core.errors import ConfigError, ProviderError
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.failures import (
    Loading,
    Unreachable,
    broken_off,
    failure,
    unintelligible,
    unreachable,
)

_CONNECT_SECONDS = 3.0
_HOSTED_CONNECT_SECONDS = 10.0
_HOSTED_SILENCE_SECONDS = 600.0
_ANTHROPIC_VERSION = "2023-06-01"
_EVENT_STREAM = {"content-type": "text/event-stream; charset=utf-8-sig"}
_WRONG_SHAPE = (AttributeError, LookupError, RecursionError, TypeError, ValueError)

Json = dict[str, Any]


def transport_options(endpoint: Endpoint) -> Json:
    """The arguments for any client of the httpx family."""
    # On a CPU a long prompt can take an hour to read, so only a vendor's silence is a failure.
    silence = _HOSTED_SILENCE_SECONDS if endpoint.preset.hosted else None
    return {
        "timeout": (_connect_seconds(endpoint), silence, silence, None),
        # A proxy cannot reach this machine's loopback, and should not see what is meant for it.
        "trust_env": not endpoint.loopback,
        # Plain HTTP has nothing to verify, and loading the certificates is slow.
        "verify": endpoint.url.startswith("https:"),
        "follow_redirects": False,
    }


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        if endpoint.lacks_key:
            raise ConfigError(f"{endpoint.provider} needs a key. {endpoint.key_advice}")
        self.endpoint = endpoint
        try:
            self._http = httpx.AsyncClient(
                headers=_headers(endpoint), **transport_options(endpoint)
            )
        except (ValueError, OSError, httpx.InvalidURL) as error:
            raise ConfigError(
                f"Cannot set up a connection to {endpoint.address}. Check HTTP_PROXY, "
                "HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE."
            ) from error

    async def aclose(self) -> None:
        await self._http.aclose()

    async def fetch(self, url: str, body: Json | None = None, *, seconds: float = 0.5) -> Json:
        """One JSON object, given `seconds` more than it may take to connect."""
        deadline = asyncio.timeout(_connect_seconds(self.endpoint) + seconds)
        with self.translating():
            async with deadline, self._open(url, body) as response:
                return dict(json.loads(await response.aread()))

    async def peek(self, url: str, body: Json | None = None) -> Json:
        """The same for a route that a server may lack: then it is empty."""
        try:
            return await self.fetch(url, body)
        except (Unreachable, Loading):
            raise
        except ProviderError:
            return {}

    async def events(self, url: str, body: Json) -> AsyncGenerator[Json, None]:
        """Each server-sent event, or the one document of a server that does not stream."""
        with self.translating():
            async with self._open(url, body) as response:
                stream = httpx.Response(200, headers=_EVENT_STREAM, content=_as_events(response))
                async with aclosing(EventSource(stream).aiter_sse()) as events:
                    async for event in events:
                        if event.data.strip() == "[DONE]":
                            yield {"done": True}
                            return
                        if event.data and event.event != "ping":
                            yield json.loads(event.data)

    async def lines(self, url: str, body: Json) -> AsyncGenerator[Json, None]:
        with self.translating():
            async with self._open(url, body) as response:
                # httpx's own lines also end at U+0085 and U+2028, which JSON strings may hold.
                rest = b""
                async for chunk in response.aiter_bytes():
                    *whole, rest = (rest + chunk).split(b"\n")
                    for line in filter(bytes.strip, whole):
                        yield json.loads(line)
                if rest.rstrip().endswith(b"}"):
                    yield json.loads(rest)

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Report a failed connection, or JSON of the wrong shape, in words that name the server."""
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise unreachable(self.endpoint, error) from error
        except (httpx.RequestError, TimeoutError) as error:
            raise broken_off(self.endpoint) from error
        except (*_WRONG_SHAPE, httpx.InvalidURL) as error:
            raise unintelligible(self.endpoint) from error

    @asynccontextmanager
    async def _open(self, url: str, body: Json | None) -> AsyncIterator[httpx.Response]:
        # Escaped to ASCII, since a call's arguments may hold lone surrogates.
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        async with self._http.stream(method, url, content=content) as response:
            if not response.is_success:
                await response.aread()
                raise failure(self.endpoint, response.text, response.status_code, response.headers)
            yield response


async def _as_events(response: httpx.Response) -> AsyncIterator[bytes]:
    """The body as an event stream. Simple servers mislabel it, so its start tells what it is."""
    chunks, start = response.aiter_bytes(), b""
    async for start in chunks:
        if start.strip():
            break
    if start.lstrip().startswith((b"{", b"[", b"<")):
        document = start + b"".join([chunk async for chunk in chunks])
        start = b"data: " + b"".join(document.splitlines()) + b"\n"
    yield start
    async for chunk in chunks:
        yield chunk
    yield b"\n"  # Some leave out the blank line after their last event.


def _connect_seconds(endpoint: Endpoint) -> float:
    return _HOSTED_CONNECT_SECONDS if endpoint.preset.hosted else _CONNECT_SECONDS


def _headers(endpoint: Endpoint) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if endpoint.api == "messages":
        headers["anthropic-version"] = _ANTHROPIC_VERSION
        return headers | ({"x-api-key": endpoint.key} if endpoint.key else {})
    return headers | ({"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {})
