"""One live connection to a server. This module loads the SDK, which takes over a second."""

import asyncio
import json
import logging
import math
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from agents.core.errors import ToolError
from agents.core.model import ToolSpec
from protoagent.extensions.mcp.specs import ServerSpec

START_SECONDS = 30
CALL_SECONDS = 120
MAX_TOOLS = 2_000
LOG_BYTES = 600

# Without a handler, the SDK's tracebacks would be printed over the terminal's screen.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Connection:
    """Held by a task of its own, so that a failure in the SDK's task groups cancels no run."""

    def __init__(self, spec: ServerSpec) -> None:
        self.tools: list[ToolSpec] = []
        self._spec = spec
        self._client: Client | None = None
        self._settled = asyncio.Event()
        seconds = spec.seconds or START_SECONDS
        self._failure = f"it did not answer within {seconds:g} s"
        # Unlike cancelling the task, a scope lets the SDK finish ending the server's processes.
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + seconds)
        self._task = asyncio.create_task(self._hold())

    @property
    def ended(self) -> bool:
        return self._task.done()

    async def ready(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise ToolError(self._failure)
        return self._client

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        client, seconds = await self.ready(), self._spec.seconds or CALL_SECONDS
        try:
            with anyio.fail_after(seconds):
                result = await client.call_tool(tool, arguments)
        except Exception as error:
            lost = isinstance(error, ConnectionClosedError | SessionNotFoundError)
            if isinstance(error, MCPError) and not lost:
                raise ToolError(str(error)) from error
            await self.close()
            cause = f"no answer in {seconds:g} s" if type(error) is TimeoutError else _cause(error)
            raise ToolError(
                f"the call failed ({cause}), and may or may not have taken effect. "
                "The next call connects afresh."
            ) from error
        if result.is_error:
            raise ToolError(_text(result))
        return _text(result)

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    async def _hold(self) -> None:
        with tempfile.TemporaryFile("w+") as log:
            try:
                with self._scope:
                    async with _client(self._spec, log) as client:
                        self.tools = await _list_tools(client)
                        self._client, self._scope.deadline = client, math.inf
                        self._failure = "the connection was lost"
                        self._settled.set()
                        await anyio.sleep_forever()
            except Exception as error:
                self._failure = _cause(error)
            finally:
                self._client = None
                self._failure += _last_words(log)
                self._settled.set()


@asynccontextmanager
async def _client(spec: ServerSpec, log: TextIO) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if spec.argv:
            command, *args = spec.argv
            process = StdioServerParameters(
                command=command, args=args, env=dict(spec.env), cwd=spec.cwd
            )
            transport = stdio_client(process, log)
        elif spec.sse:
            transport = sse_client(spec.url, dict(spec.headers))
        else:
            http = httpx2.AsyncClient(headers=dict(spec.headers), timeout=None)
            transport = streamable_http_client(
                spec.url,
                http_client=await stack.enter_async_context(http),
                keep_open_on_network_error=True,
            )
        yield await stack.enter_async_context(Client(transport, validate_tool_results=False))


async def _list_tools(client: Client) -> list[ToolSpec]:
    if client.server_capabilities.tools is None:
        return []
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) <= MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    if len(tools) > MAX_TOOLS:
        raise ToolError(f"it lists more than {MAX_TOOLS:,} tools")
    return [ToolSpec(t.name, t.description or t.title or "", t.input_schema) for t in tools]


def _text(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, result.content)) or "(no output)"


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{block.type}, not shown]"


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    return str(error) or type(error).__name__


def _last_words(log: TextIO) -> str:
    size = os.fstat(log.fileno()).st_size
    log.buffer.seek(max(0, size - LOG_BYTES))
    words = " ".join(log.buffer.read(LOG_BYTES).decode(errors="replace").split())
    return f" (its error output ends: {words})" if words else ""
