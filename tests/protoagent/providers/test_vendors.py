"""What single vendors need in a request, against servers that reject a request without it."""

import json

import pytest
from support import wire
from support.server import ModelServer, Raw, failure
from support.talking import READ, connected, hear, request, talk
from support.wire import DONE, chunk

from agents.core.errors import ProviderError
from agents.core.events import Notice
from agents.core.messages import (
    AssistantMessage,
    ImageBlock,
    TextBlock,
    ToolResultMessage,
    Usage,
    UserMessage,
)
from agents.core.model import ToolSpec
from agents.testing import call
from protoagent.providers.tool_schemas import plain_tool
from protoagent.providers.usage import read_usage

CALL = chunk(
    "tool_calls", tool_calls=[{"id": "c", "function": {"name": "read_file", "arguments": "{}"}}]
)
CLAUDE = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
GEMINI = {"type": "reasoning.text", "format": "google-gemini-v1", "index": 0}
SEALED = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "index": 0}
SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}}
TEXT, PICTURE = {"type": "string"}, ImageBlock(data="cGljdHVyZQ==", mime_type="image/png")


def after(reply):
    saved = AssistantMessage.model_validate_json(reply.model_dump_json())
    results = [ToolResultMessage.answering(each, "ok") for each in saved.calls]
    return request(UserMessage.of("Go"), saved, *results, tools=[READ])


@pytest.mark.parametrize(
    ("pieces", "returned"),
    [
        (
            [
                CLAUDE | {"text": "Let ", "signature": ""},
                CLAUDE | {"text": "me"},
                CLAUDE | {"signature": "s"},
            ],
            [CLAUDE | {"text": "Let me", "signature": "s"}],
        ),
        (
            [
                GEMINI | {"text": "Let me"},
                SEALED | {"id": "c", "data": "1"},
                SEALED | {"id": "d", "data": "2"},
            ],
            [SEALED | {"id": "c", "data": "1"}, SEALED | {"id": "d", "data": "2"}],
        ),
        ([CLAUDE | {"text": "Let me"}], None),
    ],
)
async def test_openrouter_gets_its_signed_reasoning_back_from_a_saved_message(pieces, returned):
    events = [chunk(reasoning=None, reasoning_details=[piece]) for piece in pieces]
    with ModelServer(Raw([*events, CALL, DONE]), "Done", "Done") as server:
        heard = await talk("openrouter", server, request(tools=[READ]))
        await talk("openrouter", server, after(heard.message))
        await talk("compatible", server, after(heard.message))
    own, other = (body["messages"][2] for body in server.requests[1:])
    assert (heard.thinking, own.get("reasoning_details")) == ("Let me", returned)
    assert "reasoning_details" not in other


async def test_gemini_behind_openrouter_gets_a_stand_in_for_a_call_that_it_did_not_sign():
    def gemini(body):
        signed = body["messages"][2].get("reasoning_details")
        return "Done" if signed else failure(400, "Function call is missing a thought_signature")

    with ModelServer(gemini, gemini) as server:
        assert (await talk("openrouter", server, after(call("read_file")))).text == "Done"


async def test_deepseek_gets_reasoning_on_every_assistant_message():
    def deepseek(body):
        turns = [m for m in body["messages"] if m["role"] == "assistant"]
        return "Done" if all("reasoning_content" in m for m in turns) else failure(400, "No")

    thought = Raw([chunk(reasoning_content="Hmm"), chunk("stop", content="Own"), DONE])
    with ModelServer(thought, deepseek) as server:
        own = (await talk("deepseek", server)).message
        saved = AssistantMessage.model_validate_json(own.model_dump_json())
        asks = [UserMessage.of(text) for text in "123"]
        history = [asks[0], saved, asks[1], AssistantMessage.of("Another's"), asks[2]]
        await talk("deepseek", server, request(*history, tools=[READ]))
    assert [m.get("reasoning_content") for m in server.requests[1]["messages"][2::2]] == ["Hmm", ""]


