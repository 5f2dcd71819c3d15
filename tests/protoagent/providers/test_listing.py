import pytest
from support.server import ModelServer, Raw, closed_url, failure
from support.talking import connected, hear, info_of

from agents.core.errors import ContextOverflow, ProviderError
from agents.core.model import Price
from protoagent.providers.discovery import list_models
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.facts import parameters_in


def listing(**fields):
    return {"/v1/models": {"data": [{"id": "model", **fields}]}}


LLAMA = listing(id="x.gguf", owned_by="llamacpp", meta={"n_ctx": 8_000, "n_ctx_train": 99_000})
PROPS = {"default_generation_settings": {"n_ctx": 2_000}}
STUDIO = {"models": [{"key": "model", "loaded_instances": [{"config": {"context_length": 6_000}}]}]}
OLD_STUDIO = {"data": [{"id": "model", "loaded_context_length": 5_000, "max_context_length": 9e4}]}


@pytest.mark.parametrize(
    ("provider", "routes", "window"),
    [
        ("vllm", listing(max_model_len=7_000), 7_000),
        ("openrouter", listing(context_length=64_000), 64_000),
        ("compatible", LLAMA, 8_000),
        ("compatible", LLAMA | {"/props": PROPS}, 2_000),
        ("lmstudio", listing() | {"/api/v1/models": STUDIO}, 6_000),
        ("lmstudio", listing() | {"/api/v0/models": OLD_STUDIO}, 5_000),
        ("compatible", listing(max_model_len="many", meta=[], pricing=3), 32_768),
        ("compatible", {"/v1/models": Raw("[1, 2]")}, 32_768),
        ("compatible", {"/v1/models": failure(500, "broken")}, 32_768),
    ],
)
async def test_the_loaded_window_is_found_and_the_users_overrides_it(provider, routes, window):
    with ModelServer(routes=routes) as server:
        assert (await info_of(f"{provider}/model", server)).window == window
        assert (await info_of(f"{provider}/model", server, window=999)).window == 999


@pytest.mark.parametrize(
    ("provider", "routes", "advice"),
    [
        ("lmstudio", listing(), "Load the model"),
        ("compatible", listing(owned_by="library"), "ollama/"),
    ],
)
async def test_a_server_that_truncates_silently_is_given_little(provider, routes, advice):
    events = []
    with ModelServer(routes=routes) as server:
        assert (await info_of(f"{provider}/model", server, events=events)).window == 4_096
    assert advice in events[0].text


async def test_a_plain_server_is_asked_one_question():
    with ModelServer() as server:
        await info_of("compatible/model", server)
    assert [each.path for each in server.received] == ["/v1/models"]


async def test_a_model_that_is_still_loading_is_waited_for():
    events, answers = [], iter([failure(503, "Loading model"), LLAMA["/v1/models"]])
    props = {"chat_template_caps": {"supports_tools": False}}
    with ModelServer(routes={"/v1/models": lambda _: next(answers), "/props": props}) as server:
        info = await info_of("compatible/model", server, events=events)
    assert (events[0].phase, info.window, info.tools) == ("loading", 8_000, False)


@pytest.mark.parametrize(
    ("pricing", "price"),
    [
        ({"prompt": "0.000002", "completion": "0.000008"}, (2, 8, 2, 2)),
        ({"prompt": "0", "completion": "0"}, (0, 0, 0, 0)),
        ({"prompt": "-1", "completion": "-1"}, None),
    ],
)
async def test_prices_are_taken_from_the_server(pricing, price):
    with ModelServer(routes=listing(pricing=pricing, supported_parameters=["seed"])) as server:
        info = await info_of("openrouter/model", server)
    assert info.price == (price and Price(**dict(zip(Price.model_fields, price, strict=True))))
    assert info.tools is False


async def test_a_usual_port_that_another_program_holds_is_passed_over():
    with ModelServer(routes={"/v1/models": None}) as website, ModelServer() as server:
        first, second, third = (
            Endpoint("llamacpp", "chat", f"{url}/v1")
            for url in (closed_url(), website.url, server.url)
        )
        assert (await list_models([first, second, third]))[0] is third
        with pytest.raises(ProviderError, match=website.url):
            await list_models([first, second])


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Qwen/Qwen2.5-Coder-7B-Instruct", 7e9),
        ("qwen3-coder:30b-a3b-q4_K_M", 30e9),
        ("mixtral-8x7b", 56e9),
        ("SmolLM2-135M", 135e6),
        ("llama3.2_1.5b", 1.5e9),
        ("long-1M-14B", 14e9),
        ("gpt-4o-mini-8bit", None),
    ],
)
def test_a_size_is_read_from_a_name(name, parameters):
    assert parameters_in(name) == parameters


