"""Facts from `/v1/models`, and from the routes that llama.cpp and LM Studio add to it."""

from dataclasses import replace

from agents.core.model import Price
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import Facts, dig, objects, positive

_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_input_tokens")
_NOT_FOR_CHAT = ("embed", "rerank", "whisper", "tts", "dall-e", "moderation", "transcribe")
_SMALL_DEFAULT_WINDOW = 4_096
_ENGINES = {"llamacpp": "llamacpp", "organization_owner": "lmstudio", "library": "ollama"}


async def list_models(client: Client) -> list[Facts]:
    listed = _listed(await client.fetch(_route(client)))
    if client.endpoint.provider == "lmstudio":
        windows = await _lmstudio_windows(client)
        listed = [replace(facts, window=windows.get(facts.name)) for facts in listed]
    return [f for f in listed if not any(word in f.name.lower() for word in _NOT_FOR_CHAT)]


async def describe(client: Client, name: str, window: int | None) -> Facts:
    """Whatever the server will tell. One that offers only its chat route is still used."""
    listed = _listed(await client.peek(_route(client)))
    facts = next((facts for facts in listed if facts.name == name), Facts(name))
    # A llama.cpp server with one model answers to any name.
    if len(listed) == 1 and listed[0].engine == "llamacpp":
        facts = replace(listed[0], name=name)
    provider = client.endpoint.provider
    engine = facts.engine or provider
    if engine in ("llamacpp", "embedded"):
        facts = _with_props(facts, await client.peek(f"{client.endpoint.root}/props"))
        facts = replace(facts, continues=client.endpoint.api == "chat")
    elif engine == "lmstudio":
        loaded = (await _lmstudio_windows(client)).get(name, facts.window)
        facts = replace(facts, window=loaded, engine=engine)
        facts = _if_unknown(facts, "Load the model in LM Studio first, or pass --window.")
    elif engine == "ollama":
        facts = _if_unknown(facts, f"Use ollama/{name}, which can set the window.")
    elif engine == "compatible" and not (facts.window or window):
        # Programs built on llama.cpp keep this route, under a name of their own.
        props = await client.peek(f"{client.endpoint.root}/props")
        facts = replace(facts, window=_with_props(facts, props).window)
    return replace(facts, window=window, warning="") if window else facts


def _route(client: Client) -> str:
    query = "?limit=1000" if client.endpoint.api == "messages" else ""
    return f"{client.endpoint.url}/models{query}"


def _listed(document: Json) -> list[Facts]:
    return [_facts(entry) for entry in objects(document.get("data")) if entry.get("id")]


def _facts(entry: Json) -> Facts:
    supported = entry.get("supported_parameters")
    return Facts(
        name=str(entry["id"]).removeprefix("models/"),
        window=positive(dig(entry, "meta", "n_ctx"), *map(entry.get, _WINDOW_FIELDS)),
        parameters=positive(dig(entry, "meta", "n_params")),
        size=positive(dig(entry, "meta", "size")),
        tools="tools" in supported if isinstance(supported, list) else None,
        price=_price(entry.get("pricing")),
        engine=_ENGINES.get(str(entry.get("owned_by")), ""),
        reasons=dig(entry, "capabilities", "thinking", "types", "adaptive", "supported") is True,
    )


def _price(pricing: object) -> Price | None:
    """OpenRouter's dollars a token. It gives -1 for a model whose price depends on the route."""
    fields = ("prompt", "completion", "input_cache_read", "input_cache_write")
    try:
        given = (dig(pricing, name) or dig(pricing, "prompt") for name in fields)
        prompt, output, read, write = (float(str(rate)) * 1e6 for rate in given)
    except ValueError:
        return None
    price = Price(input=prompt, output=output, cache_read=read, cache_write=write)
    return price if prompt >= 0 else None


def _with_props(facts: Facts, props: Json) -> Facts:
    # Slots may divide the window between them, and this is the share of one.
    window = positive(dig(props, "default_generation_settings", "n_ctx"), facts.window)
    tools = dig(props, "chat_template_caps", "supports_tools")
    return replace(
        facts,
        window=window,
        tools=tools if isinstance(tools, bool) else None,
        engine="llamacpp",
    )


async def _lmstudio_windows(client: Client) -> dict[str, int | None]:
    """The window of each model that is loaded, from the current route or else the older one."""
    root = client.endpoint.root
    if models := objects((await client.peek(f"{root}/api/v1/models")).get("models")):
        return {
            str(name): positive(dig(instance, "config", "context_length"))
            for model in models
            for instance in objects(model.get("loaded_instances"))
            for name in (model.get("key"), instance.get("id"))
        }
    models = objects((await client.peek(f"{root}/api/v0/models")).get("data"))
    return {str(model.get("id")): positive(model.get("loaded_context_length")) for model in models}


def _if_unknown(facts: Facts, advice: str) -> Facts:
    """For servers that load a model with a small window, and cut longer prompts without a word."""
    if facts.window:
        return facts
    warning = f"Assuming a window of {_SMALL_DEFAULT_WINDOW:,} tokens for {facts.name}. {advice}"
    return replace(facts, window=_SMALL_DEFAULT_WINDOW, warning=warning)
