import json

import pytest
from support import wire
from support.server import ModelServer, Raw, failure
from support.talking import READ, connected, hear, request, talk

from agents.core.events import Notice, Retrying
from agents.core.messages import (
    AssistantMessage,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    Usage,
    UserMessage,
)
from agents.testing import call

THOUGHTFUL = AssistantMessage(
    content=(
        ThinkingBlock(thinking="", thinking_signature="empty but signed"),
        ThinkingBlock(thinking="", thinking_signature="opaque", redacted=True),
        ToolCall(id="toolu_1", name="read_file", arguments={"path": "a"}),
    ),
    usage=Usage(input=5, output=7, cache_read=11, cache_write=13),
)


async def turn_after(server):
    reply = (await talk("anthropic", server, request(tools=[READ]))).message
    result = ToolResultMessage.answering(reply.calls[0], "gone", is_error=True)
    return request(UserMessage.of("Go"), reply, UserMessage.of("Hurry"), result, tools=[READ])


async def test_the_system_prompt_and_the_latest_turn_are_cached():
    with ModelServer(THOUGHTFUL) as server:
        assert (await talk("anthropic", server)).message.usage == THOUGHTFUL.usage
    sent = server.requests[0]
    assert sent["cache_control"] == sent["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert server.received[-1].headers["anthropic-version"]


async def test_thinking_goes_back_whole_and_results_come_before_text():
    with ModelServer(THOUGHTFUL, "Done") as server:
        await talk("anthropic", server, await turn_after(server))
    _, assistant, user = server.requests[1]["messages"]
    assert assistant["content"] == [
        {"type": "thinking", "thinking": "", "signature": "empty but signed"},
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {"path": "a"}},
    ]
    assert user["content"] == [
        {"type": "tool_result", "tool_use_id": "toolu_1", "content": "gone", "is_error": True},
        {"type": "text", "text": "Hurry"},
    ]


async def test_thinking_that_is_bound_to_an_older_history_is_dropped_for_good():
    bound = failure(400, "Invalid `thinking` block. The block is bound to a different conversation")
    with ModelServer(THOUGHTFUL, bound, "1", "2") as server:
        asked = await turn_after(server)
        async with connected("anthropic/model", server.url) as model:
            assert [(await hear(model, asked)).text for _ in "12"] == ["1", "2"]
    assert ["opaque" in json.dumps(body) for body in server.requests[1:]] == [True, False, False]


async def test_a_model_that_can_think_does_so_except_for_narrow_questions():
    adaptive = {"thinking": {"types": {"adaptive": {"supported": True}}}}
    listed = {"data": [{"id": "model", "max_input_tokens": 1_000_000, "capabilities": adaptive}]}
    with ModelServer("1", "2", routes={"/v1/models": listed}) as server:
        async with connected("anthropic/model", server.url) as model:
            await hear(model, request(temperature=0, tools=[READ]))
            await hear(model, request(temperature=0, stop=["\n", "END"]))
    free, narrow = server.requests
    assert model.info.window == 1_000_000
    assert free["thinking"] == {"type": "adaptive", "display": "summarized"}
    assert not {"temperature", "tool_choice"} & free.keys()
    assert (narrow["thinking"], narrow["stop_sequences"]) == ({"type": "disabled"}, ["END"])


async def test_a_block_in_the_opening_event_and_a_corrected_count_are_read():
    made = {"type": "tool_use", "id": "toolu_1", "name": "read_file", "input": {"path": "a"}}
    first = {"input_tokens": 9, "cache_read_input_tokens": 500}
    events = wire.anthropic(AssistantMessage())
    events[0]["message"] = {"content": [made], "usage": first}
    events[-2]["usage"] = {"input_tokens": 7, "cache_read_input_tokens": 0}
    with ModelServer(Raw(events)) as server:
        reply = (await talk("anthropic", server, request(tools=[READ]))).message
    assert (reply.calls[0].arguments, reply.usage.prompt) == ({"path": "a"}, 7)


async def test_two_replies_joined_in_one_stream_are_void():
    joined = wire.anthropic(call("read_file", path="a"))[:4] + wire.anthropic(THOUGHTFUL)
    with ModelServer(Raw(joined), "Hi") as server:
        assert (await talk("anthropic", server, request(tools=[READ]))).message.text == "Hi"


async def test_a_refused_temperature_is_left_out():
    with ModelServer(failure(400, "`temperature` is deprecated for this model."), "Hi") as server:
        assert (await talk("anthropic", server, request(temperature=0))).text == "Hi"


async def test_an_overload_inside_the_stream_is_retried_and_its_call_is_void():
    begun = wire.anthropic(call("read_file", path="a"))[:-2]
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    with ModelServer(Raw([*begun, overloaded]), "Hi") as server:
        heard = await talk("anthropic", server, request(tools=[READ]))
    assert (len(heard.of(Retrying)), heard.message.calls, heard.message.text) == (1, [], "Hi")


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        *((reason, "stop") for reason in ("end_turn", "stop_sequence", "tool_use", "new", None)),
        *((reason, "length") for reason in ("max_tokens", "pause_turn")),
    ],
)
async def test_the_stop_reason_tells_whether_a_reply_is_whole(reason, ending):
    whole = {"type": "message", "content": [{"type": "text", "text": "Hi"}], "stop_reason": reason}
    with ModelServer(Raw(whole)) as server:
        heard = await talk("anthropic", server)
    assert (heard.text, heard.message.stop_reason) == ("Hi", ending)
    assert bool(heard.of(Notice)) == (reason == "new")


@pytest.mark.parametrize("reason", ["new", None])
@pytest.mark.parametrize(("arguments", "cut"), [('{"path": "a"}', False), ('{"path": "a"', True)])
async def test_with_no_known_reason_only_a_whole_call_is_run(reason, arguments, cut):
    events = wire.anthropic(call("read_file"))
    events[3]["delta"]["partial_json"] = arguments
    events[-2]["delta"]["stop_reason"] = reason
    with ModelServer(Raw(events)) as server:
        (made,) = (await talk("anthropic", server, request(tools=[READ]))).message.calls
    assert bool(made.malformed) == cut
