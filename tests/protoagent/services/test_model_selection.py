from contextlib import nullcontext

import pytest
from support.server import ModelServer, closed_url

from protoagent.services.connections import ModelConnections
from protoagent.services.model_selection import ModelSelector
from protoagent.services.models import Offer
from protoagent.services.options import Options
from protoagent.settings.config import load_config


class Prompts:
    def __init__(self, agrees=True, key=None):
        self.asked, self._agrees, self._key = [], agrees, key

    async def consent(self, request):
        self.asked.append(request.title)
        return self._agrees

    async def api_key(self, provider):
        self.asked.append(provider)
        return self._key

    def progress(self):
        return nullcontext(lambda event: None)


def selector(root, **options):
    return ModelSelector(load_config(None), Options(root, **options))


@pytest.mark.parametrize(("saved", "owner"), [('model = "vllm/a"', "vllm"), ("", "compatible")])
async def test_a_new_default_never_inherits_the_old_address(tmp_path, home, saved, owner):
    (home / "config.toml").write_text(f'{saved}\nbase_url = "http://127.0.0.1:9"\n')
    assert (await selector(tmp_path).select_model(Offer("openai/b", False), Prompts())).is_default
    config = load_config(None)
    assert (config.model, config.base_url) == ("openai/b", None)
    assert config.providers[owner].base_url == "http://127.0.0.1:9"


async def test_a_model_that_needs_the_command_lines_address_is_no_default(tmp_path):
    offer, addressed = Offer("compatible/a", True), selector(tmp_path, base_url=closed_url())
    assert not (await addressed.select_model(offer, Prompts())).is_default
    assert load_config(None).model is None


@pytest.mark.parametrize(
    ("offer", "question"),
    [
        (Offer("team/b", local=False), "Leave this machine?"),
        (Offer("openai/b", local=True, needs_key=True), "openai"),
        (Offer("ollama/b", local=True, needs_download=True), "Download this model?"),
    ],
)
async def test_a_refusal_at_any_question_changes_nothing(tmp_path, monkeypatch, offer, question):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    chooser, prompts = selector(tmp_path, model="vllm/a"), Prompts(agrees=False)
    chooser.connections = ModelConnections(chooser.options, chooser.config, lambda event: None)
    assert await chooser.select_model(offer, prompts) is None
    assert prompts.asked == [question]
    assert (chooser.connections.spec, load_config(None).model) == ("vllm/a", None)


async def test_a_model_that_ollama_forwards_is_remote_before_the_switch(tmp_path):
    tags = {"models": [{"name": "big:latest", "remote_host": "https://cloud.example"}]}
    with ModelServer(routes={"/api/tags": tags}) as ollama:
        offer = await selector(tmp_path, model="ollama/a", base_url=ollama.url).offer_for(
            "Ollama/big"
        )
    assert not offer.local


async def test_a_server_that_is_down_is_a_problem_beside_the_other_offers(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTOAGENT_PROBE", "off")
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    survey = await selector(tmp_path, base_url=closed_url()).survey()
    assert survey.problems
    assert survey.offers
