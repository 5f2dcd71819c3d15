import json

import pytest
from support.server import ModelServer, Raw, failure
from support.talking import READ, connected, hear, request, talk
from support.wire import DONE, chunk

from agents.core.errors import ContextOverflow, ProviderError
from agents.core.events import Progress
from agents.core.messages import AssistantMessage, ToolResultMessage, Usage, UserMessage
from agents.testing import call

A, B = '{"path": "a"}', '{"path": "b"}'


def piece(arguments=None, name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def opened(arguments, **fields):
    return piece(arguments, "read_file", **fields)


def continued(reply):
    results = [ToolResultMessage.answering(each, "ok") for each in reply.calls]
    return request(UserMessage.of("Go"), reply, *results, tools=[READ])


TWO_CALLS = {
    "no index": [opened(A[:5], id="x"), piece(A[5:]), opened(B, id="y")],
    "index always 0": [opened(A, id="x", index=0), opened("", id="y", index=0), piece(B, index=0)],
    "no ids": [opened(A, index=0), opened(B, index=1)],
    "one id": [opened(A, id="x", index=0), opened(B, id="x", index=1)],
    "neither": [opened(A), opened(B)],
    "interleaved": [
        *(opened("", id="x", index=0), opened("", id="y", index=1)),
        *(piece(A[:4], index=0), piece(B, index=1), piece(A[4:], index=0)),
    ],
    "name in every piece": [
        *(opened(A[:4], id="x", index=0), opened(A[4:], id="x", index=0)),
        *(opened("", id="x", index=0), opened(B, id="y", index=1)),
    ],
    "name in pieces": [piece(name="read_", index=0), piece(A, "file", index=0), opened(B, index=1)],
    "a new id in every piece": [opened(A[:4], id="1"), piece(A[4:], id="2"), opened(B, id="3")],
    "objects": [opened({"path": "a"}, index=0), opened({"path": "b"}, index=1)],
}


@pytest.mark.parametrize("events", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_calls_are_told_apart_however_they_are_numbered(events):
    with ModelServer(Raw([*events, chunk("stop")])) as server:
        reply = (await talk("compatible", server, request(tools=[READ]))).message
    assert [each.arguments for each in reply.calls] == [{"path": "a"}, {"path": "b"}]
    assert len({each.id for each in reply.calls}) == 2
    assert reply.stop_reason == "toolUse"


async def test_an_id_from_an_earlier_turn_is_replaced():
    again = Raw([opened(A, id="call_0"), chunk("tool_calls")])
    with ModelServer(again, again) as server:
        first = (await talk("compatible", server, request(tools=[READ]))).message
        second = (await talk("compatible", server, continued(first))).message
    assert second.calls[0].id != first.calls[0].id == "call_0"


async def test_a_reply_that_is_not_streamed_is_read():
    calls = [{"function": {"name": "read_file", "arguments": each}} for each in (A, B)]
    message = {"content": [{"type": "text", "text": "Look."}], "tool_calls": calls}
    with ModelServer(Raw({"choices": [{"message": message}]})) as server:
        heard = await talk("compatible", server, request(tools=[READ]))
    assert (heard.text, len(heard.message.calls), heard.message.usage) == ("Look.", 2, Usage())


HI = json.dumps(chunk("stop", content="Hi"))
ODD_BODIES = {
    "comments and no finish reason": [": ping\n\n", "id: 1\n\n", chunk(content="Hi"), DONE],
    "a ping that is not JSON": ["event: ping\ndata: alive\n\n", f"data: {HI}\n\n"],
    "no blank line at the end": [f"data: {HI}\n"],
    "a byte order mark and CRLF": [f"\ufeffdata: {HI}\r\n\r\n"],
    "a document after blank lines": ["\n\n", json.dumps(json.loads(HI), indent=2)],
}


@pytest.mark.parametrize("label", ["text/event-stream", "application/json"])
@pytest.mark.parametrize("body", ODD_BODIES.values(), ids=ODD_BODIES)
async def test_odd_framing_does_no_harm(body, label):
    with ModelServer(Raw(body, headers={"Content-Type": label})) as server:
        assert (await talk("compatible", server)).message.text == "Hi"


async def test_with_no_finish_reason_an_unclosed_call_counts_as_cut_off():
    with ModelServer(Raw([opened(A[:-1]), DONE])) as server:
        reply = (await talk("compatible", server, request(tools=[READ]))).message
    assert "cut off" in reply.calls[0].malformed


@pytest.mark.parametrize(
    ("said", "window"),
    [
        ("Your input exceeds the context window of this model", 128_000),
        ("This endpoint's maximum context length is 8192 tokens", 8192),
        ("The number of tokens to keep is greater than the context length", 128_000),
        ("prompt is too long: 9000 tokens > 8192 maximum", 8192),
        ("input length and `max_tokens` exceed context limit", 128_000),
        ("The input token count (9000) exceeds the maximum", 128_000),
        ("The input exceeds the maximum number of tokens allowed (8192)", 8192),
        ("Please reduce the length of the messages or completion", 128_000),
        ("This model's maximum prompt length is 8192 but the request has 9000", 8192),
        ("Prompt is too large for model with 8192 maximum context length", 8192),
    ],
)
async def test_an_overflow_is_known_in_each_servers_words(said, window):
    with ModelServer(failure(400, said)) as server:
        async with connected("compatible/model", server.url) as model:
            with pytest.raises(ContextOverflow):
                await hear(model)
    assert model.info.window == window


async def test_lm_studio_tells_of_an_overflow_by_ending_before_it_begins():
    with ModelServer(Raw([chunk("length"), DONE])) as server, pytest.raises(ContextOverflow):
        await talk("lmstudio", server)


@pytest.mark.parametrize("key", ["reasoning", "reasoning_content"])
async def test_reasoning_goes_back_under_the_key_that_it_came_by(key):
    with ModelServer(Raw([chunk(**{key: "Hmm"}), opened(A), chunk("stop")]), "Done") as server:
        reply = (await talk("compatible", server, request(tools=[READ]))).message
        await talk("compatible", server, continued(reply))
    assert server.requests[1]["messages"][2][key] == "Hmm"


async def test_deepseek_gets_reasoning_on_every_turn_with_a_call():
    with ModelServer("Done") as server:
        await talk("deepseek", server, continued(call("read_file", path="a")))
    assert server.requests[0]["messages"][2]["reasoning_content"] == ""


async def test_a_gateway_that_demands_reasoning_gets_it_from_then_on():
    demand = failure(400, "Missing `reasoning_content` field in the assistant message")
    with ModelServer(demand, demand) as server, pytest.raises(ProviderError, match="Missing"):
        await talk("compatible", server, continued(call("read_file", path="a")))
    assert ["reasoning_content" in body["messages"][2] for body in server.requests] == [False, True]


async def test_gemini_gets_its_signature_back_from_a_saved_session_or_a_stand_in():
    signed = {"google": {"thought_signature": "c2ln"}}
    with ModelServer(Raw([opened(A, extra_content=signed), chunk("stop")]), "1", "2") as server:
        reply = (await talk("gemini", server, request(tools=[READ]))).message
        saved = AssistantMessage.model_validate_json(reply.model_dump_json())
        await talk("gemini", server, continued(saved))
        await talk("gemini", server, continued(call("read_file", path="a")))
    own, foreign = (body["messages"][2]["tool_calls"][0] for body in server.requests[1:])
    assert own["extra_content"] == signed
    assert "skip_thought_signature_validator" in str(foreign)


async def test_a_refused_option_is_swapped_or_dropped_for_good():
    swap = failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    drop = failure(422, "stream_options: extra inputs are not permitted")
    with ModelServer(swap, drop, "One", "Two") as server:
        async with connected("compatible/model", server.url) as model:
            assert [(await hear(model, request(max_tokens=9))).text for _ in "12"] == ["One", "Two"]
    assert server.requests[-1]["max_completion_tokens"] == 9
    assert not {"max_tokens", "stream_options"} & server.requests[-1].keys()


@pytest.mark.parametrize("pieces", [["(a):"], ["de", "f f", "(a):"], ["def f(a):"]])
async def test_the_prefill_appears_once_whether_or_not_the_server_repeats_it(pieces):
    with ModelServer(Raw([*(chunk(content=each) for each in pieces), chunk("stop")])) as server:
        heard = await talk("llamacpp", server, request(prefill="def f"))
    assert heard.text == heard.message.text == "def f(a):"
    assert server.requests[0]["messages"][-1] == {"role": "assistant", "content": "def f"}


async def test_a_prefill_that_the_model_adds_nothing_to_is_the_reply():
    with ModelServer("") as server:
        assert (await talk("llamacpp", server, request(prefill="No"))).message.text == "No"


async def test_a_server_that_cannot_continue_gets_no_prefill_but_the_other_options():
    with ModelServer("x = 1") as server:
        heard = await talk("compatible", server, request(prefill="def", stop=["```"], seed=7))
    sent = server.requests[0]
    assert (heard.text, sent["messages"][-1]["role"]) == ("x = 1", "user")
    assert (sent["stop"], sent["seed"]) == (["```"], 7)


async def test_reading_the_prompt_is_shown_as_progress():
    reading = chunk() | {"prompt_progress": {"total": 900, "processed": 512}}
    with ModelServer(Raw([reading, chunk("stop", content="Hi")])) as server:
        (progress,) = (await talk("llamacpp", server)).of(Progress)
    assert (progress.phase, progress.done, progress.total) == ("reading", 512, 900)


async def test_a_server_without_jinja_gets_its_tools_as_text():
    with ModelServer(failure(500, "tools param requires --jinja flag"), "Hi") as server:
        await talk("llamacpp", server, request(tools=[READ]))
    assert "tools" not in server.requests[1]
    assert "read_file" in server.requests[1]["messages"][0]["content"]
