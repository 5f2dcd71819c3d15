"""Which models an Ollama server has, what it knows of one, and fetching another."""

import re
from collections.abc import Callable
from contextlib import suppress

from agents.core.errors import ProviderError
from protoagent.providers.client import Client, Json, transport_options
from protoagent.providers.error_body import ErrorBody
from protoagent.providers.facts import ModelFacts, dig, objects, parameters_in, positive
from protoagent.providers.failures import RequestRejected, Unreachable
from protoagent.providers.presets import LOCAL_WINDOW

Reporter = Callable[[str, int, int], None]


async def list_models(client: Client) -> list[ModelFacts]:
    tags = await client.fetch(f"{client.endpoint.url}/api/tags")
    models = []
    for entry in objects(tags.get("models")):
        name = str(entry.get("name") or entry.get("model"))
        shown = await client.peek(f"{client.endpoint.url}/api/show", {"model": name})
        capabilities = shown.get("capabilities")
        if not isinstance(capabilities, list) or "completion" in capabilities:
            models.append(_facts(name, entry | shown, client.endpoint.settings.window))
    return models


async def describe(client: Client, name: str, window: int | None, report: Reporter) -> ModelFacts:
    """A model that this machine's server lacks is downloaded: naming it is consent."""
    try:
        shown = await _show(client, name)
    except Unreachable:
        raise
    except ProviderError as error:
        shown = await _fetch_missing(client, name, report) if _is_missing(error) else {}
    running = {} if window else await _entry(client, "ps", name)
    listed = await _entry(client, "tags", name)
    return _facts(name, listed | shown, window, positive(running.get("context_length")))


async def pull(client: Client, name: str, report: Reporter) -> None:
    import ollama

    endpoint = client.endpoint
    key = {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    finished = False
    with client.translating():
        async with ollama.AsyncClient(
            endpoint.url, headers=key, **transport_options(endpoint)
        ) as library:
            try:
                async for step in await library.pull(name, stream=True):
                    report(step.status or name, step.completed or 0, step.total or 0)
                    finished = step.status == "success"
            except ollama.ResponseError as error:
                cause = ErrorBody(error.error).quote(endpoint.key)
                raise ProviderError(
                    f"Ollama could not download {name}: {cause} Check "
                    "the name and your network; `protoagent models` lists the models that it has."
                ) from error
    if not finished:
        raise ProviderError(f"The download of {name} broke off. Run it again to go on with it.")


async def spill_warning(client: Client, name: str) -> str | None:
    running: Json = {}
    with suppress(ProviderError):
        running = await _entry(client, "ps", name)
    size, on_gpu = positive(running.get("size")), positive(running.get("size_vram"))
    if not (size and on_gpu and on_gpu < size):
        return None
    return (
        f"{1 - on_gpu / size:.0%} of {name} does not fit on the GPU, which slows it down. "
        "A smaller --window or model may fit."
    )


async def _show(client: Client, name: str) -> Json:
    # The server reads the model's file for this, which is slow on a cold disk.
    return await client.fetch(f"{client.endpoint.url}/api/show", {"model": name}, seconds=30)


def _is_missing(error: ProviderError) -> bool:
    return isinstance(error, RequestRejected) and error.status == 404 and "model" in error.said


async def _fetch_missing(client: Client, name: str, report: Reporter) -> Json:
    # Another machine's disk is not this user's to fill unasked.
    if not client.endpoint.local:
        raise ProviderError(
            f"Ollama at {client.endpoint.address} has no model {name}. "
            f"Run `protoagent models pull {client.endpoint.provider}/{name}` to download it there."
        )
    await pull(client, name, report)
    return await _show(client, name)


async def _entry(client: Client, route: str, name: str) -> Json:
    """The model among those that are loaded (`ps`) or installed (`tags`)."""
    models = objects((await client.peek(f"{client.endpoint.url}/api/{route}")).get("models"))
    return next((each for each in models if each.get("name") in (name, f"{name}:latest")), {})


def _leaves_reply_open(template: str) -> bool:
    """Other templates close an assistant's last message, and the model starts a new one."""
    if ".Messages" in template:
        return bool(re.search(r"not \$last\b", template))
    return ".Response" in template


def _has_no_template(shown: Json) -> bool:
    """Ollama ignores the template in a GGUF file, unless it is one of a few that it knows."""
    built_in = "RENDERER" in str(shown.get("modelfile")) or "tools" in str(
        shown.get("capabilities")
    )
    return str(shown.get("template")).strip() == "{{ .Prompt }}" and not built_in


def _facts(name: str, shown: Json, wanted: int | None, loaded: int | None = None) -> ModelFacts:
    details = shown.get("model_info")
    details = details if isinstance(details, dict) else {}
    trained = positive(*(v for key, v in details.items() if key.endswith(".context_length")))
    forwarded = bool(shown.get("remote_host")) or name.endswith(("-cloud", ":cloud"))
    own = re.search(r"^num_ctx\s+(\d+)", str(shown.get("parameters")), re.MULTILINE)
    # A window that is loaded already and large enough saves a reload.
    usual = (trained if forwarded else None) or max(loaded or 0, LOCAL_WINDOW)
    window = wanted or (int(own[1]) if own else 0) or usual
    capabilities = shown.get("capabilities")
    known = isinstance(capabilities, list)
    warning = ""
    if wanted and trained and wanted > trained:
        warning = f"{name} has a window of {trained:,} tokens at most."
    elif not forwarded and _has_no_template(shown):
        warning = (
            f"Ollama has no chat template for {name}, so it will write badly. "
            "Create it again from a Modelfile with a TEMPLATE, or use the embedded engine."
        )
    return ModelFacts(
        name=name,
        window=min(window, trained or window),
        parameters=positive(details.get("general.parameter_count"))
        or parameters_in(str(dig(shown, "details", "parameter_size"))),
        size=None if forwarded else positive(shown.get("size")),
        tools="tools" in shown["capabilities"] if known else None,
        reasons="thinking" in shown["capabilities"] if known else None,
        images="vision" in shown["capabilities"] if known else None,
        forwarded=forwarded,
        schemas=not forwarded,
        continues=not forwarded and _leaves_reply_open(str(shown.get("template"))),
        warning=warning,
    )
