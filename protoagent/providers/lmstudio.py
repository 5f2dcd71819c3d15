"""What LM Studio knows of its models, and loading one with a useful window."""

from contextlib import suppress
from dataclasses import replace

from agents.core.errors import ProviderError
from agents.core.events import Listener, Progress
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import ModelFacts, boolean, dig, objects, parameters_in, positive
from protoagent.providers.presets import LOCAL_WINDOW

_LOAD_SECONDS = 600


async def list_models(client: Client) -> dict[str, ModelFacts]:
    """By name. Only a model that is loaded has a window."""
    return {name: _facts(name, entry) for name, entry in (await _entries(client)).items()}


async def describe(
    client: Client, name: str, window: int | None, emit: Listener
) -> ModelFacts | None:
    """The model once it is loaded, or None if LM Studio does not say."""
    entry = (await _entries(client)).get(name)
    if entry and not _facts(name, entry).window:
        emit(Progress(phase="loading", detail=name))
        wanted = window or LOCAL_WINDOW
        await _load(client, name, min(wanted, positive(entry.get("max_context_length")) or wanted))
        entry = (await _entries(client)).get(name)
    facts = _facts(name, entry or {})
    if not facts.window:
        return None
    if window and window > facts.window:
        warning = (
            f"LM Studio has loaded {name} with a window of {facts.window:,} tokens, and --window "
            f"cannot raise that to {window:,}. Load the model again there with a larger one."
        )
        return replace(facts, warning=warning)
    return replace(facts, window=window or facts.window)


async def _load(client: Client, name: str, window: int) -> None:
    endpoint = client.endpoint
    try:
        order = {"model": name, "context_length": window}
        await client.fetch(f"{endpoint.root}/api/v1/models/load", order, seconds=_LOAD_SECONDS)
    except ProviderError:
        # An older LM Studio lacks the route, or memory is short. A request loads it as it sees fit.
        with suppress(ProviderError):
            ping = {"model": name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
            await client.fetch(f"{endpoint.url}/chat/completions", ping, seconds=_LOAD_SECONDS)


async def _entries(client: Client) -> dict[str, Json]:
    """From the current route, or else the older one. Each loaded instance has a name too."""
    root = client.endpoint.root
    if models := objects((await client.peek(f"{root}/api/v1/models")).get("models")):
        return {str(model.get("key")): model for model in models} | {
            str(instance.get("id")): model | {"loaded_instances": [instance]}
            for model in models
            for instance in objects(model.get("loaded_instances"))
        }
    models = objects((await client.peek(f"{root}/api/v0/models")).get("data"))
    return {str(model.get("id")): model for model in models}


def _facts(name: str, entry: Json) -> ModelFacts:
    instances = objects(entry.get("loaded_instances"))
    windows = [dig(instance, "config", "context_length") for instance in instances]
    options = dig(entry, "capabilities", "reasoning", "allowed_options")
    options = options if isinstance(options, list) else []
    return ModelFacts(
        name=name,
        window=positive(*windows, entry.get("loaded_context_length")),
        parameters=parameters_in(str(entry.get("params_string"))),
        size=positive(entry.get("size_bytes")),
        tools=boolean(dig(entry, "capabilities", "trained_for_tool_use")),
        images=boolean(dig(entry, "capabilities", "vision"), entry.get("type") == "vlm" or None),
        reasons=any(option != "off" for option in options) or None,
        always_reasons=bool(options) and "off" not in options,
        engine="lmstudio",
    )
