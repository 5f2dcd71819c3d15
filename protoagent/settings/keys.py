"""Providers' keys: where they come from, and how they are kept from logs and child processes."""

import os
import re
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from agents.core.errors import ConfigError
from agents.masking import Masker
from agents.masking.sources import file_secrets, text_of
from protoagent.settings.config import Config
from protoagent.settings.files import MAX_BYTES, read_toml, update_toml
from protoagent.settings.home import locked, state_dir, using, write_private

KEY_VARIABLES: dict[str, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "compatible": ("COMPATIBLE_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "glm": ("ZAI_API_KEY", "ZHIPUAI_API_KEY", "GLM_API_KEY"),
    "kimi": ("MOONSHOT_API_KEY", "KIMI_API_KEY"),
    "llamacpp": ("LLAMA_API_KEY",),
    "lmstudio": ("LM_API_TOKEN", "LMSTUDIO_API_KEY"),
    "ollama": ("OLLAMA_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY",),
    "vllm": ("VLLM_API_KEY",),
}

_OTHER_CREDENTIALS = ("ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_API_KEY", "OPENAI_ADMIN_KEY")
SERVER_TOKEN = "PROTOAGENT_TOKEN"
# Local servers are given placeholders such as "ollama" or "EMPTY", which are also plain words.
_SHORTEST_KEY = 8


def find_key(provider: str, env_names: Iterable[str]) -> str | None:
    """The first of these variables that is set, or else the provider's entry in keys.toml."""
    for name in env_names:
        if key := os.environ.get(name, "").strip():
            return _sendable(key, f"The key in {name}")
    key = _saved_keys().get(provider, "")
    return _sendable(key, f"The key for {provider} in {_keys_file()}") if key else None


def variable_key(name: str) -> str:
    if not (key := os.environ.get(name, "").strip()):
        raise ConfigError(f"the variable {name} is not set.")
    return _sendable(key, f"The key in {name}")


def server_token() -> tuple[str, str]:
    """What callers of `protoagent serve` must send, and the variable or file that holds it."""
    if os.environ.get(SERVER_TOKEN, "").strip():
        return variable_key(SERVER_TOKEN), f"${SERVER_TOKEN}"
    path = state_dir() / "serve-token"
    token = _kept_random(path).decode("utf-8-sig", "replace").strip()
    return _sendable(token, f"The token in {path}"), str(path)


def save_key(provider: str, key: str) -> None:
    update_toml(_keys_file(), [provider], _sendable(key.strip(), "That key"))


def key_sources(config: Config) -> dict[str, str]:
    """For each provider that has a key, the variable or the file that holds it."""
    own = {name: (entry.key_env,) for name, entry in config.providers.items() if entry.key_env}
    sources = dict.fromkeys(_saved_keys(), str(_keys_file()))
    for provider, names in (KEY_VARIABLES | own).items():
        if name := next((name for name in names if os.environ.get(name, "").strip()), None):
            sources[provider] = f"${name}"
    return sources


def child_environment(config: Config) -> dict[str, str]:
    """The environment without providers' keys, under their usual names or any other."""
    names, keys = _variables(config), _keys(config)
    return {
        name: value
        for name, value in os.environ.items()
        if name not in names and value.strip() not in keys
    }


def redactor(config: Config) -> Callable[[str], str]:
    """A function that takes secrets out of text that is stored or shown, for good."""
    return Masker(_keys(config)).redact


def new_masker(config: Config) -> Masker:
    """A masker that knows providers' and servers' keys, and has the same placeholders each time."""
    salt = _kept_random(state_dir() / "placeholder-salt")
    servers = file_secrets(text_of(state_dir() / "mcp.json", MAX_BYTES))
    return Masker([*_keys(config), *servers], salt)


def _kept_random(path: Path) -> bytes:
    """Made at its first use."""
    with using(path):
        if not path.is_file():
            with locked(path):
                if not path.is_file():
                    write_private(path, secrets.token_hex(32))
        return path.read_bytes()


def _variables(config: Config) -> set[str]:
    usual = (name for names in KEY_VARIABLES.values() for name in names)
    own = (provider.key_env for provider in config.providers.values() if provider.key_env)
    agents = (agent.key_env for agent in config.agents.values() if agent.key_env)
    return {*usual, *own, *agents, *_OTHER_CREDENTIALS, SERVER_TOKEN}


def _keys(config: Config) -> set[str]:
    keys = [os.environ.get(name, "").strip() for name in _variables(config)]
    return {key for key in (*keys, *_saved_keys().values()) if len(key) >= _SHORTEST_KEY}


def _keys_file() -> Path:
    return state_dir() / "keys.toml"


def _saved_keys() -> dict[str, str]:
    path = _keys_file()
    keys = read_toml(path)
    if not all(isinstance(key, str) for key in keys.values()):
        raise ConfigError(f'{path}: every line must read provider = "key".')
    if keys and path.stat().st_mode & 0o077:
        with suppress(OSError):
            path.chmod(0o600)
    return {provider.lower(): key.strip() for provider, key in keys.items()}


def _sendable(key: str, subject: str) -> str:
    # HTTP clients quote a header that they refuse, which would put the key in the error.
    if not re.fullmatch(r"[!-~]+", key):
        raise ConfigError(f"{subject} is empty, or has a space or odd character. Copy it again.")
    return key
