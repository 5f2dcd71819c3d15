"""ModelFacts from `/v1/models`, and from the route that llama.cpp adds to it."""

import re
from dataclasses import replace

from agents.core.events import Listener
from agents.core.model import Price
from protoagent.providers import lmstudio
from protoagent.providers.client import Client, Json
from protoagent.providers.facts import ModelFacts, boolean, dig, objects, positive

_WINDOW_FIELDS = (
    *("max_model_len", "context_length", "context_window"),
    *("max_context_length", "max_input_tokens"),
)
_NOT_FOR_CHAT = ("embed", "rerank", "whisper", "tts", "dall-e", "moderation", "transcribe")
_SMALL_DEFAULT_WINDOW = 4_096
_ENGINES = {
    "llamacpp": "llamacpp",
    "vllm": "vllm",
    "organization_owner": "lmstudio",
    "library": "ollama",
}
_REASONING_TEMPLATE = r"enable_thinking|reasoning_effort|reasoning_content"


async def list_models(client: Client) -> list[ModelFacts]:
    listed = _listed(await client.fetch(_route(client)))
    if client.endpoint.provider == "lmstudio":
        own = await lmstudio.list_models(client)
        listed = [own.get(facts.name, facts) for facts in listed]
    return [f for f in listed if not any(word in f.name.lower() for word in _NOT_FOR_CHAT)]


async def describe(client: Client, name: str, window: int | None, emit: Listener) -> ModelFacts:
    """Whatever the server will tell. One that offers only its chat route is still used."""
    listed = _listed(await client.peek(_route(client)))
    facts = next((facts for facts in listed if facts.name == name), ModelFacts(name))
    # A llama.cpp server with one model answers to any name.
    if len(listed) == 1 and listed[0].engine == "llamacpp":
        facts = replace(listed[0], name=name)
    provider = client.endpoint.provider
    engine = facts.engine or provider
    if engine in ("llamacpp", "embedded"):
        facts = _with_props(facts, await client.peek(f"{client.endpoint.root}/props"))
        facts = replace(facts, continues=client.endpoint.api == "chat")
    elif engine == "lmstudio":
        if loaded := await lmstudio.describe(client, name, window, emit):
            return loaded
        advice = "Load the model in LM Studio first, or pass --window."
        facts = _if_unknown(replace(facts, engine=engine), advice)
    elif engine == "vllm":
        facts = replace(facts, engine=engine)
    elif engine == "ollama":
        facts = _if_unknown(facts, f"Use ollama/{name}, which can set the window.")
    elif engine == "compatible" and not (facts.window or window or client.endpoint.vendor):
        # Programs built on llama.cpp keep this route, under a name of their own.
        props = await client.peek(f"{client.endpoint.root}/props")
        facts = replace(facts, window=_with_props(facts, props).window)
    return replace(facts, window=window, warning="") if window else facts


def _route(client: Client) -> str:
    query = "?limit=1000" if client.endpoint.api == "messages" else ""
    return f"{client.endpoint.url}/models{query}"


def _listed(document: Json) -> list[ModelFacts]:
    return [_facts(entry) for entry in objects(document.get("data")) if entry.get("id")]


def _facts(entry: Json) -> ModelFacts:
    """The fields of llama.cpp, vLLM, OpenRouter, Anthropic, Kimi, Groq and Mistral."""
    supported, inputs = (
        entry.get("supported_parameters"),
        dig(entry, "architecture", "input_modalities"),
    )
    can = entry.get("capabilities")

    def takes(parameter: str) -> bool | None:
        return parameter in supported if isinstance(supported, list) else None

    return ModelFacts(
        name=str(entry["id"]).removeprefix("models/"),
        window=positive(dig(entry, "meta", "n_ctx"), *map(entry.get, _WINDOW_FIELDS)),
        output_limit=positive(
            dig(entry, "top_provider", "max_completion_tokens"),
            *map(entry.get, ("max_completion_tokens", "max_output_tokens", "max_tokens")),
        ),
        parameters=positive(dig(entry, "meta", "n_params")),
        size=positive(dig(entry, "meta", "size")),
        tools=boolean(takes("tools"), dig(can, "function_calling")),
        images=boolean(
            "image" in inputs if isinstance(inputs, list) else None,
            dig(can, "image_input", "supported"),
            dig(can, "vision"),
            entry.get("supports_image_in"),
        ),
        reasons=boolean(
            takes("reasoning"),
            dig(can, "thinking", "supported"),
            dig(can, "thinking", "types", "adaptive", "supported"),
            entry.get("supports_reasoning"),
        ),
        always_reasons=dig(entry, "reasoning", "mandatory") is True,
        needs_reasoning_budget=dig(can, "thinking", "types", "adaptive", "supported") is False,
        schemas=boolean(takes("structured_outputs"), dig(can, "structured_outputs", "supported"))
        is not False,
        price=_price(entry.get("pricing")),
        engine=_ENGINES.get(str(entry.get("owned_by")), ""),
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


def _with_props(facts: ModelFacts, props: Json) -> ModelFacts:
    # Slots may divide the window between them, and this is the share of one.
    window = positive(dig(props, "default_generation_settings", "n_ctx"), facts.window)
    template = props.get("chat_template_caps")
    return replace(
        facts,
        window=window,
        tools=boolean(dig(template, "supports_tools")),
        tools_as_text=dig(template, "supports_tool_calls") is False,
        images=boolean(dig(props, "modalities", "vision")),
        reasons=bool(re.search(_REASONING_TEMPLATE, str(props.get("chat_template")))) or None,
        engine="llamacpp",
    )


def _if_unknown(facts: ModelFacts, advice: str) -> ModelFacts:
    """For servers that load a model with a small window, and cut longer prompts without a word."""
    if facts.window:
        return facts
    warning = f"Assuming a window of {_SMALL_DEFAULT_WINDOW:,} tokens for {facts.name}. {advice}"
    return replace(facts, window=_SMALL_DEFAULT_WINDOW, warning=warning)
