"""Reasoning is asked for in each provider's terms, and never takes the answer's place."""

import json

import pytest
from support.server import ModelServer, Raw, failure
from support.talking import READ, connected, hear, request, talk
from support.wire import DONE, chunk

from agents.core.events import Retrying
from agents.core.messages import AssistantMessage, TextBlock, ThinkingBlock, Usage

THINKING_OLLAMA = {"/api/show": {"capabilities": ["completion", "tools", "thinking"]}}
TEMPLATE_ON = {"chat_template_kwargs": {"enable_thinking": True, "thinking": True}}
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def limit_of(body):
    limits = (body.get("max_tokens"), body.get("max_output_tokens"))
    return next(filter(None, limits), None) or body["options"]["num_predict"]


def thinker(tokens=3_000, shown=True):
    """A model that always reasons, and pays for it out of the output limit."""

    def reply(body):
        thought = (ThinkingBlock(thinking="Let me see."),) if shown else ()
        if limit_of(body) <= tokens:
            usage = Usage(input=9, output=limit_of(body))
            return AssistantMessage(content=thought, stop_reason="length", usage=usage)
        usage = Usage(input=9, output=tokens + 1)
        return AssistantMessage(content=(*thought, TextBlock(text="4")), usage=usage)

    return reply


def taking(accepted, complaint):
    return lambda body: "4" if accepted(body) else failure(400, complaint)


@pytest.mark.parametrize(
    ("provider", "off", "high"),
    [
        (
            "openai",
            {"reasoning": {"effort": "none"}},
            {"reasoning": {"effort": "high", "summary": "auto"}},
        ),
        (
            "anthropic",
            {"thinking": {"type": "disabled"}},
            {"thinking": ADAPTIVE, "output_config": {"effort": "high"}},
        ),
        ("gemini", {"reasoning_effort": "none"}, {"reasoning_effort": "high"}),
        ("openrouter", {"reasoning": {"effort": "none"}}, {"reasoning": {"effort": "high"}}),
        *(
            (
                vendor,
                {"thinking": {"type": "disabled"}},
                {"thinking": {"type": "enabled"}, "reasoning_effort": "high"},
            )
            for vendor in ("deepseek", "glm", "kimi")
        ),
        *(
            (engine, {"chat_template_kwargs": {"enable_thinking": False}}, TEMPLATE_ON)
            for engine in ("vllm", "llamacpp")
        ),
        ("lmstudio", {"reasoning_effort": "none"}, {"reasoning_effort": "high"}),
        ("ollama", {"think": False}, {"think": "high"}),
    ],
)
async def test_a_short_reply_gets_no_reasoning_unless_an_effort_is_asked(provider, off, high):
    with ModelServer("4", "4", routes=THINKING_OLLAMA) as server:
        await talk(provider, server, request(max_tokens=200))
        await talk(provider, server, request(max_tokens=200, effort="high"))
    short, hard = server.requests
    assert (off.items() <= short.items(), limit_of(short)) == (True, 200)
    assert high.items() <= hard.items()
    assert limit_of(hard) > 8_000


async def test_an_unknown_server_gets_no_reasoning_field_until_its_model_has_reasoned():
    with ModelServer(*[thinker()] * 2) as server:
        assert (await talk("compatible", server, request(max_tokens=200))).message.text == "4"
    assert [body.get("reasoning_effort") for body in server.requests] == [None, "none"]


@pytest.mark.parametrize(
    ("provider", "complaint", "lowest"),
    [
        ("openai", "Unsupported value: 'none' for reasoning.effort", '"effort": "low"'),
        ("gemini", "Thinking level is not supported for this model", '"reasoning_effort": "low"'),
        ("openrouter", "Reasoning is mandatory for this endpoint", '"effort": "low"'),
        (
            "glm",
            "Invalid API parameter, please check the documentation",
            '"reasoning_effort": "low"',
        ),
        ("anthropic", '"thinking.type.disabled" is not supported', '"effort": "low"'),
    ],
)
async def test_a_model_that_cannot_stop_gets_its_lowest_effort_and_room(
    provider, complaint, lowest
):
    with ModelServer(*[taking(lambda b: lowest in json.dumps(b), complaint)] * 9) as server:
        async with connected(f"{provider}/model", server.url) as model:
            await hear(model, request(max_tokens=200))
            asked = len(server.requests)
            assert (await hear(model, request(max_tokens=200))).text == "4"
    assert len(server.requests) == asked + 1
    assert limit_of(server.requests[-1]) > 4_000


