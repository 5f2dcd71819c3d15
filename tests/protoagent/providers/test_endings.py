"""Replies that go wrong under status 200, and errors whose meaning is in their body."""

import json

import pytest
from support import wire
from support.server import ModelServer, Raw
from support.talking import READ, request, talk
from support.wire import DONE, chunk

from agents.core.errors import ContextOverflow, ModelRefused, ProviderError
from agents.core.events import Notice, Retrying
from agents.testing import call
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.failures import Transient, failure

GEMINI = Endpoint("gemini", "chat", "http://127.0.0.1/v1", "secret-key")
HALF = chunk(content="Half")


def claude_refusing():
    events = wire.anthropic(call("read_file", path="a"))
    details = {"type": "refusal", "category": "cyber", "explanation": "It could enable harm."}
    events[-2]["delta"] = {"stop_reason": "refusal", "stop_details": details}
    return Raw(events)


def quota_error(quota, delay="34s", value="10"):
    violation = {"quotaId": quota, "quotaValue": value}
    details = [{"violations": [violation]}, {"retryDelay": delay}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return json.dumps([{"error": {"code": 429, "message": message, "details": details}}])


@pytest.mark.parametrize(
    ("provider", "events"),
    [
        *(
            ("glm", [HALF, chunk(reason), DONE])
            for reason in ("network_error", "error", "insufficient_system_resource")
        ),
        ("glm", [HALF, {"error": {"code": "1305", "message": "Busy"}}]),
        ("openrouter", [HALF, {"error": {"code": 502, "message": "Gone"}} | chunk("error")]),
        ("openrouter", [HALF, {"choices": [{"error": {"code": 429, "message": "Wait"}}]}]),
        ("anthropic", [{"type": "error", "error": {"type": "api_error", "message": "Oops"}}]),
        ("openai", [{"type": "error", "code": "server_error", "message": "Oops"}]),
        ("openai", [{"type": "response.failed", "response": {"error": {"code": "server_error"}}}]),
    ],
)
async def test_a_passing_fault_inside_a_stream_drops_the_reply_and_is_retried(provider, events):
    with ModelServer(Raw(events), "Whole") as server:
        heard = await talk(provider, server)
    assert (heard.message.text, len(heard.of(Retrying))) == ("Whole", 1)


@pytest.mark.parametrize(
    ("provider", "error"),
    [
        ("openrouter", {"code": 402, "message": "No credit. Mind the rate limit too"}),
        ("openrouter", {"code": 400, "message": "No credit is not it"}),
        ("openai", {"code": "insufficient_quota", "message": "No credit"}),
        ("anthropic", {"type": "invalid_request_error", "message": "No credit"}),
    ],
)
async def test_an_empty_account_or_a_bad_request_inside_a_stream_is_final(provider, error):
    with (
        ModelServer(Raw([{"type": "error", "error": error}]), "Unused") as server,
        pytest.raises(ProviderError, match="No credit"),
    ):
        await talk(provider, server)


@pytest.mark.parametrize(
    ("provider", "reply", "explanation"),
    [
        ("anthropic", claude_refusing(), r"It could enable harm. \(cyber\)"),
        ("glm", Raw([HALF, chunk("sensitive"), DONE]), "sensitive"),
        ("gemini", Raw([HALF, chunk("content_filter: RECITATION"), DONE]), "RECITATION"),
        ("compatible", Raw([chunk(refusal="I can"), chunk("stop", refusal="not.")]), "I cannot"),
        ("glm", Raw({"error": {"code": "1301", "message": "Unsafe"}}, 400), "Unsafe"),
        (
            "openai",
            Raw({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
            "content_filter",
        ),
        (
            "openai",
            Raw(
                {
                    "status": "completed",
                    "output": [{"type": "message", "content": [{"refusal": "No"}]}],
                }
            ),
            ": No",
        ),
    ],
)
async def test_a_refusal_ends_with_the_providers_explanation(provider, reply, explanation):
    with ModelServer(reply, "Unused") as server, pytest.raises(ModelRefused, match=explanation):
        await talk(provider, server, request(tools=[READ]))


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("glm", Raw([HALF, chunk("model_context_window_exceeded"), DONE])),
        (
            "anthropic",
            Raw({"type": "message", "content": [], "stop_reason": "model_context_window_exceeded"}),
        ),
    ],
)
async def test_a_full_window_asks_for_compaction(provider, reply):
    with ModelServer(reply) as server, pytest.raises(ContextOverflow):
        await talk(provider, server)


@pytest.mark.parametrize("arguments", ["", '{"path": "a"'])
async def test_an_unknown_reason_is_shown_and_completes_no_cut_call(arguments):
    begun = chunk(tool_calls=[{"function": {"name": "read_file", "arguments": arguments}}])
    with ModelServer(Raw([begun, chunk("moon_phase"), DONE])) as server:
        heard = await talk("glm", server, request(tools=[READ]))
    assert "moon_phase" in heard.of(Notice)[0].text
    assert "cut off" in heard.message.calls[0].malformed


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        (quota_error("RequestsPerMinutePerProject"), 34),
        (quota_error("RequestsPerMinutePerProject", "0.25s"), 0.25),
        ({"error": {"metadata": {"raw": quota_error("TokensPerMinute", "7s")}}}, 7),
        ({"error": {"message": "Rate limit reached. Please try again in 1m2.5s."}}, 62.5),
        ({"error": {"message": "Please retry in 250ms."}}, 0.25),
    ],
)
def test_a_wait_is_read_from_the_body(body, seconds):
    assert failure(GEMINI, body, 429).wait == seconds


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (quota_error("RequestsPerDayPerProject"), "daily quota (RequestsPerDayPerProject)"),
        (quota_error("TokensPerMinute", value="0"), "(TokensPerMinute) is 0"),
        ({"error": {"message": "Quota exceeded, limit: 0, model: x. Retry in 3s."}}, "is 0"),
        ({"error": {"message": "Rate limit exceeded: free-models-per-day"}}, "daily quota"),
    ],
)
def test_a_quota_that_no_wait_restores_is_final_and_named(body, named):
    error = failure(GEMINI, body, 429)
    assert not isinstance(error, Transient)
    assert named in str(error)


@pytest.mark.parametrize(
    "raw", ["Bad key secret-key", json.dumps([{"error": {"message": "Bad key secret-key"}}])]
)
def test_a_gateways_stock_phrase_gives_way_to_the_cause(raw):
    metadata = {"provider_name": "Google", "raw": raw}
    body = {"error": {"message": "Provider returned error", "metadata": metadata}}
    assert str(failure(GEMINI, body, 400)).endswith("400: Google: Bad key [redacted].")
