import json

import pytest
from support.server import ModelServer, Raw
from support.talking import READ, connected, hear, info_of, request, talk

from agents.core.errors import ContextOverflow, ProviderError
from agents.core.events import Notice
from protoagent.settings.config import Config, ProviderConfig

MISSING = Raw({"error": "model 'model' not found"}, 404)


def shown(*capabilities, trained=131_072, **fields):
    details = {"qwen.context_length": trained, "general.parameter_count": 7_600_000_000}
    facts = {"capabilities": ["completion", *capabilities], "model_info": details}
    return {"/api/show": facts | fields}


def running(**fields):
    return {"/api/ps": {"models": [{"name": "model:latest", **fields}]}}


async def test_every_request_pins_the_window_and_forbids_truncation():
    with ModelServer("1", "2", routes=shown("tools")) as server:
        async with connected("ollama/model", server.url) as model:
            await hear(model, request(tools=[READ], max_tokens=50))
            await hear(model, request(seed=3, stop=["x"]))
    first, second = server.requests
    assert first["options"] == {"num_ctx": model.info.window, "num_predict": 50}
    assert second["options"] == {"num_ctx": model.info.window, "seed": 3, "stop": ["x"]}
    for body in server.requests:
        assert (body["truncate"], body["shift"], body["keep_alive"]) == (False, False, "30m")
    assert (model.info.parameters, model.info.tools, model.info.local) == (7.6e9, True, True)


@pytest.mark.parametrize(
    ("routes", "asked", "window"),
    [
        (shown(), None, 16_384),
        (shown(trained=8_192), None, 8_192),
        (shown() | running(context_length=4_096), None, 16_384),
        (shown() | running(context_length=65_536), None, 65_536),
        (shown(parameters='stop "x"\nnum_ctx      12000'), None, 12_000),
        (shown(parameters="num_ctx 12000"), 2_048, 2_048),
        (shown(trained=8_192), 32_768, 8_192),
        (shown(remote_host="https://cloud.invalid"), None, 131_072),
    ],
)
async def test_the_window_is_what_the_server_will_really_load(routes, asked, window):
    events = []
    with ModelServer(routes=routes) as server:
        assert (await info_of("ollama/model", server, window=asked, events=events)).window == window
    assert bool(events) == (window < (asked or 0))


@pytest.mark.parametrize(
    ("name", "routes"),
    [("big", shown(remote_host="https://cloud.invalid")), ("big:cloud", shown())],
)
async def test_a_model_that_is_forwarded_to_a_cloud_is_remote(name, routes):
    with ModelServer(routes=routes) as server:
        assert not (await info_of(f"ollama/{name}", server)).local


@pytest.mark.parametrize(
    ("name", "capabilities", "fields", "think"),
    [
        ("plain", [], {}, False),
        ("qwen", ["thinking"], {}, True),
        ("qwen", ["thinking"], {"max_tokens": 20}, False),
        ("qwen", ["thinking"], {"stop": ["\n"]}, False),
        ("gpt-oss:20b", ["thinking"], {}, "medium"),
        ("gpt-oss:20b", ["thinking"], {"max_tokens": 20}, "low"),
    ],
)
async def test_thinking_is_always_set_explicitly(name, capabilities, fields, think):
    with ModelServer("Hi", routes=shown(*capabilities)) as server:
        async with connected(f"ollama/{name}", server.url) as model:
            await hear(model, request(**fields))
    assert server.requests[0]["think"] == think


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ range .Messages }}{{ .Content }}{{ if not $last }}</s>{{ end }}{{ end }}", "def f"),
        ("{{ .Prompt }}{{ .Response }}</s>", "def f"),
        ("{{ range .Messages }}{{ .Content }}</s>{{ end }}", " f"),
        ("{{ .Prompt }}", " f"),
    ],
)
async def test_a_prefill_is_sent_only_if_the_template_leaves_it_open(template, text):
    with ModelServer(" f", routes=shown(template=template)) as server:
        assert (await talk("ollama", server, request(prefill="def"))).text == text
    assert (server.requests[0]["messages"][-1]["content"] == "def") == (text == "def f")


