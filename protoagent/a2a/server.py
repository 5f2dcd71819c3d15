"""Listening for other agents until told to stop."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager

import uvicorn

from agents.core.errors import ConfigError
from agents.core.events import Notice, RunEvent
from agents.deck.roles import registry
from protoagent.a2a.app import DeckApp
from protoagent.services.options import Options
from protoagent.services.session import Session
from protoagent.settings.keys import server_token


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again, before the runs have been closed."""
        yield


@asynccontextmanager
async def serving(session: Session, host: str, port: int, token: str) -> AsyncIterator[str]:
    """Yields the address. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ConfigError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    with listener:
        async with aclosing(DeckApp(session, address, token)) as app:
            config = uvicorn.Config(
                app.asgi, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=3
            )
            server = _Server(config)
            running = asyncio.create_task(server.serve([listener]))
            try:
                yield address
            finally:
                # First, so that callers are told how their tasks ended.
                await app.cancel_tasks()
                server.should_exit = True
                await running


async def serve_deck(options: Options, host: str, port: int, say: Callable[[str], None]) -> None:
    def log(event: RunEvent) -> None:
        if isinstance(event, Notice):
            say(event.text)

    token, source = server_token()
    async with Session(options, log, None) as session:
        await session.models.connect()
        stopped = asyncio.Event()
        for ending in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(ending, stopped.set)
        async with serving(session, host, port, token) as address:
            mode = "read-only" if options.approve == "none" else f"--approve {options.approve}"
            say(f"Serving {session.root} ({mode}) at {address}")
            for name in registry(session.project.extensions.roles):
                say(f"  {address}/{name}")
            say(f"Callers need the bearer token in {source}. Ctrl+C stops.")
            await stopped.wait()
