"""What every protocol promises, over real sockets."""

import asyncio
import json
import threading
from contextlib import aclosing

import pytest
from support import wire
from support.server import ModelServer, Raw, closed_url, failure
from support.talking import READ, connected, hear, info_of, request, talk

from agents.core.errors import ContextOverflow, ProviderError
from agents.core.events import Retrying, TextDelta
from agents.core.messages import (
    AssistantMessage,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    Usage,
    UserMessage,
)
from agents.testing import call

ENCODERS = {
    "compatible": wire.chat,
    "ollama": wire.ollama,
    "anthropic": wire.anthropic,
    "openai": wire.responses,
}
RICH = AssistantMessage(
    content=(
        ThinkingBlock(thinking="The file comes first, then its test."),
        TextBlock(text="Reading \u2028 both \x85 naïve files 🙂."),
        ToolCall(id="call.1|x", name="read_file", arguments={"path": "a.py"}),
        ToolCall(id="call.2|x", name="read_file", arguments={"path": "tests/é.py"}),
    ),
    usage=Usage(input=70, output=9, cache_read=30),
)


@pytest.fixture(params=ENCODERS)
def provider(request):
    return request.param


def opening(provider, text):
    """The events of a reply up to the end of its text."""
    events = ENCODERS[provider](AssistantMessage.of(text))
    return events[: 1 + max(i for i, event in enumerate(events) if text in json.dumps(event))]


async def test_text_reasoning_calls_and_usage_are_streamed(provider):
    with ModelServer(RICH) as server:
        heard = await talk(provider, server, request(tools=[READ]))
    reply = heard.message
    assert heard.text == reply.text == RICH.text
    assert heard.thinking == reply.content[0].thinking == RICH.content[0].thinking
    assert reply.calls == RICH.calls
    assert (reply.usage.prompt, reply.usage.output, reply.stop_reason) == (100, 9, "toolUse")
    assert (reply.provider, reply.model) == (provider, "model")


async def test_the_request_carries_the_system_prompt_tools_and_cap(provider):
    with ModelServer("Hi") as server:
        await talk(provider, server, request(tools=[READ], max_tokens=777, temperature=0.25))
    sent = json.dumps(server.requests[0])
    assert all(part in sent for part in ("Be brief.", "Hello", "Read a file.", "777", "0.25"))


async def test_a_schema_is_sent_but_never_with_tools(provider):
    schema = {"type": "object", "title": "verdict"}
    with ModelServer("{}", "{}") as server:
        await talk(provider, server, request(schema=schema))
        await talk(provider, server, request(schema=schema, tools=[READ]))
    assert ["verdict" in json.dumps(body) for body in server.requests] == [True, False]


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
async def test_the_address_works_with_or_without_its_version(provider, suffix):
    with ModelServer("Hi") as server:
        async with connected(f"{provider}/model", server.url + suffix) as model:
            assert (await hear(model)).text == "Hi"


async def test_a_server_with_nothing_but_its_chat_route_is_used(provider):
    with ModelServer("Hi", routes=dict.fromkeys(wire.usual_routes(0))) as server:
        info = await info_of(f"{provider}/model", server)
        assert (await talk(provider, server)).text == "Hi"
    assert info.window >= 16_384
    assert info.tools is not False


async def test_a_call_that_was_cut_off_is_never_run(provider):
    cut = call("read_file", path="a.py").model_copy(update={"stop_reason": "length"})
    with ModelServer(cut) as server:
        reply = (await talk(provider, server, request(tools=[READ]))).message
    assert reply.stop_reason == "length"
    assert "cut off" in reply.calls[0].malformed


async def test_a_stream_that_breaks_off_is_void_and_asked_again(provider):
    with ModelServer(Raw(opening(provider, "Half")), "Whole") as server:
        heard = await talk(provider, server)
    assert heard.message.text == "Whole"
    assert "broke off" in heard.of(Retrying)[0].reason