async def test_a_schema_is_also_shown_to_the_model():
    with ModelServer("{}") as server:
        await talk("ollama", server, request(schema={"title": "verdict"}))
    assert server.requests[0]["format"] == {"title": "verdict"}
    assert "verdict" in server.requests[0]["messages"][0]["content"]


async def test_a_call_without_an_id_gets_one():
    calls = [{"function": {"name": "read_file", "arguments": {"path": "a"}}}]
    with ModelServer(Raw(json.dumps({"done": True, "message": {"tool_calls": calls}}))) as server:
        (made,) = (await talk("ollama", server, request(tools=[READ]))).message.calls
    assert made.id.isalnum()
    assert made.arguments == {"path": "a"}


@pytest.mark.parametrize(
    "said",
    [
        "the prompt is longer than the context length currently available to the model",
        "the input length exceeds the context length",
        "the request exceeds the available context size, try increasing it",
    ],
)
@pytest.mark.parametrize("status", [200, 400, 500])
async def test_each_wording_of_an_overflow_is_known(said, status):
    with ModelServer(Raw({"error": said}, status)) as server, pytest.raises(ContextOverflow):
        await talk("ollama", server)


async def test_a_model_that_takes_no_tools_gets_them_as_text():
    with ModelServer(Raw({"error": "model does not support tools"}, 400), "Hi") as server:
        await talk("ollama", server, request(tools=[READ]))
    assert ["tools" in body for body in server.requests] == [True, False]


async def test_a_swallowed_call_is_asked_for_again_without_tools():
    with ModelServer("", "Hi") as server:
        assert (await talk("ollama", server, request(tools=[READ]))).message.text == "Hi"
    assert "tools" not in server.requests[1]


async def test_a_model_that_spills_from_the_gpu_is_reported_once():
    with ModelServer("1", "2", routes=running(size=100, size_vram=75)) as server:
        async with connected("ollama/model", server.url) as model:
            notices = [(await hear(model)).of(Notice) for _ in "12"]
    assert [[notice.text[:12] for notice in each] for each in notices] == [["25% of model"], []]


async def test_a_model_that_is_named_but_missing_is_downloaded():
    events, answers = [], iter([MISSING, shown()["/api/show"]])
    steps = Raw([{"status": "pulling", "completed": 5, "total": 9}, {"status": "success"}])
    with ModelServer(routes={"/api/show": lambda _: next(answers), "/api/pull": steps}) as server:
        assert (await info_of("ollama/model", server, events=events)).parameters
    assert (events[0].phase, events[0].done, events[0].total) == ("downloading", 5, 9)


async def test_nothing_is_downloaded_unasked_to_another_machine():
    config = Config(providers={"ollama": ProviderConfig(local=False)})
    with (
        ModelServer(routes={"/api/show": MISSING}) as server,
        pytest.raises(ProviderError, match="protoagent models pull ollama/model"),
    ):
        await info_of("ollama/model", server, config=config)
    assert [each.path for each in server.received] == ["/api/show"]


async def test_a_model_that_only_the_listing_marks_as_forwarded_is_remote():
    tags = {"models": [{"name": "model:latest", "remote_host": "https://cloud.invalid"}]}
    with ModelServer(routes={"/api/tags": tags}) as server:
        assert not (await info_of("ollama/model", server)).local


@pytest.mark.parametrize(("modelfile", "warned"), [("FROM x", True), ("RENDERER gemma4", False)])
async def test_a_model_that_was_imported_without_a_template_is_warned_of(modelfile, warned):
    events, shown = [], {"template": "{{ .Prompt }}", "modelfile": modelfile}
    with ModelServer(routes={"/api/show": shown}) as server:
        await info_of("ollama/model", server, events=events)
    assert any("no chat template" in event.text for event in events) == warned
