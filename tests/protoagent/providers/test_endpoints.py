import pytest
from support.server import ModelServer, closed_url
from support.talking import connected, hear, talk

from agents.core.errors import ConfigError, ProviderError
from protoagent.providers.endpoints import find_endpoints, split_spec
from protoagent.providers.presets import PRESETS
from protoagent.settings.config import Config, ProviderConfig
from protoagent.settings.keys import KEY_VARIABLES, save_key


def endpoint(provider, url=None, **settings):
    return find_endpoints(provider, Config(**settings), url)[0]


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("localhost:8000", "http://localhost:8000/v1"),
        (" HTTP://0.0.0.0:8000/v1/ ", "http://127.0.0.1:8000/v1"),
        ("https://gateway.invalid/llm", "https://gateway.invalid/llm/v1"),
        ("https://gateway.invalid/v1beta/openai/", "https://gateway.invalid/v1beta/openai"),
        ("https://gateway.invalid/x/chat/completions", "https://gateway.invalid/x"),
    ],
)
def test_an_address_is_read_as_people_write_it(given, url):
    assert endpoint("compatible", given).url == url


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":5000", "http://127.0.0.1:5000"),
        ("[::]:5000", "http://127.0.0.1:5000"),
        ("[::1]", "http://[::1]:11434"),
        ('"box.invalid"', "http://box.invalid:11434"),
        ("https://box.invalid/ollama/api/", "https://box.invalid/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert endpoint("ollama").url == url


@pytest.mark.parametrize(
    "url", ["ftp://x", "http://", "http://x:port", "http://a b", "http://[", "http://x?key=hunter2"]
)
def test_what_is_no_address_is_refused(url):
    with pytest.raises(ConfigError, match="not a server's address") as caught:
        endpoint("compatible", url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("qwen", "PROVIDER/NAME"),
        ("ollama/", "PROVIDER/NAME"),
        ("olama/qwen", "Did you mean 'ollama'"),
        ("compatible/qwen", "--base-url"),
        ("anthropic/claude", "Set ANTHROPIC_API_KEY"),
    ],
)
async def test_a_model_that_cannot_be_meant_is_a_usage_error(spec, advice):
    with pytest.raises(ConfigError, match=advice):
        async with connected(spec, None):
            pass


def test_only_the_provider_is_case_blind():
    assert split_spec("OpenRouter/Qwen/Coder") == ("openrouter", "Qwen/Coder")


def test_the_configured_address_belongs_to_the_configured_model_alone():
    settings = {"model": "vllm/coder", "base_url": "http://gpu.invalid:8000"}
    assert endpoint("vllm", **settings).url == "http://gpu.invalid:8000/v1"
    assert "gpu" not in endpoint("deepseek", **settings).url


@pytest.mark.parametrize(
    ("provider", "url", "said", "local"),
    [
        ("vllm", "http://localhost:1", None, True),
        ("vllm", "http://10.0.0.5:1", None, False),
        ("vllm", "http://localhost.invalid:1", None, False),
        ("vllm", "http://localhost:1", False, False),
        ("openai", "http://localhost:1", None, False),
    ],
)
def test_local_means_on_this_machine_and_no_vendors(provider, url, said, local):
    assert endpoint(provider, url, providers={provider: ProviderConfig(local=said)}).local is local


def test_passwords_and_keys_are_not_shown():
    save_key("vllm", "hunter2-key")
    found = endpoint("vllm", "https://me:hunter2@gpu.invalid")
    assert found.key == "hunter2-key"
    assert "hunter2" not in found.address + repr(found)


def test_the_key_of_every_preset_is_one_that_child_processes_lose():
    assert PRESETS.keys() == KEY_VARIABLES.keys()


async def test_a_provider_of_the_users_own_has_its_key_window_and_price(monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "team-secret")
    price = {"input": 1, "output": 2, "cache_read": 0, "cache_write": 0}
    with ModelServer("Hi") as server:
        team = ProviderConfig(base_url=server.url, key_env="TEAM_KEY", window=9_000, price=price)
        async with connected("team/model", None, Config(providers={"team": team})) as model:
            await hear(model)
    assert (model.info.window, model.info.price.output) == (9_000, 2)
    assert server.received[-1].headers["authorization"] == "Bearer team-secret"


@pytest.fixture
def proxied(monkeypatch):
    def set_proxy(url):
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)

    return set_proxy


@pytest.mark.parametrize("provider", ["compatible", "openai"])
async def test_loopback_never_goes_through_a_proxy(provider, proxied):
    proxied(closed_url())
    with ModelServer("Hi") as server:
        assert (await talk(provider, server)).text == "Hi"


async def test_any_other_address_does(proxied):
    listed = {"data": [{"id": "model", "max_model_len": 7_000}]}
    with ModelServer(routes={"http://gpu.invalid/v1/models": listed}) as proxy:
        proxied(proxy.url)
        async with connected("vllm/model", "http://gpu.invalid") as model:
            assert (model.info.window, model.info.local) == (7_000, False)


async def test_a_socks_proxy_is_used_too(proxied):
    proxied(closed_url().replace("http", "socks5"))
    with pytest.raises(ProviderError, match="connection refused"):
        async with connected("vllm/model", "http://gpu.invalid"):
            pass


async def test_a_proxy_setting_that_cannot_be_used_is_named(proxied):
    proxied(closed_url().replace("http", "gopher"))
    with pytest.raises(ConfigError, match="HTTP_PROXY"):
        async with connected("vllm/model", "http://gpu.invalid"):
            pass