async def test_an_error_inside_a_stream_fails_the_turn(provider):
    error = {"type": "error", "error": {"message": "the runner crashed"}}
    with (
        ModelServer(Raw([*opening(provider, "Half"), error]), "Unused") as server,
        pytest.raises(ProviderError, match="the runner crashed"),
    ):
        await talk(provider, server)


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
async def test_a_passing_failure_is_retried_after_the_wait_that_was_asked(provider, status):
    with ModelServer(failure(status, "busy", retry_after_ms="5"), "Hi") as server:
        heard = await talk(provider, server)
    assert [(wait.seconds, "busy" in wait.reason) for wait in heard.of(Retrying)] == [(0.005, True)]
    assert heard.text == "Hi"


async def test_an_overflow_is_told_apart_and_teaches_the_window(provider):
    said = "request (5000 tokens) exceeds the available context size (4096 tokens)"
    with ModelServer(failure(400, said)) as server:
        async with connected(f"{provider}/model", server.url) as model:
            with pytest.raises(ContextOverflow):
                await hear(model)
            assert model.info.window == 4096


async def test_a_refused_key_is_not_repeated_in_the_error(provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "hunter2-hunter2")
    with (
        ModelServer(failure(401, "Bad key hunter2-hunter2")) as server,
        pytest.raises(ProviderError, match=f"Set {provider.upper()}_API_KEY") as caught,
    ):
        await talk(provider, server)
    assert "hunter2" not in str(caught.value)
    assert "hunter2-hunter2" in str(server.received[-1].headers)
    assert len(server.requests) == 1


async def test_a_refused_connection_names_the_address_and_the_remedy(provider):
    url = closed_url()
    with pytest.raises(ProviderError, match=rf"{url}.*connection refused\)\. (Start|Check)"):
        async with connected(f"{provider}/model", url):
            pass


async def test_a_web_page_is_not_taken_for_a_reply(provider):
    page = Raw("<html>Sign in</html>\n", headers={"Content-Type": "text/html"})
    with ModelServer(page) as server, pytest.raises(ProviderError, match="not a model's reply"):
        await talk(provider, server)


async def test_a_redirect_is_reported_and_not_followed(provider):
    with (
        ModelServer() as other,
        ModelServer(Raw("", 307, {"Location": other.url})) as server,
        pytest.raises(ProviderError, match=other.url),
    ):
        await talk(provider, server)
    assert other.received == []


async def test_closing_the_stream_hangs_up_on_the_server(provider):
    closed, start = threading.Event(), opening(provider, "Go on ")
    with ModelServer(Raw([*start, closed, *[start[-1]] * 5_000])) as server:
        async with connected(f"{provider}/model", server.url) as model:
            async with aclosing(model.stream(request())) as stream:
                while not isinstance(await anext(stream), TextDelta):
                    pass
            closed.set()
            assert await asyncio.to_thread(server.hung_up.wait, 10)


@pytest.mark.parametrize("successor", ENCODERS)
async def test_a_conversation_moves_on_in_the_middle_of_its_calls(provider, successor):
    with ModelServer(RICH, "Done") as server:
        reply = (await talk(provider, server, request(tools=[READ]))).message
        stored = AssistantMessage.model_validate_json(reply.model_dump_json())
        result = ToolResultMessage.answering(stored.calls[0], "print('first')")
        history = [UserMessage.of("Fix it"), stored, result, UserMessage.of("Go on")]
        await talk(successor, server, request(*history, tools=[READ]))
    sent = json.dumps(server.requests[1])
    order = ["Fix it", "a.py", "print('first')", "interrupted", "Go on"]
    assert sorted(order, key=sent.index) == order
    assert "The file comes first" in sent
    assert ("call.1|x" in sent) == (provider == successor)
    assert provider == successor or not any(mark in sent for mark in ("signed", "sealed"))


@pytest.mark.parametrize("label", ["text/plain", "application/octet-stream"])
async def test_a_stream_is_read_whatever_its_label(provider, label):
    reply = Raw(ENCODERS[provider](RICH), headers={"Content-Type": label})
    with ModelServer(reply) as server:
        assert (await talk(provider, server, request(tools=[READ]))).text == RICH.text
