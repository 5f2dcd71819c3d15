"""Switching a session's model or project: what must be known first, and what holds after."""

from dataclasses import dataclass, replace
from pathlib import Path

from agents.core.errors import ConfigError, ProviderError
from agents.deck.assembly import roles_for_lead
from agents.deck.extensions import Extensions
from agents.deck.roles import ARCHITECT
from protoagent.providers import embedded
from protoagent.providers.endpoints import find_endpoints, split_spec
from protoagent.providers.presets import EMBEDDED
from protoagent.services import models
from protoagent.services.configuration import Setting, effective_settings
from protoagent.services.connections import ModelConnections
from protoagent.services.models import Offer, Survey
from protoagent.services.options import Options
from protoagent.services.session import Session
from protoagent.settings.config import Config, load_config, save_setting
from protoagent.settings.keys import redactor, save_key

_STRICTEST_FIRST = ("none", "ask", "edits", "all")


@dataclass(frozen=True)
class Switchboard:
    """The configured models, and those at the address given on the command line."""

    config: Config
    options: Options

    def address(self, provider: str) -> str | None:
        return self.options.base_url if provider == self._addressed else None

    def role_names(self, extensions: Extensions) -> list[str]:
        lead = (self.options.agent or ARCHITECT.card.name).lower()
        return [role.card.name for role in roles_for_lead(lead, extensions)]

    async def survey(self) -> Survey:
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

    def keep_as_default(self, spec: str) -> bool:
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


async def use_key(models: ModelConnections, provider: str, key: str) -> None:
    save_key(provider, key)
    in_use = filter(None, [models.spec, *models.by_role.values()])
    if any(split_spec(spec)[0] == provider for spec in in_use):
        # An open connection would go on sending the old key.
        await models.close()


async def options_for_project(session: Session, root: Path) -> Options:
    """The same model in another folder. Raises unless a session can be opened there."""
    if not root.is_dir():
        raise ConfigError(f"{root} is not a folder.")
    given, models = session.options, session.models
    at_the_start = given.approve or session.config.approve
    options = replace(
        given,
        cwd=root,
        model=models.spec,
        base_url=models.base_url,
        approve=min(at_the_start, session.tasks.policy.mode, key=_STRICTEST_FIRST.index),
        # A check named on the command line was approved for the first project only.
        checks=(),
        latest=False,
        session_id=None,
    )
    async with Session(options, lambda event: None, None):
        return options


def settings_in_force(session: Session) -> list[Setting]:
    """The configured settings, under what the command line and later switches have changed."""
    models, options = session.models, session.options
    now = {"model": models.spec, "approve": session.tasks.policy.mode, "profile": options.profile}
    now |= {f"models.{role}": spec for role, spec in models.by_role.items()}
    now |= {"base_url": models.base_url, "window": str(options.window or "")}
    now |= {"checks": ", ".join(session.project.check_commands) if options.checks else None}
    settings = {each.key: each for each in effective_settings(session.root, session.config)}
    for key, value in now.items():
        if value and (key not in settings or settings[key].value != value):
            settings[key] = Setting(key, redactor(session.config)(value), "this session")
    return list(settings.values())
