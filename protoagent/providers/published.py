"""Facts about hosted models from offline data, for what their servers leave unsaid."""

import hashlib
import re
import tomllib
from contextlib import suppress
from datetime import UTC, date, datetime, time
from pathlib import Path

from agents.core.errors import StorageError
from agents.core.model import Price
from agents.core.records import Record
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.facts import ModelFacts
from protoagent.settings.home import state_dir, write_private

# genai-prices' names for our vendors. Z.ai's entries lack windows that its parent's have.
_PROVIDER_IDS = {"gemini": ("google",), "glm": ("zai", "zhipuai"), "kimi": ("moonshotai",)}


def look_up(endpoint: Endpoint, name: str) -> ModelFacts:
    """A server on this machine may run any model under any name, so nothing is said of it."""
    if endpoint.local:
        return ModelFacts(name)
    return _of_family(name).completed_by(_from_package(endpoint, name))


def _of_family(name: str) -> ModelFacts:
    families = tomllib.loads(Path(__file__).with_name("families.toml").read_text("utf-8"))
    model = name.lower().rpartition("/")[2]
    matching = (facts for pattern, facts in families.items() if re.match(pattern, model))
    return ModelFacts(name, **next(matching, {}))


class _Listed(Record):
    day: date
    window: int | None
    price: Price | None


def _from_package(endpoint: Endpoint, name: str) -> ModelFacts:
    """Loading the package would add a fifth of a second to a launch, so a day's answer is kept."""
    # OpenRouter lists all of this itself.
    if endpoint.vendor == "openrouter" or not (endpoint.vendor or endpoint.url.startswith("https")):
        return ModelFacts(name)
    key = hashlib.sha256(f"{endpoint.vendor or endpoint.address} {name}".encode()).hexdigest()
    file, listed = state_dir() / "cache" / f"model-{key[:16]}.json", None
    with suppress(OSError, ValueError):
        listed = _Listed.model_validate_json(file.read_bytes())
    if not listed or listed.day != date.today():
        listed = _search(endpoint, name)
        with suppress(StorageError):
            write_private(file, listed.model_dump_json())
    return ModelFacts(name, window=listed.window, price=listed.price)


def _search(endpoint: Endpoint, name: str) -> _Listed:
    from genai_prices.data_snapshot import get_snapshot

    vendor, today, found = endpoint.vendor, date.today(), []
    for provider_id in _PROVIDER_IDS.get(vendor or "", (vendor,)):
        with suppress(LookupError):
            _, model = get_snapshot().find_provider_model(name, None, provider_id, endpoint.address)
            found.append(model)
    # Some vendors charge by the time of day. The highest rate never understates a cost.
    hours = [datetime.combine(today, time(hour), UTC) for hour in range(24)]
    prices = [_price(vars(model.get_prices(hour))) for model in found[:1] for hour in hours]
    return _Listed(
        day=today,
        window=next((model.context_window for model in found if model.context_window), None),
        price=max(filter(None, prices), key=lambda price: price.input, default=None),
    )


def _price(rates: dict[str, object]) -> Price | None:
    """Where a rate rises with the prompt's length, this is the first one."""
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
    if rates.get("input_mtok") is None:
        return None
    given = (rates["input_mtok"] if rates.get(name) is None else rates[name] for name in names)
    prompt, output, read, write = (float(str(getattr(rate, "base", rate))) for rate in given)
    return Price(input=prompt, output=output, cache_read=read, cache_write=write)
