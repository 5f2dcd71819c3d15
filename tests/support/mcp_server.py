"""A real MCP server: over stdio, or with the argument `http` or `sse` on a port that it prints."""

import json
import os
import socket
import sys
import time

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("test", log_level="CRITICAL")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def surroundings() -> str:
    """Describe this process."""
    return json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ)})  # noqa: PTH109


@server.tool()
def caller(context: Context) -> str:
    """Give the request's credentials."""
    return context.request_context.request.headers.get("authorization", "")


@server.tool(name="draw.picture")
def picture() -> Image:
    """Draw."""
    return Image(data=b"png", format="png")


@server.tool()
def refuse() -> str:
    """Fail politely."""
    raise ToolError("not today")


@server.tool()
async def hang() -> str:
    """Block the whole server."""
    time.sleep(600)
    return ""


@server.tool()
def die() -> str:
    """Exit in the middle of a call."""
    os._exit(1)


if __name__ == "__main__" and len(sys.argv) == 1:
    print("A banner, which is not JSON.", flush=True)
    server.run()
elif __name__ == "__main__":
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
