import pytest
from support.server import ModelServer, Raw, failure
from support.talking import READ, connected, hear, request, talk

from agents.core.errors import ProviderError
from agents.core.events import Retrying
from agents.core.messages import AssistantMessage, ThinkingBlock, ToolCall, Usage, UserMessage
from protoagent.settings.config import Config, ProviderConfig


async def test_nothing_is_stored_so_sealed_reasoning_travels_with_its_call():
    blocks = (ThinkingBlock(thinking="Hmm"), ToolCall(id="call_1", name="read_file"))
    with ModelServer(AssistantMessage(content=blocks), "Done") as server:
        reply = (await talk("openai", server, request(tools=[READ]))).message
        await talk("openai", server, request(UserMessage.of("Go"), reply, tools=[READ]))
    _, reasoning, call, result = server.requests[1]["input"]
    assert server.requests[1]["store"] is False
    assert (reasoning["type"], reasoning["encrypted_content"]) == ("reasoning", "sealed")
    assert call["call_id"] == result["call_id"] == "call_1"


async def test_a_model_that_does_not_reason_is_asked_again_without_it():
    refusal = failure(400, "Unsupported parameter: 'reasoning.summary' is not supported.")
    with ModelServer(refusal, "Hi") as server:
        assert (await talk("openai", server, request(max_tokens=1))).text == "Hi"
    assert "reasoning" not in server.requests[1]
    assert server.requests[1]["max_output_tokens"] == 16


async def test_a_response_that_is_not_streamed_is_read():
    message = {"type": "message", "content": [{"type": "output_text", "text": "Look."}]}
    call = {"type": "function_call", "call_id": "c", "name": "read_file", "arguments": "{}"}
    with ModelServer(Raw({"status": "completed", "output": [message, call]})) as server:
        heard = await talk("openai", server, request(tools=[READ]))
    assert (heard.text, heard.message.calls[0].id) == ("Look.", "c")


async def test_a_failed_response_fails_the_turn():
    failed = {"type": "response.failed", "response": {"error": {"message": "It went wrong"}}}
    with ModelServer(Raw([failed])) as server, pytest.raises(ProviderError, match="It went wrong"):
        await talk("openai", server)


async def test_a_connection_that_drops_is_retried():
    with ModelServer(Raw([": ping\n\n"], headers={"Content-Length": "999"}), "Hi") as server:
        heard = await talk("openai", server)
    assert (len(heard.of(Retrying)), heard.text) == (1, "Hi")


async def test_openais_key_goes_to_no_other_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    with ModelServer("Hi") as server:
        config = Config(providers={"team": ProviderConfig(api="responses", base_url=server.url)})
        async with connected("team/model", None, config) as model:
            await hear(model)
            server.__exit__()
            with pytest.raises(ProviderError, match="connection refused"):
                await hear(model)
    assert "meant-for-openai" not in str(server.received)


async def test_a_call_that_only_the_finished_response_holds_is_read():
    message = {"type": "message", "content": [{"type": "output_text", "text": "Look."}]}
    call = {"type": "function_call", "call_id": "c", "name": "read_file", "arguments": "{}"}
    delta = {"type": "response.output_text.delta", "delta": "Look."}
    end = {"type": "response.completed", "response": {"output": [message, call]}}
    with ModelServer(Raw([delta, end])) as server:
        heard = await talk("openai", server, request(tools=[READ]))
    assert (heard.text, [made.id for made in heard.message.calls]) == ("Look.", ["c"])


async def test_an_imported_turn_of_the_same_model_is_sent_in_a_form_that_it_accepts():
    thinking = ThinkingBlock(thinking="Hmm", thinking_signature="opaque")
    blocks = (thinking, ToolCall(id=f"call_{'a' * 24}|fc_{'b' * 50}", name="read_file"))
    origin = {"api": "openai-responses", "provider": "openai", "model": "model"}
    history = UserMessage.of("Go"), AssistantMessage(content=blocks, **origin)
    with ModelServer("Done") as server:
        await talk("openai", server, request(*history, tools=[READ]))
    _, call, result = server.requests[0]["input"]
    assert call["call_id"] == result["call_id"]
    assert len(call["call_id"]) <= 64


async def test_llama_cpp_calls_a_reply_completed_that_the_limit_has_cut():
    listed = {"/v1/models": {"data": [{"id": "model", "owned_by": "llamacpp"}]}}
    with ModelServer(AssistantMessage.of("Half", usage=Usage(output=20)), routes=listed) as server:
        assert (
            await talk("openai", server, request(max_tokens=20))
        ).message.stop_reason == "length"
