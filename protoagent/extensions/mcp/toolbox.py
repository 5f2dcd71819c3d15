"""MCP servers as a Toolbox: started on first use, and every call put to approval."""

from __future__ import annotations

import asyncio
import hashlib
import importlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import RootModel, model_validator

from agents.core.actions import Artifact, Capability, RunAction
from agents.core.errors import ProtoAgentError, ToolError
from agents.core.model import ToolSpec
from agents.core.run import Run
from agents.core.tools import Tool
from protoagent.extensions.mcp.specs import ServerSpec
from protoagent.extras import missing_extra
from protoagent.settings.config import Config
from protoagent.settings.keys import child_environment, redactor

if TYPE_CHECKING:
    from protoagent.extensions.mcp.connection import Connection

DESCRIPTION_CHARACTERS = 1_000
NAME_CHARACTERS = 64


class Server:
    """One that fails to start stays off. One that dies later is started again by the next call."""

    def __init__(self, spec: ServerSpec, root: Path, config: Config) -> None:
        self.spec = spec
        self.tools: list[Tool[Any]] | None = None
        """None until it has been started."""
        self.problem = ""
        self._root, self._config = root, config
        self._connection: Connection | None = None

    async def start(self) -> None:
        try:
            connection = await self._connect()
            self.tools = [_as_tool(self, listed) for listed in connection.tools]
        except ProtoAgentError as error:
            self.tools, self.problem = [], redactor(self._config)(str(error))

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        try:
            return await (await self._connect()).call(tool, arguments)
        except ProtoAgentError as error:
            raise ToolError(redactor(self._config)(f"{self.spec.name}: {error}")) from error

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connect(self) -> Connection:
        if self._connection is None or self._connection.ended:
            spec = self.spec.prepared(self._root, child_environment(self._config))
            self._connection = (await _connection_type())(spec)
        await self._connection.ready()
        return self._connection


class Servers:
    def __init__(self, servers: Sequence[Server], notice: Callable[[str], None]) -> None:
        self._servers, self._notice = servers, notice

    async def tools(self) -> list[Tool[Any]]:
        await asyncio.gather(*(self._start(s) for s in self._servers if s.tools is None))
        return [tool for server in self._servers for tool in server.tools or ()]

    async def aclose(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers))

    async def _start(self, server: Server) -> None:
        await server.start()
        if server.problem:
            spec = server.spec
            self._notice(f"MCP server {spec.name!r} from {spec.source} is off: {server.problem}")


async def _connection_type() -> type[Connection]:
    if advice := missing_extra("mcp"):
        raise ToolError(advice)
    # In a thread, so that the screen stays live.
    await asyncio.to_thread(importlib.import_module, "mcp")
    from protoagent.extensions.mcp.connection import Connection

    return Connection


def _as_tool(server: Server, listed: ToolSpec) -> Tool[Any]:
    required = listed.parameters.get("required")

    class Given(RootModel[dict[str, Any]], defer_build=True):
        @model_validator(mode="after")
        def complete(self) -> Given:
            names = map(str, required if isinstance(required, list) else ())
            if missing := [name for name in names if name not in self.root]:
                raise ValueError(f"missing {', '.join(missing)}")
            return self

    async def call(arguments: Given, run: Run) -> str:
        return await server.call(listed.name, arguments.root)

    def action(arguments: Given) -> RunAction:
        shown = json.dumps(arguments.root, indent=2, ensure_ascii=False)
        return RunAction(
            capability=Capability.MCP,
            title=f"Call {listed.name} on the MCP server {server.spec.name}",
            artifact=Artifact(media_type="application/json", content=shown),
        )

    return Tool(
        _tool_name(server.spec.name, listed.name),
        Given,
        call,
        (Capability.MCP,),
        action,
        description=listed.description.strip()[:DESCRIPTION_CHARACTERS] or listed.name,
        schema={"type": "object", "properties": {}, **listed.parameters},
    )


def _tool_name(server: str, tool: str) -> str:
    """A name that every provider accepts, and that no two tools share."""
    name = f"{server}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]|^[0-9-]", "_", name)
    if plain == name and len(name) <= NAME_CHARACTERS and "__" not in f"{server}_":
        return name
    mark = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:6]
    return f"{plain[: NAME_CHARACTERS - 7]}_{mark}"
