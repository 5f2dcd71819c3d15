"""The web application: a card and an endpoint for each role, behind one token."""

import asyncio
import secrets

from a2a import types
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agents.core.actions import DIFF
from agents.deck.roles import Role, registry
from protoagent import __version__
from protoagent.a2a.executor import RoleExecutor
from protoagent.services.session import Session

MAX_BYTES = 20_000_000


class DeckApp:
    """Each role is at /NAME, and the lead's card is also at the root."""

    def __init__(self, session: Session, address: str, token: str) -> None:
        project, routes = session.project, []
        # A caller is never offered a check: the answer would be kept as the user's own.
        project.checks = project.checks or []
        self._roles: list[tuple[RoleExecutor, DefaultRequestHandler]] = []
        for name, role in registry(project.extensions.roles).items():
            card, executor = _card(role, f"{address}/{name}"), RoleExecutor(session, role)
            handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
            self._roles.append((executor, handler))
            routes += create_jsonrpc_routes(handler, f"/{name}")
            for prefix in [f"/{name}", *[""] * (role == session.tasks.roles[0])]:
                path = prefix + AGENT_CARD_WELL_KNOWN_PATH
                routes += create_agent_card_routes(card, card_url=path)
        self.asgi = _guarded(Starlette(routes=routes), token)

    async def cancel_tasks(self) -> None:
        await asyncio.gather(*(executor.cancel_all() for executor, _ in self._roles))

    async def aclose(self) -> None:
        await self.cancel_tasks()
        await asyncio.gather(*(handler.aclose() for _, handler in self._roles))


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    """Anyone may read a card, which says nothing of the project."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        known = scheme.lower() == "bearer" and secrets.compare_digest(
            given.encode(), token.encode()
        )
        size, answer = request.headers.get("content-length", ""), app
        if not (known or scope["path"].endswith(AGENT_CARD_WELL_KNOWN_PATH)):
            advice = "Send the server's token as `Authorization: Bearer TOKEN`."
            answer = PlainTextResponse(advice, 401, {"www-authenticate": "Bearer"})
        elif request.method == "POST" and not (size.isdecimal() and int(size) <= MAX_BYTES):
            advice = f"Send a Content-Length of at most {MAX_BYTES // 10**6} MB."
            answer = PlainTextResponse(advice, 413 if size else 411)
        await answer(scope, receive, send)

    return guard


def _card(role: Role, url: str) -> types.AgentCard:
    name, purpose = role.card.name, role.card.purpose
    bearer = types.HTTPAuthSecurityScheme(scheme="Bearer")
    return types.AgentCard(
        name=f"ProtoAgent {name}",
        description=purpose,
        version=__version__,
        supported_interfaces=[
            types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=types.AgentCapabilities(streaming=True),
        security_schemes={"token": types.SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[types.SecurityRequirement(schemes={"token": types.StringList()})],
        default_input_modes=["text/plain", "application/json", "image/png", "image/jpeg"],
        default_output_modes=["text/plain", DIFF, "application/json"],
        skills=[
            types.AgentSkill(
                id=name,
                name=name,
                description=purpose,
                tags=["code", *sorted(role.card.capabilities)],
            )
        ],
    )
