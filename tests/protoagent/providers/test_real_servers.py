"""The four protocols against real servers, with the smallest model."""

import os
import shutil
import subprocess
import time
from contextlib import aclosing

import httpx
import pytest
from support.embedded import tiny_gguf, tiny_server  # noqa: F401
from support.server import closed_url
from support.talking import READ, connected, hear, request

from agents.core.errors import ContextOverflow
from agents.core.messages import ToolResultMessage, UserMessage
from agents.testing import call
from protoagent.providers.anthropic import AnthropicMessages
from protoagent.providers.chat import ChatCompletions
from protoagent.providers.client import Client
from protoagent.providers.endpoints import find_endpoints
from protoagent.providers.facts import ModelFacts
from protoagent.providers.ollama import OllamaChat
from protoagent.providers.responses import OpenAIResponses
from protoagent.services.models import models_of
from protoagent.settings.config import Config
from protoagent.settings.keys import save_key

pytestmark = pytest.mark.real_model

ADAPTERS = {
    "llamacpp": ChatCompletions,
    "anthropic": AnthropicMessages,
    "openai": OpenAIResponses,
    "ollama": OllamaChat,
}
WINDOW = 2_048
MODELFILE = """PARAMETER num_thread 1
TEMPLATE "{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 -}}
<|im_start|>{{ .Role }}
{{ .Content }}{{ if not $last }}<|im_end|>
{{ else if ne .Role `assistant` }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"
"""


@pytest.fixture(scope="module")
def ollama_url(tiny_gguf, tmp_path_factory):  # noqa: F811
    """An Ollama of this test's own, whose one model is `tiny`."""
    if not shutil.which("ollama"):
        (pytest.fail if os.getenv("CI") else pytest.skip)("ollama is not on PATH")
    folder, url = tmp_path_factory.mktemp("ollama"), closed_url()
    own = {"HOME": str(folder), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    options = {"env": {"PATH": os.environ["PATH"], **own}, "cwd": folder}
    (folder / "Modelfile").write_text(f'FROM "{tiny_gguf}"\n{MODELFILE}')
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], stdout=log, stderr=log, **options) as server,
    ):
        try:
            _wait_for(url, server)
            subprocess.run(["ollama", "create", "tiny"], check=True, stderr=log, **options)
            yield url
        finally:
            server.terminate()


def _wait_for(url, server):
    for _ in range(300):
        try:
            return httpx.get(url, trust_env=False, timeout=60)
        except httpx.ConnectError:
            assert server.poll() is None, "ollama serve has ended"
            time.sleep(0.2)
    pytest.fail("ollama serve does not listen")


@pytest.fixture(params=ADAPTERS)
def served(request):
    """A provider and its address."""
    if request.param == "ollama":
        return "ollama", request.getfixturevalue("ollama_url")
    server = request.getfixturevalue("tiny_server")
    save_key(request.param, server.api_key)
    return request.param, server.base_url


async def test_a_reply_streams_and_an_overflow_is_refused(served):
    provider, url = served
    window = WINDOW if provider == "ollama" else None
    async with connected(f"{provider}/tiny", url, window=window) as model:
        heard = await hear(model, request(max_tokens=16))
        with pytest.raises(ContextOverflow):
            await hear(model, request(UserMessage.of("word " * 3 * WINDOW), max_tokens=1))
        info = model.info
    assert heard.text.strip() == heard.message.text.strip() != ""
    assert heard.message.usage.prompt > 10
    assert 0 < heard.message.usage.output <= 16
    assert (info.window, info.parameters // 10**6) == (WINDOW, 134)


async def test_calls_and_results_from_elsewhere_are_accepted_in_the_protocols_own_form(served):
    # This model has no tool template, so `connect` would turn them into text.
    provider, url = served
    reading = call("read_file", path="a.py")
    result = ToolResultMessage.answering(reading.calls[0], "x = 1")
    tools = [] if provider == "ollama" else [READ]
    history = request(
        UserMessage.of("What is in a.py?"), reading, result, tools=tools, max_tokens=1
    )
    client = Client(find_endpoints(provider, Config(), url)[0])
    async with (
        aclosing(client),
        aclosing(ADAPTERS[provider](client, ModelFacts("tiny", WINDOW))) as model,
    ):
        assert (await hear(model, history)).message.usage.prompt > 20


@pytest.mark.parametrize("served", ["llamacpp", "ollama"], indirect=True)
async def test_prefill_stop_and_schema_shape_the_reply(served):
    provider, url = served
    count = UserMessage.of("Count from 1 to 10.")
    schema = {"type": "object", "properties": {"n": {"enum": ["ten"]}}, "required": ["n"]}
    shaped = {"temperature": 0, "max_tokens": 24}
    async with connected(f"{provider}/tiny", url, window=WINDOW) as model:
        begun = await hear(model, request(count, prefill="1, 2, 3,", stop=["6"], **shaped))
        bound = await hear(model, request(count, schema=schema, **shaped))
    assert begun.text.strip() == begun.message.text.strip() == "1, 2, 3, 4, 5,"
    assert '"ten"' in bound.message.text


async def test_ollama_lists_its_model_and_keeps_it_loaded_between_roles(ollama_url):
    (offer,) = await models_of("ollama", Config(), ollama_url)
    assert (offer.spec, offer.local, offer.window) == ("ollama/tiny:latest", True, 8_192)
    async with connected("ollama/tiny", ollama_url, window=WINDOW) as model:
        await hear(model, request(max_tokens=1))
        await hear(model, request(tools=[READ], max_tokens=2))
    (loaded,) = httpx.get(f"{ollama_url}/api/ps", trust_env=False).json()["models"]
    assert loaded["context_length"] == WINDOW


async def test_the_embedded_engine_starts_from_its_spec(tiny_gguf):  # noqa: F811
    events = []
    async with connected(f"embedded/{tiny_gguf}", None, window=512, events=events) as model:
        heard = await hear(model, request(prefill="Well,", max_tokens=2))
        assert (model.info.window, model.info.local, model.info.tools) == (512, True, False)
    assert heard.text.startswith("Well,")
    assert events[-1].phase == "loading"
