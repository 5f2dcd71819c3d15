"""From a provider's name to the addresses, protocol and key that the user means by it."""

import ipaddress
import os
import re
from dataclasses import field
from urllib.parse import SplitResult, urlsplit

from agents.core.errors import ConfigError
from agents.frozen import frozen
from agents.patterns import regex
from protoagent.providers.presets import EMBEDDED, PRESETS, Preset
from protoagent.settings.config import Config, ProviderConfig
from protoagent.settings.files import suggest
from protoagent.settings.keys import KEY_VARIABLES, find_key

_OLLAMA_PORT = 11434
_ROUTE = regex(r"/(chat/completions|responses|messages)$")
_VERSION = regex(r"/v\d")


@frozen
class Endpoint:
    provider: str
    api: str
    url: str = field(repr=False)
    """What the protocol's routes are added to."""
    key: str | None = field(default=None, repr=False)
    preset: Preset = field(default_factory=Preset)
    settings: ProviderConfig = field(default_factory=ProviderConfig)

    @property
    def root(self) -> str:
        return self.url.removesuffix("/v1")

    @property
    def address(self) -> str:
        """For people to read: it leaves out any user name and password."""
        return re.sub(r"//[^/]*@", "//", self.url)

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified

    @property
    def local(self) -> bool:
        if self.settings.local is not None:
            return self.settings.local
        return self.loopback and not self.preset.hosted

    @property
    def vendor(self) -> str | None:
        """The hosted preset whose rules apply: by the address, or else by the provider's name."""
        host = urlsplit(self.url).hostname
        for name, preset in PRESETS.items():
            if preset.hosted and host == urlsplit(preset.addresses[0]).hostname:
                return name
        return self.provider if self.preset.hosted else None

    @property
    def key_variables(self) -> tuple[str, ...]:
        own = self.settings.key_env
        return (own,) if own else KEY_VARIABLES.get(self.provider, ())

    @property
    def lacks_key(self) -> bool:
        """A gateway in front of a vendor may want no key, so only the vendor's address counts."""
        vendor = self.preset.hosted and self.url.startswith(self.preset.addresses)
        return vendor and not self.key

    @property
    def key_advice(self) -> str:
        saved = f'add {self.provider} = "KEY" to keys.toml in the state folder'
        variables = self.key_variables
        return f"Set {variables[0]}, or {saved}." if variables else f"To give one, {saved}."


def split_spec(spec: str) -> tuple[str, str]:
    provider, _, name = spec.strip().partition("/")
    if not (provider and name):
        raise ConfigError(
            f"{spec!r} is not a model. Write PROVIDER/NAME, such as ollama/qwen3.5:9b; "
            "`protoagent models` lists what is available."
        )
    return provider.lower(), name


def provider_names(config: Config) -> list[str]:
    """Every provider that is reached over the network: the presets, then the user's own."""
    return list(dict.fromkeys([*PRESETS, *config.providers]))


def find_endpoints(provider: str, config: Config, base_url: str | None = None) -> list[Endpoint]:
    """Where to try the provider, in order."""
    if provider not in (known := provider_names(config)):
        advice = suggest(provider, [EMBEDDED, *known])
        raise ConfigError(f"There is no provider {provider!r}. {advice}")
    preset = PRESETS.get(provider, Preset())
    settings = config.providers.get(provider, ProviderConfig())
    api = settings.api or preset.api
    given = base_url or given_address(provider, config)
    if not (given or preset.addresses):
        raise ConfigError(
            f"{provider} needs an address. Pass --base-url, such as http://localhost:8080/v1, "
            f"or set base_url under [providers.{provider}] in config.toml."
        )
    key = find_key(provider, Endpoint(provider, api, "", settings=settings).key_variables)
    return [
        Endpoint(provider, api, _prefix(address, api), key, preset, settings)
        for address in ((given,) if given else preset.addresses)
    ]


def given_address(provider: str, config: Config) -> str | None:
    """The address that the configuration or the environment gives the provider."""
    owner = split_spec(config.model)[0] if config.model else "compatible"
    if config.base_url and provider == owner:
        return config.base_url
    if address := config.providers.get(provider, ProviderConfig()).base_url:
        return address
    variable = PRESETS.get(provider, Preset()).address_env
    return os.environ.get(variable, "").strip().strip("\"'") or None


def _prefix(address: str, api: str) -> str:
    address = address.strip()
    parts = _parts(address if "://" in address else f"http://{address}")
    # A host that is left out, or means "all", is what a server is told to listen on.
    host = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:|$)", "127.0.0.1", parts.netloc)
    path = parts.path.rstrip("/")
    if api == "ollama":
        port = f":{_OLLAMA_PORT}" if "://" not in address and not parts.port else ""
        return f"{parts.scheme}://{host}{port}{re.sub('/(v1|api(/chat)?)$', '', path)}"
    complete = _ROUTE.search(path) or _VERSION.search(path)
    return f"{parts.scheme}://{host}{_ROUTE.sub('', path)}{'' if complete else '/v1'}"


def _parts(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.netloc and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s?#]", url) or not url.isprintable():
        shown = re.sub(r"//[^/]*@|\?.*", "…", url)
        raise ConfigError(
            f"{shown!r} is not a server's address. Write it like http://localhost:8080/v1, "
            "with no query."
        )
    return parts