async def test_claude_behind_openrouter_is_asked_to_cache_unless_that_is_rejected():
    with ModelServer(failure(400, "cache_control: not permitted"), "Hi", "Hi") as server:
        for name in ("anthropic/claude-opus-5", "openai/gpt-5"):
            async with connected(f"openrouter/{name}", server.url) as model:
                await hear(model)
    assert ["cache_control" in body for body in server.requests] == [True, False, False]


async def test_a_gateway_that_takes_no_cache_marker_anywhere_gets_none():
    def gateway(body):
        return failure(400, "Unknown cache_control") if "ephemeral" in str(body) else "Hi"

    with ModelServer(*[gateway] * 3) as server:
        assert (await talk("anthropic", server)).text == "Hi"


def test_a_choice_at_the_top_of_a_schema_becomes_one_object_and_a_sentence():
    by_id = {"properties": {"by": {"const": "id"}, "id": TEXT}, "required": ["by", "id"]}
    by_name = {"properties": {"by": {"const": "name"}, "name": TEXT}, "required": ["by", "name"]}
    schema = {"oneOf": [{"$ref": "#/$defs/Id"}, by_name], "$defs": {"Id": by_id}}
    tool = plain_tool(ToolSpec("find", "Find one.", schema | {"allOf": [{"required": ["id"]}]}))
    assert not {"oneOf", "allOf"} & tool.parameters.keys()
    assert (tool.parameters["type"], tool.parameters["required"]) == ("object", ["id", "by"])
    assert tool.parameters["properties"]["by"] == {"anyOf": [{"const": "id"}, {"const": "name"}]}
    assert "(by='id', id) or (by='name', name)" in tool.description


def test_nested_forms_that_kimi_rejects_are_rewritten_and_a_plain_schema_is_not():
    inner = {
        "pair": {"type": "array", "items": [TEXT]},
        "type": TEXT | {"anyOf": [{"minLength": 2}]},
    }
    assert plain_tool(ToolSpec("t", "", {"properties": inner})).parameters["properties"] == {
        "pair": {"type": "array", "items": {"anyOf": [TEXT]}},
        "type": {"anyOf": [TEXT | {"minLength": 2}]},
    }
    assert plain_tool(READ) == READ
    assert plain_tool(
        ToolSpec("loop", "", {"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}})
    )


@pytest.mark.parametrize(
    ("provider", "complaint"),
    [
        ("anthropic", "tools.1.custom.input_schema: JSON schema is invalid"),
        ("openai", "Invalid schema for function 'odd': bad keyword"),
        ("gemini", "GenerateContentRequest.tools[0].function_declarations[1].parameters: bad"),
        ("kimi", "tools.function.parameters is not a valid moonshot flavored json schema"),
    ],
)
async def test_a_tool_that_is_still_rejected_is_withdrawn_and_the_others_stay(provider, complaint):
    def vendor(body):
        return failure(400, complaint) if '"odd"' in json.dumps(body) else "Hi"

    tools = [READ, ToolSpec("odd", "", {}), ToolSpec("innocent", "", {})]
    with ModelServer(*[vendor] * 5) as server:
        async with connected(f"{provider}/model", server.url) as model:
            first, second = [await hear(model, request(tools=tools)) for _ in "12"]
    assert ["tool odd" in notice.text for notice in first.of(Notice) + second.of(Notice)] == [True]
    assert len(server.requests[-1]["tools"]) == 2


async def test_openais_messages_keep_their_phases_and_the_answer_is_the_final_one():
    events = []
    for index, (phase, text) in enumerate([("commentary", "Looking."), ("final_answer", "Four.")]):
        item = {"type": "message", "phase": phase, "content": []}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item})
        events.append({"type": "response.output_text.delta", "output_index": index, "delta": text})
    with ModelServer(Raw([*events, wire.responses(AssistantMessage())[-1]]), "Done") as server:
        heard = await talk("openai", server)
        await talk("openai", server, after(heard.message))
    assert (heard.text, heard.message.text) == ("Looking.\n\nFour.", "Four.")
    returned = [(i["phase"], i["content"][0]["text"]) for i in server.requests[1]["input"][1:]]
    assert returned == [("commentary", "Looking."), ("final_answer", "Four.")]