async def test_a_server_that_lists_no_window_is_asked_for_its_properties():
    props = {"default_generation_settings": {"n_ctx": 4096}}
    with ModelServer(routes={"/v1/models": None, "/props": props}) as server:
        assert (await info_of("compatible/model", server)).window == 4096


def lm_studio(loads=True):
    """Routes of an LM Studio whose model is not loaded yet."""
    can = {"vision": True, "trained_for_tool_use": True, "reasoning": {"allowed_options": ["on"]}}
    model = {"key": "model", "params_string": "30B-A3B", "max_context_length": 20_000}
    model |= {"capabilities": can, "loaded_instances": []}

    def load(order):
        config = {"context_length": order.get("context_length", 4_096)}
        model["loaded_instances"] = [{"id": "model", "config": config}]
        return Raw({"status": "loaded"})

    routes = {"/api/v1/models": {"models": [model]}, "/api/v1/models/load": load if loads else None}
    return ModelServer(load, routes=listing() | routes)


@pytest.mark.parametrize(("asked", "window"), [(None, 16_384), (9_000, 9_000), (99_000, 20_000)])
async def test_lm_studio_loads_the_model_with_a_useful_window(asked, window):
    events = []
    with lm_studio() as server:
        info = await info_of("lmstudio/model", server, window=asked, events=events)
    assert (info.window, info.parameters) == (window, 30e9)
    assert info.tools is info.images is info.reasons is True
    assert any("cannot raise" in str(event) for event in events) == (asked == 99_000)


async def test_an_lm_studio_that_takes_no_order_to_load_is_left_to_load_and_then_asked():
    with lm_studio(loads=False) as server:
        assert (await info_of("lmstudio/model", server)).window == 4_096


@pytest.mark.parametrize(
    ("spec", "least_window", "images"),
    [
        ("openai/gpt-5.4", 1_000_000, True),
        ("gemini/gemini-3.1-pro-preview", 1_048_576, True),
        ("glm/glm-5.1", 202_752, False),
        ("deepseek/deepseek-v4-pro", 1_000_000, None),
        ("anthropic/claude-opus-5", 1_000_000, True),
    ],
)
async def test_published_data_fills_in_what_a_vendor_does_not_list(spec, least_window, images):
    events = []
    with ModelServer(routes=listing()) as server:
        info = await info_of(spec, server, events=events)
    assert (info.window >= least_window, info.window_assumed, events) == (True, False, [])
    assert (info.images, info.reasons) == (images, True)
    assert info.output_limit >= 64_000
    assert 0 < info.price.cache_read < info.price.input < info.price.output


async def test_the_server_and_the_user_come_before_published_data():
    routes = listing(id="claude-opus-5", max_input_tokens=50_000, max_tokens=7_000)
    with ModelServer(routes=routes) as server:
        info = await info_of("anthropic/claude-opus-5", server)
        assert (await info_of("anthropic/claude-opus-5", server, window=999)).window == 999
    assert (info.window, info.output_limit) == (50_000, 7_000)


@pytest.mark.parametrize("spec", ["openai/unheard-of", "compatible/gpt-5.4"])
async def test_a_window_that_is_only_assumed_is_shown_as_such(spec):
    events = []
    with ModelServer(routes=listing()) as server:
        info = await info_of(spec, server, events=events)
    assert (info.window_assumed, info.price) == (True, None)
    assert "Assuming" in events[0].text
    assert "--window" in events[0].text


async def test_an_assumed_window_is_corrected_upwards_too():
    said = "This model's maximum context length is 500000 tokens"
    with ModelServer(failure(400, said), routes=listing()) as server:
        async with connected("deepseek/model", server.url) as model:
            with pytest.raises(ContextOverflow):
                await hear(model)
    assert (model.info.window, model.info.window_assumed) == (500_000, False)
