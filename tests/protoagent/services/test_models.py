import pytest
from support.server import ModelServer, Raw, closed_url, failure

from agents.core.errors import ConfigError, ProviderError
from protoagent.providers.discovery import servers
from protoagent.services.models import discover, models_of, pull, survey
from protoagent.settings.config import Config, ProviderConfig


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "hub"


def at(**urls):
    return Config(providers={name: ProviderConfig(base_url=url) for name, url in urls.items()})


def ignore(_):
    pass


async def test_running_servers_come_before_downloads_and_vendors_without_a_key():
    tags = [{"name": "coder", "size": 4_700_000_000}, {"name": "big", "remote_host": "elsewhere"}]
    routes = {
        "/api/tags": {"models": [*tags, {"name": "vectors"}]},
        "/api/show": lambda body: {"capabilities": ["embedding"] if "vec" in str(body) else None},
        "/v1/models": {"data": [{"id": "chat"}, {"id": "text-embedding-small"}]},
        "/api/v0/models": {"data": [{"id": "chat", "loaded_context_length": 5_000}]},
    }
    with ModelServer(routes=routes) as server:
        offers = await discover(at(ollama=server.url, lmstudio=server.url))
    assert {offer.spec: offer.summary for offer in offers[:3]} == {
        "ollama/coder": "local, 4.7 GB, 16,384 tokens",
        "ollama/big": "remote, 16,384 tokens, Ollama forwards it to a cloud",
        "lmstudio/chat": "local, 5,000 tokens",
    }
    assert offers[3].provider == "embedded"
    assert offers[-1].is_vendor
    assert offers[-1].needs_key


async def test_a_vendor_is_contacted_only_when_the_user_asks(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "a-key-that-is-set")
    with ModelServer() as vendor:
        first = await discover(at(deepseek=vendor.url))
        assert [offer.needs_key for offer in first if offer.spec == "deepseek/"] == [False]
        assert vendor.received == []
        listed = (await survey(at(deepseek=vendor.url), ask_vendors=True)).offers[0]
    assert (listed.spec, listed.local) == ("deepseek/model", False)


async def test_what_is_wrong_with_one_provider_does_not_hide_the_others(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "pasted with spaces")
    with ModelServer() as server:
        found = await survey(at(down=closed_url(), up=server.url), ask_vendors=False)
    assert found.offers[0].spec == "up/model"
    assert "GEMINI_API_KEY" in found.problems[0]
    assert "Cannot reach down" in found.problems[1]


def test_the_usual_ports_are_tried_unless_that_is_turned_off(monkeypatch):
    config = at(vllm="http://gpu.invalid")
    assert servers(config) == {"vllm": True}
    monkeypatch.delenv("PROTOAGENT_PROBE")
    assert servers(config) == {"ollama": False, "llamacpp": False, "lmstudio": False, "vllm": True}


async def test_a_model_that_is_ready_in_the_cache_is_listed_once(hub):
    for repo, file in [("Lab--Tiny", "tiny.gguf"), ("Lab--Raw", "model.safetensors")]:
        (folder := hub / f"models--{repo}/snapshots/abc").mkdir(parents=True)
        (folder / file).write_bytes(b"GGUF")
    for config, spec in [(Config(), "Lab/Tiny"), (Config(model="embedded/lab/tiny"), "lab/tiny")]:
        offers = await models_of("embedded", config)
        assert [o.spec for o in offers if not o.needs_download] == [f"embedded/{spec}"]


async def test_an_embedded_model_from_the_config_is_listed(tmp_path):
    (tmp_path / "own.gguf").write_bytes(b"GGUF")
    config = Config(fallback=(f"embedded/{tmp_path}/own.gguf",))
    own = (await models_of("embedded", config))[-1]
    assert (own.spec, own.needs_download) == (config.fallback[0], False)
    await pull(own.spec, config, ignore)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Raw([{"status": "pulling"}, {"error": "file does not exist"}]), "file does not exist"),
        (Raw([{"status": "pulling"}]), "broke off"),
        (failure(500, "disk full"), "disk full"),
    ],
)
async def test_a_download_that_fails_says_why(reply, said):
    with (
        ModelServer(routes={"/api/pull": reply}) as server,
        pytest.raises(ProviderError, match=said),
    ):
        await pull("ollama/coder", Config(), ignore, server.url)


async def test_pulling_needs_a_server_that_downloads():
    with pytest.raises(ConfigError, match="only embedded and ollama"):
        await pull("vllm/coder", Config(), ignore)
    with pytest.raises(ProviderError, match="ollama serve"):
        await pull("ollama/coder", Config(), ignore, closed_url())