@pytest.mark.parametrize(
    ("reported", "usage"),
    [
        ({"total_tokens": 174}, Usage(input=100, output=74)),
        ({"cached_tokens": 60}, Usage(input=40, output=12, cache_read=60)),
        ({"prompt_cache_hit_tokens": 60}, Usage(input=40, output=12, cache_read=60)),
        (
            {"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}, "cost": 0.5},
            Usage(input=10, output=12, cache_read=60, cache_write=30, reported_cost=0.5),
        ),
        (
            {"prompt_tokens_details": {"cached_tokens": 90, "cache_write_tokens": 90}},
            Usage(input=10, output=12, cache_read=90),
        ),
        (
            {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}},
            Usage(input=100, output=12, reported_cost=5.25),
        ),
    ],
)
def test_every_vendors_counts_are_read(reported, usage):
    assert read_usage({"prompt_tokens": 100, "completion_tokens": 12} | reported) == usage


@pytest.mark.parametrize("provider", ["deepseek", "glm", "compatible", "anthropic", "openai"])
async def test_a_schema_that_cannot_be_enforced_is_shown_to_the_model(provider):
    def vendor(body):
        enforced = "json_schema" in json.dumps(body)
        return failure(400, "This response_format type is unavailable now") if enforced else "{}"

    with ModelServer(vendor, vendor) as server:
        await talk(provider, server, request(schema=SCHEMA))
    assert len(server.requests) == (1 if provider in ("deepseek", "glm") else 2)
    assert "fits this schema" in json.dumps(server.requests[-1])
    if provider not in ("anthropic", "openai"):
        assert server.requests[-1]["response_format"] == {"type": "json_object"}


async def test_a_complaint_about_something_else_is_not_tried_for_ever():
    with (
        ModelServer(
            *[failure(400, "Bad parameter in the tool schema, or the image")] * 30
        ) as server,
        pytest.raises(ProviderError, match="Bad parameter"),
    ):
        await talk("gemini", server, request(tools=[READ], max_tokens=9))


BLIND = {
    "/v1/models": {"data": [{"id": "model", "capabilities": {"vision": False}}]},
    "/api/show": {"capabilities": ["completion", "tools"]},
}
SEEING = {
    "/v1/models": {"data": [{"id": "model", "capabilities": {"vision": True}}]},
    "/api/show": {"capabilities": ["completion", "tools", "vision"]},
}
URL = "data:image/png;base64,cGljdHVyZQ=="


@pytest.mark.parametrize(
    ("provider", "encoded"),
    [
        ("compatible", {"type": "image_url", "image_url": {"url": URL}}),
        ("openai", {"type": "input_image", "image_url": URL}),
        ("anthropic", {"type": "base64", "media_type": "image/png", "data": PICTURE.data}),
        ("ollama", [PICTURE.data]),
    ],
)
async def test_images_go_only_to_a_model_that_sees(provider, encoded):
    reading = call("read_file", path="a.png")
    result = ToolResultMessage.answering(reading.calls[0], "").model_copy(
        update={"content": (PICTURE,)}
    )
    asked = request(UserMessage(content=(TextBlock(text="See"), PICTURE)), reading, result)
    with ModelServer("Hi", routes=SEEING) as seeing, ModelServer("Hi", routes=BLIND) as blind:
        await talk(provider, seeing, asked)
        await talk(provider, blind, asked)
    assert json.dumps(seeing.requests[0]).count(json.dumps(encoded)) == 2
    assert PICTURE.data not in json.dumps(blind.requests[0])


async def test_images_that_the_server_rejects_are_left_out_with_a_notice():
    with ModelServer(failure(400, "Image input is not supported"), "Hi", routes=SEEING) as server:
        heard = await talk("compatible", server, request(UserMessage(content=(PICTURE,))))
    assert (heard.text, "left out" in heard.of(Notice)[0].text) == ("Hi", True)


async def test_a_template_that_drops_earlier_calls_gets_them_as_text():
    props = {"chat_template_caps": {"supports_tools": True, "supports_tool_calls": False}}
    with ModelServer("Done", routes={"/props": props}) as server:
        await talk("llamacpp", server, after(call("read_file", path="a.py")))
    assert "a.py" in server.requests[0]["messages"][2]["content"]
