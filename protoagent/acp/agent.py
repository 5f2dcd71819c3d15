"""The protocol's methods. They are called in the connection's thread, and work in the main one."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractContextManager, AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, Client, RequestError, schema
from acp.connection import StreamDirection, StreamEvent

from agents.core.errors import ConfigError, ProtoAgentError
from context_loom.errors import LoomError
from protoagent import __version__
from protoagent.acp.client import EditorClient
from protoagent.acp.conversation import EditorConversation
from protoagent.extensions.mcp.specs import ServerSpec
from protoagent.services.conversations import list_conversations
from protoagent.services.display import visible
from protoagent.services.history import find_conversation
from protoagent.services.options import Options

T = TypeVar("T")
Method = Callable[..., Coroutine[Any, Any, T]]
Placement = Callable[[Options], AbstractContextManager[Options]]
"""Moves a conversation to where it is to work, such as a worktree."""

INVALID_PARAMS, INTERNAL_ERROR, NOT_FOUND = -32602, -32603, -32002


def _in_main_thread(method: Method[T]) -> Method[T]:
    @wraps(method)
    async def call(self: "EditorAgent", **given: Any) -> T:
        work = asyncio.run_coroutine_threadsafe(method(self, **given), self.main_loop)
        try:
            return await asyncio.wrap_future(work)
        except (ProtoAgentError, LoomError, OSError) as error:
            code = INVALID_PARAMS if isinstance(error, ConfigError) else INTERNAL_ERROR
            raise RequestError(code, visible(str(error))) from None

    return call


class EditorAgent:
    def __init__(self, options: Options, place: Placement) -> None:
        self.main_loop = asyncio.get_running_loop()
        self._options, self._place = options, place
        self._files = schema.FileSystemCapabilities()
        self._open: dict[str, tuple[EditorConversation, AsyncExitStack]] = {}

    def on_connect(self, connection: Client) -> None:
        self._connection, self._connection_loop = connection, asyncio.get_running_loop()

    def on_message(self, event: StreamEvent) -> None:
        """An editor drops the updates of a conversation until it has been sent the id."""
        result = event.message.get("result") if event.direction is StreamDirection.OUTGOING else {}
        if opened := self._open.get((result or {}).get("sessionId", "")):
            self.main_loop.call_soon_threadsafe(opened[0].announce)

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        self._files = (client_capabilities and client_capabilities.fs) or self._files
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_info=schema.Implementation(
                name="protoagent", title="ProtoAgent", version=__version__
            ),
            auth_methods=[],
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
                session_capabilities=schema.SessionCapabilities(
                    list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
                ),
            ),
        )

    @_in_main_thread
    async def new_session(
        self, cwd: str, mcp_servers: Sequence[object] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        # Only the first conversation goes on with the one that the command line names.
        options, self._options = (
            self._options,
            replace(self._options, latest=False, session_id=None),
        )
        opened = await self._start(options, cwd, mcp_servers)
        return schema.NewSessionResponse(
            session_id=opened.id, modes=opened.settings.modes, config_options=opened.settings.menus
        )

    @_in_main_thread
    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[object] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        try:
            find_conversation(self._options.cwd / cwd, session_id)
        except ConfigError as error:
            # Nothing is stored before the first request. This code has editors start afresh.
            if session_id not in self._open:
                raise RequestError(NOT_FOUND, visible(str(error))) from None
            opened = self._find(session_id)
        else:
            await self._close(session_id)
            options = replace(self._options, session_id=session_id)
            opened = await self._start(options, cwd, mcp_servers)
            opened.replay()
        opened.announce()
        settings = opened.settings
        return schema.LoadSessionResponse(modes=settings.modes, config_options=settings.menus)

    @_in_main_thread
    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        found = list_conversations(self._options.cwd / (cwd or ""), everywhere=cwd is None)
        sessions = [
            schema.SessionInfo(
                session_id=each.id,
                cwd=cwd or each.project,
                title=visible(each.title),
                updated_at=datetime.fromtimestamp(each.updated / 1000, UTC).isoformat(),
            )
            for each in found
        ]
        return schema.ListSessionsResponse(sessions=sessions)

    @_in_main_thread
    async def prompt(
        self, session_id: str, prompt: Sequence[object], **_: Any
    ) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._find(session_id).prompt(prompt))

    @_in_main_thread
    async def cancel(self, session_id: str, **_: Any) -> None:
        if session_id in self._open:
            await self._find(session_id).cancel()

    @_in_main_thread
    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._find(session_id).choose("mode", mode_id)

    @_in_main_thread
    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        conversation = self._find(session_id)
        await conversation.choose(config_id, str(value))
        return schema.SetSessionConfigOptionResponse(config_options=conversation.settings.menus)

    @_in_main_thread
    async def close_session(self, session_id: str, **_: Any) -> None:
        await self._close(session_id)

    async def close_all(self) -> None:
        await asyncio.gather(*map(self._close, list(self._open)))

    async def _close(self, session_id: str) -> None:
        if opened := self._open.pop(session_id, None):
            await opened[1].aclose()

    def _find(self, session_id: str) -> EditorConversation:
        if session_id not in self._open:
            raise ConfigError(f"No conversation {session_id[:40]} is open. Start or load one.")
        return self._open[session_id][0]

    async def _start(
        self, options: Options, cwd: str, servers: Sequence[object] | None
    ) -> EditorConversation:
        if not (root := options.cwd / cwd).is_dir():
            raise ConfigError(f"{root} is not a folder.")
        specs = tuple(filter(None, map(_server_spec, servers or ())))
        client = EditorClient(self._connection, self._connection_loop, self._files)
        async with AsyncExitStack() as stack:
            options = replace(options, cwd=root.resolve(), mcp_servers=specs)
            options = stack.enter_context(self._place(options))
            opened = await stack.enter_async_context(EditorConversation(options, client))
            await opened.settings.find_models()
            self._open[opened.id] = opened, stack.pop_all()
        return opened


def _server_spec(server: object) -> ServerSpec | None:
    source = Path("the editor's settings")
    match server:
        case schema.McpServerStdio():
            variables = {each.name: each.value for each in server.env}
            return ServerSpec(server.name, source, (server.command, *server.args), variables)
        case schema.HttpMcpServer() | schema.SseMcpServer():
            headers, sse = {each.name: each.value for each in server.headers}, server.type == "sse"
            return ServerSpec(server.name, source, url=server.url, sse=sse, headers=headers)
    return None
