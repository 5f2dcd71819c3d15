"""Ask a provider which models it has."""

import os
from contextlib import aclosing

from agents.core.errors import ProviderError
from protoagent.providers import listing, ollama_models
from protoagent.providers.client import Client
from protoagent.providers.endpoints import Endpoint, given_address, provider_names
from protoagent.providers.facts import ModelFacts
from protoagent.providers.failures import Unreachable
from protoagent.providers.presets import PRESETS
from protoagent.settings.config import Config


async def list_models(endpoints: list[Endpoint]) -> tuple[Endpoint, list[ModelFacts]]:
    """The models at the first of the addresses that lists any."""
    errors = []
    for endpoint in endpoints:
        protocol = ollama_models if endpoint.api == "ollama" else listing
        try:
            async with aclosing(Client(endpoint)) as client:
                models: list[ModelFacts] = await protocol.list_models(client)
        except ProviderError as error:
            errors.append(error)
            continue
        if models or endpoint is endpoints[-1]:
            return endpoint, models
    raise min(errors, key=lambda error: isinstance(error, Unreachable))


def servers(config: Config) -> dict[str, bool]:
    """The providers to ask that are no vendor's, and whether the user gave each its address."""
    probe = os.environ.get("PROTOAGENT_PROBE", "").lower() not in ("off", "0", "false", "no")
    found = {}
    for name in provider_names(config):
        preset, given = PRESETS.get(name), given_address(name, config) is not None
        if not (preset and preset.hosted) and (given or (probe and preset and preset.addresses)):
            found[name] = given
    return found
