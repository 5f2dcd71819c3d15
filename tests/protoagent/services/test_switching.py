from support.server import ModelServer, closed_url

from protoagent.services.options import Options
from protoagent.services.switching import Switchboard
from protoagent.settings.config import load_config


def board(root, **options):
    return Switchboard(load_config(None), Options(root, **options))


def test_a_new_default_never_inherits_the_old_ones_address(tmp_path, home):
    (home / "config.toml").write_text('model = "vllm/a"\nbase_url = "http://127.0.0.1:9"\n')
    assert board(tmp_path).keep_as_default("openai/b")
    config = load_config(None)
    assert (config.model, config.base_url) == ("openai/b", None)
    assert config.providers["vllm"].base_url == "http://127.0.0.1:9"


def test_a_model_that_needs_the_command_lines_address_is_no_default(tmp_path):
    assert not board(tmp_path, base_url=closed_url()).keep_as_default("compatible/a")
    assert load_config(None).model is None


async def test_a_model_that_ollama_forwards_is_remote_before_the_switch(tmp_path):
    tags = {"models": [{"name": "big:latest", "remote_host": "https://cloud.example"}]}
    with ModelServer(routes={"/api/tags": tags}) as ollama:
        offer = await board(tmp_path, model="ollama/a", base_url=ollama.url).offer_for("Ollama/big")
    assert not offer.local


async def test_a_server_that_is_down_is_a_problem_beside_the_other_offers(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTOAGENT_PROBE", "off")
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    survey = await board(tmp_path, base_url=closed_url()).survey()
    assert survey.problems
    assert survey.offers
