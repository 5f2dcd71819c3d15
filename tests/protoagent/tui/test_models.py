import json
import re
import threading

from support.server import ModelServer, Raw, closed_url, failure
from support.tui import change, opened

from agents.core.messages import UserMessage
from protoagent.services.history import open_conversation
from protoagent.settings.config import load_config

KEY = "a-very-secret-key"
UNSET = {"model": None, "base_url": None}


def configure(home, **providers):
    tables = (f'[providers.{name}]\nbase_url = "{url}"\n' for name, url in providers.items())
    (home / "config.toml").write_text("".join(tables))


async def test_the_first_start_opens_the_picker_and_keeps_the_choice(shop, home):
    with ModelServer("Hello.") as studio:
        configure(home, lmstudio=studio.url, vllm=closed_url())
        async with opened(shop, **UNSET) as tui:
            await tui.dialog("Choose a model", "lmstudio/model", "local", "embedded/", "needs key")
            await tui.press("escape")
            await tui.send("What is the rate?")
            await tui.dialog("Choose a model", "lmstudio/model")
            await tui.press("enter")
            await tui.shows("Hello.", "lmstudio/model local")
    assert load_config(None).model == "lmstudio/model"


async def test_moving_to_a_hosted_model_takes_a_key_warns_and_keeps_the_conversation(shop, home):
    with ModelServer("Five.") as vendor:
        configure(home, anthropic=vendor.url)
        async with opened(shop, "Twenty percent.") as tui:
            await tui.send("What is the rate?")
            await tui.shows("Completed")
            await tui.idle()
            await tui.send("/model")
            await tui.dialog("compatible/model", "in use")
            await tui.type("anthropic")
            await tui.press("ctrl+k")
            await tui.dialog("API key for anthropic")
            await tui.paste(KEY)
            await tui.shows("•" * len(KEY))
            await tui.press("enter")
            await tui.dialog("Models at anthropic", "anthropic/model")
            await tui.press("enter")
            await tui.dialog("Leave this machine?")
            assert vendor.requests == []
            await tui.press("y")
            await tui.shows("anthropic/model remote")
            await tui.send("What is the fee?")
            await tui.shows("Five.")
    assert "Twenty percent." in json.dumps(vendor.requests[0])
    assert vendor.received[-1].headers["x-api-key"] == KEY


async def test_a_switch_that_is_declined_or_fails_keeps_the_old_model(shop, home):
    configure(home, anthropic=closed_url(), vllm=closed_url())
    async with opened(shop, "Still here.") as tui:
        await tui.shows("model local")
        await tui.send("/model anthropic/any")
        await tui.dialog("Leave this machine?")
        await tui.press("n")
        await tui.send("/model tester vllm/any")
        await tui.shows("There is no role tester")
        await tui.send("/model vllm/[/x]")
        await tui.shows("vllm serve")
        await tui.send("What is the rate?")
        await tui.shows("Still here.", "compatible/model local")
    assert load_config(None).model is None


async def test_the_picker_opens_with_the_recent_models_that_can_still_be_had(shop, home):
    with ModelServer() as studio:
        configure(home, lmstudio=studio.url, vllm=closed_url(), anthropic=closed_url())
        for spec in ("vllm/gone", "lmstudio/model", "anthropic/earlier"):
            conversation = open_conversation(shop, None)
            conversation.note_model(spec)
            conversation.append([UserMessage.of("Hello")])
        async with opened(shop) as tui:
            await tui.send("/model")
            await tui.dialog("Recent", "On this machine")
            recent = tui.text.partition("Recent")[2].partition("On this machine")[0]
    assert sorted(re.findall(r"\w+/\w+", recent)) == ["anthropic/earlier", "lmstudio/model"]


async def test_a_role_can_have_its_own_model(shop, home):
    delegation, *coding, answer = change(("pricing.py", "EUR", "USD"))
    with ModelServer(*coding) as other:
        configure(home, vllm=other.url)
        async with opened(shop, delegation, answer, approve="edits") as tui:
            await tui.send("/model")
            await tui.dialog("vllm/model")
            await tui.type("vllm/[/x]")
            await tui.press("ctrl+r")
            await tui.dialog("vllm/[/x] for which role?")
            await tui.press("escape")
            await tui.send("/model explorer vllm/model")
            await tui.shows("Explorer now uses vllm/model")
            await tui.send("/model")
            await tui.dialog("needs key")
            await tui.type("vllm")
            await tui.press("ctrl+r")
            await tui.dialog("for which role?", "coder")
            await tui.type("cod")
            await tui.press("enter")
            await tui.shows("Coder now uses vllm/model")
            await tui.send("Change the currency")
            await tui.shows("Completed")
    assert len(other.requests) == 2


async def test_a_missing_model_is_pulled_with_progress_after_a_yes(shop, home):
    gate = threading.Event()
    steps = [{"status": "layer", "completed": 1, "total": 4}, gate, {"status": "success"}]
    with ModelServer(routes={"/api/pull": Raw(steps)}) as ollama:
        configure(home, ollama=ollama.url)
        async with opened(shop) as tui:
            await tui.send("/model")
            await tui.dialog("ollama/model")
            await tui.type("ollama/new")
            await tui.press("enter")
            await tui.dialog("Download this model?")
            await tui.press("y")
            await tui.shows("Downloading layer", "25%")
            gate.set()
            await tui.shows("Now using ollama/new")


async def test_a_vendor_that_cannot_list_its_models_says_why_and_takes_a_typed_name(shop, home):
    with ModelServer(routes={"/v1/models": failure(401, "No such key")}) as vendor:
        configure(home, deepseek=vendor.url)
        async with opened(shop, **UNSET) as tui:
            await tui.dialog("deepseek/…")
            await tui.type("deepseek")
            await tui.press("enter")
            await tui.dialog("Models at deepseek", "No such key")
            await tui.type("chat")
            await tui.shows("deepseek/chat", "as typed")


async def test_a_new_key_for_the_model_in_use_is_sent_at_once(shop):
    async with opened(shop, "Welcome.") as tui:
        await tui.shows("model local")
        await tui.send("/model")
        await tui.dialog("in use")
        await tui.press("ctrl+k")
        await tui.dialog("API key for compatible")
        await tui.paste(KEY)
        await tui.press("enter")
        await tui.send("What is the rate?")
        await tui.shows("Welcome.")
        assert tui.server.received[-1].headers["authorization"] == f"Bearer {KEY}"


async def test_a_new_key_reaches_a_model_that_a_role_has_already_connected(shop, home):
    with ModelServer("At pricing.py:1.") as other:
        configure(home, vllm=other.url)
        async with opened(shop) as tui:
            await tui.send("/model explorer vllm/model")
            await tui.shows("Explorer now uses")
            await tui.send("/model")
            await tui.dialog("vllm/model")
            await tui.type("vllm")
            await tui.press("ctrl+k")
            await tui.dialog("API key for vllm")
            await tui.paste(KEY)
            await tui.press("enter")
            await tui.shows("Now using vllm/model")
            await tui.send("What is the rate?")
            await tui.shows("At pricing.py:1.")
    assert other.received[-1].headers["authorization"] == f"Bearer {KEY}"