@pytest.mark.parametrize("shown", [True, False])
@pytest.mark.parametrize("provider", ["compatible", "openai", "anthropic", "glm", "ollama"])
async def test_a_reply_of_nothing_but_reasoning_is_asked_again_with_room_for_good(provider, shown):
    with ModelServer(*[thinker(shown=shown)] * 3, routes=THINKING_OLLAMA) as server:
        async with connected(f"{provider}/model", server.url) as model:
            first = await hear(model, request(max_tokens=120))
            second = await hear(model, request(max_tokens=120))
    assert (first.message.text, second.message.text) == ("4", "4")
    assert (len(first.of(Retrying)), len(second.of(Retrying))) == (1, 0)
    assert first.message.usage.output == 120 + 3_001


@pytest.mark.parametrize("text", ["<think>Let me see", "<think>Hmm</think>The answ"])
async def test_reasoning_that_is_written_in_the_text_counts_too(text):
    with ModelServer(AssistantMessage.of(text, stop_reason="length"), "4") as server:
        assert (await talk("vllm", server, request(max_tokens=120))).message.text == "4"


async def test_an_answer_that_is_simply_too_long_is_not_asked_again():
    with ModelServer(AssistantMessage.of("word " * 120, stop_reason="length")) as server:
        reply = (await talk("deepseek", server, request(max_tokens=120))).message
    assert (reply.stop_reason, len(server.requests)) == ("length", 1)


async def test_the_room_stays_within_the_window_and_then_reasoning_is_turned_off():
    def reply(body):
        return "4" if "chat_template_kwargs" in body else thinker(10**6)(body)

    with ModelServer(*[reply] * 5, window=8_192) as server:
        assert (await talk("vllm", server, request(max_tokens=2_048))).message.text == "4"
    assert max(map(limit_of, server.requests)) < 8_192


async def test_a_model_that_never_stops_reasoning_is_given_up_on():
    with ModelServer(*[thinker(10**6)] * 9) as server:
        reply = (await talk("glm", server, request(max_tokens=120))).message
    assert (reply.stop_reason, len(server.requests)) == ("length", 4)


async def test_stop_text_that_cut_the_reasoning_is_left_out():
    tripped = AssistantMessage(content=(ThinkingBlock(thinking="It would be"),))
    with ModelServer(tripped, "4") as server:
        assert (await talk("vllm", server, request(stop=["```"]))).message.text == "4"
    assert ["stop" in body for body in server.requests] == [True, False]


async def test_an_error_after_the_limit_is_just_a_cut_reply():
    error = {"error": {"code": 400, "message": "Token limit reached"}}
    with ModelServer(Raw([chunk("length", content="Half"), error, DONE])) as server:
        reply = (await talk("openrouter", server)).message
    assert (reply.text, reply.stop_reason) == ("Half", "length")


async def test_only_the_summary_is_dropped_when_only_it_is_rejected():
    def accepted(body):
        return "display" not in body["thinking"] and "summary" not in body.get("reasoning", {})

    with ModelServer(*[taking(accepted, "thinking.adaptive.display: Extra inputs")] * 2) as server:
        async with connected("anthropic/claude-opus-5", server.url) as model:
            await hear(model, request(tools=[READ]))
    assert [body["thinking"] for body in server.requests] == [ADAPTIVE, {"type": "adaptive"}]


async def test_an_older_claude_gets_a_budget_below_its_limit():
    can = {"thinking": {"supported": True, "types": {"adaptive": {"supported": False}}}}
    listed = {"/v1/models": {"data": [{"id": "model", "capabilities": can}]}}
    with ModelServer("4", routes=listed) as server:
        await talk("anthropic", server, request(effort="medium", max_tokens=100, temperature=0))
    (sent,) = server.requests
    assert 1_024 <= sent["thinking"]["budget_tokens"] < sent["max_tokens"]
    assert "temperature" not in sent


@pytest.mark.parametrize(
    ("status", "complaint"),
    [
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (400, "max_tokens: 16000 > 8192, which is the maximum for claude-3-5-haiku-20241022"),
        (402, "Use fewer max_tokens. You requested up to 16000 tokens, but can only afford 8192."),
    ],
)
async def test_an_output_limit_that_the_server_names_is_kept_to(status, complaint):
    with ModelServer(failure(status, complaint), "4") as server:
        await talk("openrouter", server, request(max_tokens=16_000))
    assert server.requests[1]["max_tokens"] == 8_192
