"""Choosing a model. The rules are here, for every face; a face supplies only the prompts."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from agents.core.errors import ProviderError
from agents.core.events import Listener
from agents.frozen import frozen
from protoagent.providers import embedded
from protoagent.providers.endpoints import find_endpoints, split_spec
from protoagent.providers.presets import EMBEDDED
from protoagent.services import models
from protoagent.services.connections import ModelConnections
from protoagent.services.consent import ConsentRequest
from protoagent.services.models import ModelSurvey, Offer
from protoagent.services.options import Options
from protoagent.settings.config import Config, load_config, save_setting
from protoagent.settings.keys import save_key


class ModelPrompts(Protocol):
    async def consent(self, request: ConsentRequest) -> bool: ...

    async def api_key(self, provider: str) -> str | None: ...

    def progress(self) -> AbstractContextManager[Listener]:
        """Shows the download and the connecting, once every question is answered."""


@frozen
class SelectedModel:
    spec: str
    is_default: bool
    """Whether the next start uses it too."""


@dataclass
class ModelSelector:
    """Offers the configured models, and those at the address given on the command line."""

    config: Config
    options: Options
    connections: ModelConnections | None = None
    """None before a session is open."""
    _allows_remote: bool = False

    def address(self, provider: str) -> str | None:
        return self.options.base_url if provider == self._addressed else None

    async def select_model(
        self, offer: Offer, prompts: ModelPrompts, role: str | None = None
    ) -> SelectedModel | None:
        """Ask what must be asked, download, switch and save. None if the user declines."""
        if not offer.local and not await self._may_go_remote(offer, prompts):
            return None
        if self._lacks_key(offer) and not await self.enter_key(offer.provider, prompts):
            return None
        question = ConsentRequest(
            "Download this model?", f"{offer.spec} ({offer.summary})", "download", "not now"
        )
        if offer.needs_download and not await prompts.consent(question):
            return None
        with prompts.progress() as listener:
            if offer.needs_download:
                await models.pull(offer.spec, self.config, listener, self.address(offer.provider))
            if self.connections:
                await self.connections.switch(offer.spec, role)
        return SelectedModel(offer.spec, role is None and self._keep_as_default(offer.spec))

    async def enter_key(self, provider: str, prompts: ModelPrompts) -> bool:
        if not (key := await prompts.api_key(provider)):
            return False
        save_key(provider, key)
        if connections := self.connections:
            in_use = filter(None, [connections.spec, *connections.by_role.values()])
            if any(split_spec(spec)[0] == provider for spec in in_use):
                # An open connection would go on sending the old key.
                await connections.close()
        return True

    async def survey(self) -> ModelSurvey:
        found = await models.survey(self.config, ask_vendors=False)
        if self.options.base_url:
            others = [offer for offer in found.offers if offer.provider != self._addressed]
            try:
                found.offers = [*await self.models_of(self._addressed), *others]
            except ProviderError as error:
                found.problems.append(str(error))
        return found

    async def models_of(self, provider: str) -> list[Offer]:
        return await models.models_of(provider, self.config, self.address(provider))

    async def offer_for(self, spec: str) -> Offer:
        """What can be known of a typed name without contacting another machine."""
        provider, name = split_spec(spec)
        spec = f"{provider}/{name}"
        if provider == EMBEDDED:
            return Offer(spec, local=True, needs_download=not embedded.is_downloaded(name))
        endpoint = find_endpoints(provider, self.config, self.address(provider))[0]
        if endpoint.local and endpoint.api == "ollama":
            # Only Ollama's listing tells whether it forwards a model to a cloud.
            listed = await self.models_of(provider)
            named = (offer for offer in listed if offer.spec in (spec, f"{spec}:latest"))
            absent = Offer(spec, local=not name.endswith("cloud"), needs_download=True)
            return next(named, absent)
        return Offer(spec, endpoint.local, needs_key=endpoint.lacks_key)

    async def _may_go_remote(self, offer: Offer, prompts: ModelPrompts) -> bool:
        """Asked once, where a model on this machine may have been given the conversation."""
        current = self.connections
        if not (current and current.spec) or (current.info and not current.info.local):
            return True
        text = (
            f"{offer.spec} is remote. It will be sent this conversation so far, "
            "and whatever code the agents read."
        )
        question = ConsentRequest("Leave this machine?", text, "switch", "stay")
        self._allows_remote = self._allows_remote or await prompts.consent(question)
        return self._allows_remote

    def _lacks_key(self, offer: Offer) -> bool:
        """A key may have been entered since the offer was made."""
        address = self.address(offer.provider)
        return offer.needs_key and find_endpoints(offer.provider, self.config, address)[0].lacks_key

    def _keep_as_default(self, spec: str) -> bool:
        """Start with this model next time, unless it needs the command line's address."""
        provider = split_spec(spec)[0]
        if self.address(provider):
            return False
        saved = load_config(None)
        owner = split_spec(saved.model)[0] if saved.model else "compatible"
        if saved.base_url and owner != provider:
            # `base_url` goes with `model`, so the new provider's key would be sent to it.
            save_setting(f"providers.{owner}.base_url", saved.base_url)
            save_setting("base_url", None)
        save_setting("model", spec)
        return True

    @property
    def _addressed(self) -> str:
        spec = self.options.model or self.config.model
        return spec.partition("/")[0].lower() if spec else "compatible"
