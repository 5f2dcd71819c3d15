"""Calling an agent by the A2A protocol. Only the configured host is ever contacted."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

import httpx
from a2a import types
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from a2a.utils.errors import A2AError
from google.protobuf.json_format import Error as ProtobufError
from google.protobuf.json_format import MessageToDict

from agents.core.actions import DIFF
from agents.core.errors import ConfigError, ToolError
from agents.deck.remote import RemoteReply
from protoagent.extensions.web import is_own_host
from protoagent.settings.keys import variable_key
from protoagent.settings.schema import RemoteAgentConfig

MAX_BYTES = 20_000_000
SECONDS_FOR_A_CARD = 3
SECONDS_TO_CANCEL = 3
LONGEST_PURPOSE = 500

_State = types.TaskState
_UNDER_WAY = (_State.TASK_STATE_SUBMITTED, _State.TASK_STATE_WORKING)
_WAITING = (_State.TASK_STATE_INPUT_REQUIRED, _State.TASK_STATE_AUTH_REQUIRED)
_DIFFS = (DIFF, "text/x-patch")
_FAULTS = (A2AError, httpx.HTTPError, httpx.InvalidURL, ConfigError, ProtobufError)
# The SDK lets these through when a reply is JSON of another shape.
_ODD_REPLIES = (ValueError, TypeError, AttributeError)


async def describe_agent(name: str, entry: RemoteAgentConfig) -> str:
    async with _reaching(name, entry, SECONDS_FOR_A_CARD) as (_, card):
        skills = (skill.description for skill in card.skills)
        words = " ".join(dict.fromkeys([card.description, *skills]))
        return " ".join(words.split())[:LONGEST_PURPOSE]


async def send_task(name: str, entry: RemoteAgentConfig, text: str) -> RemoteReply:
    async with _reaching(name, entry, entry.seconds) as (http, card):
        # Asking for the state again and again works with every agent, and yields an id to cancel.
        config = ClientConfig(
            streaming=False,
            polling=True,
            httpx_client=http,
            supported_protocol_bindings=["JSONRPC", "HTTP+JSON"],
        )
        client = ClientFactory(config).create(card)
        message = types.Message(
            role=types.Role.ROLE_USER, message_id=str(uuid4()), parts=[types.Part(text=text)]
        )
        sending = client.send_message(types.SendMessageRequest(message=message))
        (answer,) = [each async for each in sending]
        if answer.HasField("message"):
            return _reply(answer.message.parts)
        return _outcome(await _follow(client, answer.task))


async def _follow(client: Client, task: types.Task) -> types.Task:
    """Until it ends or asks something. A task that we leave unfinished is cancelled."""
    pause = 0.05
    try:
        while task.status.state in _UNDER_WAY:
            await asyncio.sleep(pause := min(pause * 1.3, 1))
            task = await client.get_task(types.GetTaskRequest(id=task.id, history_length=0))
        return task
    finally:
        if task.status.state in (*_UNDER_WAY, *_WAITING):
            with suppress(TimeoutError, *_FAULTS, *_ODD_REPLIES):
                cancelling = client.cancel_task(types.CancelTaskRequest(id=task.id))
                await asyncio.wait_for(cancelling, SECONDS_TO_CANCEL)


def _outcome(task: types.Task) -> RemoteReply:
    parts = [part for artifact in task.artifacts for part in artifact.parts]
    reply, state = _reply([*parts, *task.status.message.parts]), task.status.state
    if state == _State.TASK_STATE_COMPLETED:
        return reply
    if state == _State.TASK_STATE_INPUT_REQUIRED:
        ending = "It stopped to ask, and was cancelled. A new task must hold all that it needs."
        return RemoteReply(text=f"{reply.text}\n\n{ending}", diff=reply.diff)
    word = _State.Name(state).removeprefix("TASK_STATE_").lower().replace("_", " ")
    return RemoteReply(
        text=f"Its task ended as {word}.\n{reply.text}", diff=reply.diff, failed=True
    )


def _reply(parts: Iterable[types.Part]) -> RemoteReply:
    texts: list[str] = []
    diffs: list[str] = []
    for part in parts:
        kind = part.media_type.partition(";")[0].strip().lower()
        if part.HasField("data"):
            texts.append(json.dumps(MessageToDict(part.data), ensure_ascii=False))
        elif part.HasField("text") or (part.HasField("raw") and kind.startswith("text/")):
            text = part.text or part.raw.decode("utf-8", "replace")
            (diffs if kind in _DIFFS else texts).append(text)
        else:
            texts.append(f"[A file that was not read: {part.url or part.filename or kind}]")
    diff = "".join(each.removesuffix("\n") + "\n" for each in diffs if each.strip())
    return RemoteReply(text="\n".join(texts).strip() or "It sent no text.", diff=diff)


@asynccontextmanager
async def _reaching(
    name: str, entry: RemoteAgentConfig, seconds: float
) -> AsyncIterator[tuple[httpx.AsyncClient, types.AgentCard]]:
    who = f"The agent {name}"
    try:
        url = httpx.URL(entry.url.removesuffix(AGENT_CARD_WELL_KNOWN_PATH))
        who += f" at {url.netloc.decode()}"
        async with _http(url, entry) as http, asyncio.timeout(seconds):
            card = await A2ACardResolver(http, str(url)).get_agent_card()
            for interface in card.supported_interfaces:
                # A card may name any host. Often it is one that only its own machine knows.
                interface.url = str(url.copy_with(raw_path=url.join(interface.url).raw_path))
            yield http, card
    except TimeoutError:
        raise ToolError(f"{who} did not answer within {seconds:g} seconds.") from None
    except (*_FAULTS, *_ODD_REPLIES) as error:
        cause = error.__cause__ or error
        if isinstance(cause, httpx.HTTPStatusError):
            status = cause.response
            advice = f" Check agents.{name}.key_env." * (status.status_code in (401, 403))
            raise ToolError(
                f"{who} answered {status.status_code} {status.reason_phrase}.{advice}"
            ) from None
        verb = "cannot be reached" if isinstance(cause, httpx.TransportError) else "cannot be used"
        raise ToolError(f"{who} {verb}: {str(cause)[:300] or type(cause).__name__}") from None


def _http(url: httpx.URL, entry: RemoteAgentConfig) -> httpx.AsyncClient:
    headers = {"accept-encoding": "identity"}
    if entry.key_env:
        headers["authorization"] = f"Bearer {variable_key(entry.key_env)}"
    return httpx.AsyncClient(
        headers=headers,
        timeout=None,
        trust_env=not is_own_host(url.host),
        event_hooks={"response": [_limit_size]},
    )


async def _limit_size(response: httpx.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise ValueError("it sent a compressed reply, whose size cannot be limited.")
    assert isinstance(response.stream, httpx.AsyncByteStream)
    response.stream = _LimitedStream(response.stream)


class _LimitedStream(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_BYTES:
                raise ValueError(f"its reply is over {MAX_BYTES // 10**6} MB.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
