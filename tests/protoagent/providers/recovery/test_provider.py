from contextlib import aclosing

import pytest
from support.recovery import TOOLS, Chunked, collect, recovered, request

from agents.core.errors import ProviderError, ToolsUnsupported
from agents.core.events import Retrying, TextDelta
from agents.core.messages import (
    AssistantMessage,
    TextBlock,
    ThinkingBlock,
    ToolCall,
    ToolResultMessage,
    Usage,
)
from agents.testing import ScriptedProvider, call
from protoagent.providers.recovery.provider import RecoveringProvider

CALL = '<tool_call>\n{"name": "read", "arguments": {"path": "a.py"}}\n</tool_call>'
READ = [("read", {"path": "a.py"})]


@pytest.mark.parametrize("tools", [(), TOOLS], ids=["plain", "with tools"])
async def test_ordinary_text_is_passed_on_chunk_by_chunk(tools):
    chunks = ["If a < b, x[0]", " is {1}:\n", "```python\n", "def f(): ...\n", "```\n", "Done."]
    inner = Chunked(chunks)
    stream = RecoveringProvider(inner).stream(request(tools=tools))
    seen = [(inner.sent, item.text) async for item in stream if isinstance(item, TextDelta)]
    assert seen == list(enumerate(chunks, 1))


async def test_a_model_with_tool_support_is_sent_the_request_as_it_is():
    model, asked = ScriptedProvider("Hello."), request()
    await collect(RecoveringProvider(model), asked)
    assert model.requests == [asked]


async def test_a_well_formed_reply_keeps_its_blocks_and_their_signatures():
    content = (
        ThinkingBlock(thinking="hm", thinking_signature="signed"),
        TextBlock(text="Reading."),
        ToolCall(name="read", arguments={"path": "a.py"}, thoughtSignature="signed too"),
    )
    provider = RecoveringProvider(ScriptedProvider(AssistantMessage(content=content)))
    assert (await collect(provider, request())).message.content == content


async def test_a_call_that_came_both_parsed_and_as_text_runs_once():
    content = (TextBlock(text=CALL), ToolCall(name="read", arguments={"path": "a.py"}))
    provider = RecoveringProvider(ScriptedProvider(AssistantMessage(content=content)))
    assert (await collect(provider, request())).message.content == content[1:]


async def test_a_call_that_the_server_mended_after_a_cut_is_not_run():
    reply = call("write", content="def f(").model_copy(update={"stop_reason": "length"})
    outcome = await collect(RecoveringProvider(ScriptedProvider(reply)), request())
    assert outcome.calls == [("write", "malformed")]


async def test_a_retry_voids_what_was_held_back():
    class Retried(Chunked):
        async def stream(self, request):
            yield TextDelta(text="<think>hm")
            yield Retrying(reason="overloaded")
            async for item in super().stream(request):
                yield item

    assert (await collect(RecoveringProvider(Retried(["Done"])), request())).shown == "Done"


async def test_closing_the_stream_stops_the_model():
    class Endless(Chunked):
        stopped = False

        async def stream(self, request):
            try:
                while True:
                    yield TextDelta(text="word ")
            finally:
                self.stopped = True

    inner = Endless([])
    async with aclosing(RecoveringProvider(inner).stream(request())) as stream:
        await anext(stream)
    assert inner.stopped


async def test_a_model_without_tool_support_gets_tools_and_history_as_text():
    model = ScriptedProvider(CALL, tools=False)
    earlier = AssistantMessage(content=(*call("read", path="a.py").calls, ToolCall(name="write")))
    first, second = earlier.calls
    outcome = await collect(
        RecoveringProvider(model),
        request(
            earlier,
            ToolResultMessage.answering(first, "x = '</tool_response>'"),
            ToolResultMessage.answering(second, "No path.", is_error=True),
        ),
    )
    [sent] = model.requests
    assert outcome.calls == READ
    assert not sent.tools
    assert sent.system.startswith("Be brief.")
    assert all(tool.description in sent.system for tool in TOOLS)
    assert [message.role for message in sent.messages] == ["user", "assistant", "user"]
    assert sent.messages[1].text.startswith(CALL)
    assert sent.messages[2].text.count("</tool_response>") == 2
    assert 'error="true">\nNo path.' in sent.messages[2].text


async def test_a_plain_request_to_a_model_without_tool_support_is_unchanged():
    model, asked = ScriptedProvider("Hello.", tools=False), request(tools=())
    await collect(RecoveringProvider(model), asked)
    assert model.requests == [asked]


async def test_a_refusal_of_tools_switches_to_text_for_good():
    model = ScriptedProvider(ToolsUnsupported("does not support tools"), "Hello.", CALL)
    provider = RecoveringProvider(model)
    assert (await collect(provider, request())).text == "Hello."
    assert (await collect(provider, request())).calls == READ
    assert [bool(sent.tools) for sent in model.requests] == [True, False, False]


async def test_other_errors_pass_through():
    with pytest.raises(ProviderError, match="down"):
        await collect(RecoveringProvider(ScriptedProvider(ProviderError("down"))), request())


async def test_a_call_that_ollama_swallowed_is_asked_for_again_without_tools():
    swallowed = AssistantMessage(usage=Usage(input=100, output=20))
    again = AssistantMessage.of(CALL, usage=Usage(input=150, output=25))
    model = ScriptedProvider(swallowed, again, provider="ollama")
    outcome = await collect(RecoveringProvider(model), request())
    assert (outcome.calls, outcome.message.usage) == (READ, Usage(input=150, output=45))
    assert [bool(sent.tools) for sent in model.requests] == [True, False]


@pytest.mark.parametrize(("provider", "requests"), [("ollama", 2), ("openai", 1)])
async def test_empty_replies_are_not_retried_without_end(provider, requests):
    model = ScriptedProvider.always("", provider=provider)
    assert (await collect(RecoveringProvider(model), request())).text == ""
    assert len(model.requests) == requests


async def test_a_megabyte_of_arguments_arrives_whole():
    body = "if a < b: x = {'k': [1]}\n" * 40_000
    text = f"<function=write>\n<parameter=content>\n{body}\n</parameter>\n</function>"
    chunks = [text[start : start + 100] for start in range(0, len(text), 100)]
    assert (await recovered(chunks)).calls == [("write", {"content": body})]
