"""Serving one editor until it hangs up."""

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import cast

from acp import Agent, run_agent, stdio_streams
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES

from protoagent.acp.agent import EditorAgent, Placement
from protoagent.services.options import Options


async def serve_editor(options: Options, place: Placement) -> None:
    agent, connection_loop = EditorAgent(options, place), asyncio.new_event_loop()
    # It runs until the process ends, so that what is sent after the editor has gone simply fails.
    threading.Thread(target=connection_loop.run_forever, daemon=True).start()
    talk = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_talk(agent), connection_loop))
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, talk.cancel)
    try:
        with suppress(asyncio.CancelledError, ConnectionError):
            await talk
    finally:
        await agent.close_all()


async def _talk(agent: EditorAgent) -> None:
    reader, writer = await stdio_streams(DEFAULT_STDIO_BUFFER_LIMIT_BYTES)
    # The streams have their own descriptors. No stray print, and no child, can now reach them.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    await run_agent(cast(Agent, agent), writer, reader, observers=[agent.on_message])
