import asyncio
import time
from email.utils import formatdate

import pytest
from support.server import ModelServer, Raw, closed_url, failure
from support.talking import connected, hear, request, talk
from support.wire import chunk

from agents.core.errors import ContextOverflow, ProviderError
from agents.core.events import Notice, Retrying
from agents.testing import ScriptedProvider
from protoagent.providers.client import transport_options
from protoagent.providers.connect import with_fallbacks
from protoagent.providers.endpoints import find_endpoints
from protoagent.providers.failures import Transient, Unreachable
from protoagent.providers.retries import RetryingProvider
from protoagent.settings.config import Config, ProviderConfig


async def first_wait(reply):
    with ModelServer(reply) as server:
        async with connected("compatible/model", server.url) as model:
            stream = model.stream(request())
            waiting = await anext(stream)
            sleeper = asyncio.create_task(anext(stream))
            await asyncio.sleep(0)
            sleeper.cancel()
            with pytest.raises(asyncio.CancelledError):
                await sleeper
    assert len(server.requests) == 1
    return waiting.seconds


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry_after": "90"}, 90),
        ({"retry_after": "90", "retry_after_ms": "60000"}, 60),
        ({"retry_after": "soon"}, 0.5),
    ],
)
async def test_the_wait_is_shown_and_can_be_cancelled(headers, seconds):
    assert await first_wait(failure(429, "Slow down", **headers)) == seconds


async def test_the_wait_may_be_given_as_a_date():
    date = formatdate(time.time() + 100, usegmt=True)
    assert 40 < await first_wait(failure(429, "Slow down", retry_after=date)) <= 100


async def test_a_server_may_ask_for_a_retry_of_any_status():
    assert await first_wait(failure(400, "Again", x_should_retry="true")) == 0.5


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (failure(429, "Slow down", retry_after="3600"), "wait of 3,600 s"),
        (failure(429, "insufficient_quota"), "insufficient_quota"),
        (failure(500, "No", x_should_retry="false"), "500: No"),
        (failure(500, "System message must be at the beginning"), "at the beginning"),
        (failure(500, "Conversation roles must alternate user/assistant"), "alternate"),
        (failure(404, "No such model"), "protoagent models"),
        (
            Raw("<html><title>Access denied</title>" + "x" * 9_000, 403),
            "403: Access denied. No key",
        ),
        (Raw('[{"error": {"message": "Bad turn"}}]', 400), "400: Bad turn.$"),
    ],
)
async def test_what_would_only_fail_again_is_not_retried(reply, said):
    with ModelServer(reply, "Unused") as server, pytest.raises(ProviderError, match=said):
        await talk("compatible", server)
    assert len(server.requests) == 1


async def test_retries_come_to_an_end():
    model = ScriptedProvider.always(Transient("Busy."))
    with pytest.raises(ProviderError, match=r"Busy\. Gave up after 3 tries"):
        await hear(RetryingProvider(model, waits=[0, 0]))
    assert len(model.requests) == 3


async def test_a_network_gets_another_chance_and_a_local_server_does_not():
    remote = ScriptedProvider(Unreachable("Down."), "Hi", local=False)
    assert (await hear(RetryingProvider(remote, waits=[0]))).text == "Hi"
    with pytest.raises(Unreachable):
        await hear(RetryingProvider(ScriptedProvider(Unreachable("Down."), "Hi", local=True)))


@pytest.mark.parametrize("provider", ["ollama", "llamacpp", "lmstudio", "vllm"])
def test_a_server_of_the_users_own_may_take_any_time_to_reply(provider):
    connect, read, *_ = transport_options(find_endpoints(provider, Config())[0])["timeout"]
    assert connect < 5
    assert read is None


def falling_back(first_url, events, **spares):
    providers = {name: ProviderConfig(base_url=url, local=False) for name, url in spares.items()}
    config = Config(providers=providers, fallback=tuple(f"{name}/model" for name in spares))
    return with_fallbacks("compatible/model", config, base_url=first_url, emit=events.append)


async def test_a_fallback_is_left_alone_until_the_model_fails_and_is_then_kept():
    with (
        ModelServer("1", failure(400, "Gone")) as first,
        ModelServer("2", "3", window=8_000) as spare,
    ):
        async with falling_back(first.url, [], dead=closed_url(), spare=spare.url) as model:
            assert (await hear(model)).text == "1"
            assert spare.received == []
            heard = await hear(model, request(max_tokens=16_000))
            assert (heard.message.text, (await hear(model)).text) == ("2", "3")
            assert model.info.spec == "spare/model"
    (notice,) = heard.of(Notice)
    assert all(
        part in notice.text for part in ("Gone", "dead/model", "spare/model, which is remote")
    )
    assert heard.of(Retrying)
    assert spare.requests[0]["max_tokens"] == 2_000


async def test_a_fallback_stands_in_for_a_server_that_is_down():
    events = []
    with ModelServer("Hi") as spare:
        async with falling_back(closed_url(), events, spare=spare.url) as model:
            assert (await hear(model)).text == "Hi"
    assert "connection refused" in events[0].text


async def test_a_fallback_takes_over_from_a_model_that_refuses():
    with (
        ModelServer(Raw([chunk("content_filter", content="Ha")])) as first,
        ModelServer("Hi") as spare,
    ):
        async with falling_back(first.url, [], spare=spare.url) as model:
            assert (await hear(model)).message.text == "Hi"
    assert len(first.requests) == 1


async def test_an_overflow_is_left_to_compaction():
    with ModelServer(failure(400, "prompt is too long")) as first, ModelServer() as spare:
        async with falling_back(first.url, [], spare=spare.url) as model:
            with pytest.raises(ContextOverflow):
                await hear(model)
    assert spare.received == []


async def test_a_vendors_key_alone_never_makes_it_a_fallback(monkeypatch):
    with ModelServer(failure(400, "Gone")) as first, ModelServer("Hi") as vendor:
        monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-is-set")
        monkeypatch.setenv("OPENAI_BASE_URL", vendor.url)
        async with falling_back(first.url, []) as model:
            with pytest.raises(ProviderError, match="Gone"):
                await hear(model)
    assert vendor.received == []


async def test_a_fallback_of_the_same_provider_shares_its_address():
    config = Config(fallback=("compatible/other",))
    with ModelServer(failure(404, "Gone"), "Hi") as server:
        async with with_fallbacks(
            "compatible/model", config, base_url=server.url, emit=print
        ) as model:
            assert (await hear(model)).message.model == "other"


async def test_a_fallback_stands_in_for_an_embedded_model_that_is_missing():
    with ModelServer("Hi") as spare:
        config = Config(base_url=spare.url, fallback=("compatible/model",))
        async with with_fallbacks("embedded/absent.gguf", config, emit=print) as model:
            assert (await hear(model)).text == "Hi"
