"""OpenAI's Responses API, through its SDK. Nothing is stored on the server."""

import json
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress

import httpx2
import openai

from agents.core.events import Delta
from agents.core.messages import Block, Message, TextBlock, ThinkingBlock, ToolCall
from agents.core.model import ModelRequest
from protoagent.providers.adapter import Adapter
from protoagent.providers.client import Client, Json, transport_options
from protoagent.providers.facts import Facts
from protoagent.providers.failures import broken_off, failure, unreachable
from protoagent.providers.reply import Reply, usage_of

_FEWEST_OUTPUT_TOKENS = 16
_SEALED_FIELDS = ("type", "id", "summary", "encrypted_content")


class Responses(Adapter):
    api = "openai-responses"
    optional = ("temperature", "reasoning", "include", "max_output_tokens")

    def __init__(self, client: Client, facts: Facts) -> None:
        super().__init__(client, facts)
        endpoint = client.endpoint
        self._sdk = openai.AsyncOpenAI(
            base_url=endpoint.url,
            # Given no key, the SDK would send OPENAI_API_KEY to whichever server this is.
            api_key=endpoint.key or "none",
            max_retries=0,
            http_client=httpx2.AsyncClient(**transport_options(endpoint)),
        )

    async def aclose(self) -> None:
        await self._sdk.close()

    def body(self, request: ModelRequest) -> Json:
        tools = [{"type": "function", "strict": False, **vars(tool)} for tool in request.tools]
        schema = {"type": "json_schema", "name": "reply", "strict": False, "schema": request.schema}
        cap = request.max_tokens and max(request.max_tokens, _FEWEST_OUTPUT_TOKENS)
        return {
            "model": self.info.name,
            "instructions": request.system or None,
            "input": [item for message in request.messages for item in _items(message)],
            "tools": tools or None,
            "text": {"format": schema} if request.schema else None,
            "max_output_tokens": cap,
            "temperature": request.temperature,
            "stream": True,
            "store": False,
            "reasoning": {"summary": "auto"},
            "include": ["reasoning.encrypted_content"],
        }

    async def send(self, body: Json) -> AsyncGenerator[Json, None]:
        endpoint = self.client.endpoint
        try:
            # The typed route, `responses.create`, takes over half a second more to import.
            stream = await self._sdk.post(
                "/responses",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[Json],
            )
            async with stream:
                if re.search("json|html", stream.response.headers.get("content-type", "")):
                    whole = json.loads(await stream.response.aread())
                    yield {"type": f"response.{whole['status']}", "response": whole}
                    return
                async for event in stream:
                    yield event
        except openai.APIStatusError as error:
            response = error.response
            raise failure(endpoint, error.body, response.status_code, response.headers) from error
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            unconnected = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
            if isinstance(error.__cause__, unconnected):
                raise unreachable(endpoint, error) from error
            raise broken_off(endpoint) from error
        except openai.APIError as error:
            raise failure(endpoint, error.body) from error

    def read(self, event: Json, reply: Reply) -> Iterator[Delta]:
        match event["type"].removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                yield from reply.write(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                yield from reply.think(event["delta"], event.get("output_index", "thinking"))
            case "output_item.added" | "output_item.done":
                _read_item(event["item"], event.get("output_index", "thinking"), reply)
            case "completed" | "incomplete" as status:
                yield from _read_output(event["response"].get("output") or [], reply)
                reply.ending = "stop" if status == "completed" else "length"
                usage = event["response"].get("usage") or {}
                cached = (usage.get("input_tokens_details") or {}).get("cached_tokens")
                reply.usage = usage_of(
                    usage.get("input_tokens"), usage.get("output_tokens"), cached
                )
            case "failed":
                raise failure(self.client.endpoint, event["response"].get("error"))


def _read_output(items: list[Json], reply: Reply) -> Iterator[Delta]:
    """What the finished response holds that was not streamed."""
    streamed = {part.kind for part in reply.parts.values()}
    for index, item in enumerate(items):
        if item["type"] == "function_call" or not streamed:
            _read_item(item, index, reply)
        if item["type"] == "message" and "text" not in streamed:
            yield from reply.write("".join(part.get("text", "") for part in item["content"]))


def _read_item(item: Json, index: int | str, reply: Reply) -> None:
    if item["type"] == "function_call":
        part = reply.part(item["call_id"], "call")
        part.id, part.name, part.pieces = item["call_id"], item["name"], [item.get("arguments", "")]
    elif item["type"] == "reasoning" and item.get("encrypted_content"):
        kept: Json = {"summary": []} | {key: item[key] for key in _SEALED_FIELDS if key in item}
        reply.part(index, "thinking").signature = json.dumps(kept)


def _items(message: Message) -> list[Json]:
    if message.role == "toolResult":
        result = {"call_id": message.tool_call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    if message.role == "user":
        return [{"role": "user", "content": message.text}]
    return [item for block in message.content if (item := _item(block))]


def _item(block: Block) -> Json | None:
    match block:
        case TextBlock() if block.text.strip():
            content = [{"type": "output_text", "text": block.text}]
            return {"type": "message", "role": "assistant", "content": content}
        case ToolCall():
            arguments = json.dumps(block.arguments, ensure_ascii=False)
            call = {"call_id": block.id, "name": block.name, "arguments": arguments}
            return {"type": "function_call", **call}
        case ThinkingBlock(thinking_signature=str(signature)):
            # An imported conversation may have a signature of any form.
            with suppress(ValueError, TypeError):
                return dict(json.loads(signature))
    return None
