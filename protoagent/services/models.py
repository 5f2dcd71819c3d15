"""Which models the user can choose from, and downloading one."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, field

from agents.core.errors import ConfigError, ProtoAgentError
from agents.core.events import Listener
from agents.core.model import Price
from agents.frozen import frozen
from protoagent.providers import discovery, embedded, ollama_models, published
from protoagent.providers.client import Client
from protoagent.providers.connect import download_reporter
from protoagent.providers.embedded.catalogue import shortlist
from protoagent.providers.endpoints import find_endpoints, split_spec
from protoagent.providers.presets import EMBEDDED, PRESETS
from protoagent.settings.config import Config
from protoagent.storage.stores import conversation_store

RECENT_MODELS = 3


@frozen
class Offer:
    """A model; or, where `spec` is only `PROVIDER/`, a vendor whose models `models_of` lists."""

    spec: str
    local: bool
    window: int | None = None
    size: int | None = None
    """Bytes on disk, or to download."""
    needs_key: bool = False
    needs_download: bool = False
    note: str = ""
    price: Price | None = None
    recommended: bool = False

    @property
    def provider(self) -> str:
        return self.spec.partition("/")[0]

    @property
    def is_vendor(self) -> bool:
        return self.spec == f"{self.provider}/"

    @property
    def summary(self) -> str:
        """All that is known but the name, in a few words."""
        size = (
            f"{self.size / 1e9:.1f} GB" + " to download" * self.needs_download if self.size else ""
        )
        window = f"{self.window:,} tokens" if self.window else ""
        return ", ".join(
            filter(None, ["local" if self.local else "remote", size, window, self.note])
        )


@dataclass
class ModelSurvey:
    offers: list[Offer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a provider that the user set up could not be listed."""


async def discover(config: Config) -> list[Offer]:
    """What to choose from, the readiest first. No vendor is contacted."""
    return (await survey(config, ask_vendors=False)).offers


async def survey(config: Config, *, ask_vendors: bool) -> ModelSurvey:
    """With `ask_vendors`, each vendor that has a key is replaced by its models."""
    result, asked = ModelSurvey(), discovery.servers(config)
    for vendor in (name for name, preset in PRESETS.items() if preset.hosted):
        try:
            offer = _vendor_offer(vendor, config)
        except ConfigError as error:
            result.problems.append(str(error))
            continue
        if ask_vendors and not offer.needs_key:
            asked[vendor] = True
        else:
            result.offers.append(offer)

    async def ask(provider: str) -> list[Offer]:
        try:
            return await models_of(provider, config)
        except ProtoAgentError as error:
            if asked[provider]:
                result.problems.append(str(error))
            return []

    listed = [offer for offers in await asyncio.gather(*map(ask, asked)) for offer in offers]
    offers = [*listed, *result.offers, *_embedded_offers(config)]
    result.offers = sorted(offers, key=lambda offer: (offer.needs_key, offer.needs_download))
    return result


async def models_of(provider: str, config: Config, base_url: str | None = None) -> list[Offer]:
    if provider == EMBEDDED:
        return _embedded_offers(config)
    endpoint, listed = await discovery.list_models(find_endpoints(provider, config, base_url))
    listed = await asyncio.to_thread(
        lambda: [facts.completed_by(published.look_up(endpoint, facts.name)) for facts in listed]
    )
    return [
        Offer(
            f"{provider}/{facts.name}",
            local=facts.info(endpoint).local,
            window=endpoint.settings.window or facts.window,
            size=facts.size,
            price=facts.info(endpoint).price,
            note="Ollama forwards it to a cloud" if facts.forwarded else "",
        )
        for facts in listed
    ]


async def pull(spec: str, config: Config, emit: Listener, base_url: str | None = None) -> None:
    provider, name = split_spec(spec)
    if provider == EMBEDDED:
        await embedded.resolve(name, download_reporter(emit))
        return
    endpoint = find_endpoints(provider, config, base_url)[0]
    if endpoint.api != "ollama":
        raise ConfigError(
            f"{provider} has nothing to download: only embedded and ollama models can be pulled."
        )
    async with aclosing(Client(endpoint)) as client:
        await ollama_models.pull(client, name, download_reporter(emit))


def recent_specs() -> list[str]:
    """The models of the latest conversations in any project, the latest first."""
    newest = sorted(conversation_store().facts(), key=lambda facts: -facts.updated)
    return list(dict.fromkeys(facts.model for facts in newest if facts.model))[:RECENT_MODELS]


def configured_specs(config: Config) -> list[str]:
    specs = (config.model, *config.models.values(), *config.fallback)
    return list(dict.fromkeys(filter(None, specs)))


def _vendor_offer(provider: str, config: Config) -> Offer:
    endpoint = find_endpoints(provider, config)[0]
    needs_key = endpoint.lacks_key
    note = f"needs {endpoint.key_variables[0]}" if needs_key else "set up"
    return Offer(f"{provider}/", endpoint.local, needs_key=needs_key, note=note)


def _embedded_offers(config: Config) -> list[Offer]:
    offers = {
        listing.spec: Offer(
            listing.spec,
            local=True,
            size=None if listing.downloaded else round(listing.download_gb * 1e9),
            needs_download=not listing.downloaded,
            recommended=position == 0,
            note=("recommended: " if position == 0 else "") + listing.summary,
        )
        for position, listing in enumerate(shortlist())
    }
    for spec in configured_specs(config):
        provider, name = split_spec(spec)
        if provider == EMBEDDED and spec not in offers:
            offers[spec] = Offer(spec, local=True, needs_download=not embedded.is_downloaded(name))
    ready = {spec.partition(":")[0].lower() for spec, o in offers.items() if not o.needs_download}
    for spec in (f"{EMBEDDED}/{name}" for name in embedded.downloaded()):
        if spec.lower() not in ready:
            offers[spec] = Offer(spec, local=True)
    return list(offers.values())
