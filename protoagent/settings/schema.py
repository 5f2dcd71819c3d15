"""What a config file may hold. Each rule checks one value and returns it ready for use."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from agents.frozen import frozen
from protoagent.settings.files import suggest

Rule = Callable[[str, Any], Any]
EFFORTS = ("auto", "off", "low", "medium", "high")

_BELONG_ELSEWHERE = {
    ("key", "api_key", "apikey", "keys"): (
        "Keys belong in the environment or in keys.toml; key_env names a provider's variable."
    ),
    ("mcp", "mcpservers", "mcp_servers"): "MCP servers belong in mcp.json, in the same folder.",
}


class Mistake(Exception):
    """A wrong key or value. Whoever catches it adds the file's name."""


@frozen
class ProviderConfig:
    """A provider of the user's own, or changes to a preset. None means not given."""

    api: str | None = None
    base_url: str | None = None
    key_env: str | None = None
    window: int | None = None
    price: Mapping[str, float] | None = None
    """US dollars per million tokens: input, output, cache_read and cache_write."""
    local: bool | None = None


@frozen
class RemoteAgentConfig:
    url: str
    key_env: str | None = None
    seconds: int = 600


def text(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise Mistake(f"{key} must be text in quotes, and not empty.")
    return value.strip()


def flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise Mistake(f"{key} must be true or false, without quotes.")
    return value


def count(key: str, value: Any) -> int:
    if type(value) is not int or value < 1:
        raise Mistake(f"{key} must be a whole number above 0, without quotes.")
    return value


def amount(key: str, value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise Mistake(f"{key} must be a number, 0 or more, without quotes.")
    return float(value)


def model_spec(key: str, value: Any) -> str:
    provider, _, name = text(key, value).partition("/")
    if not (provider and name):
        raise Mistake(f'{key} must be PROVIDER/NAME, such as "ollama/qwen2.5-coder:7b".')
    return f"{provider}/{name}"


def url(key: str, value: Any) -> str:
    address = text(key, value)
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise Mistake(f'{key} must be an address such as "http://localhost:8080/v1".')
    return address


def host(key: str, value: Any) -> str:
    if not re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?", name := text(key, value), re.A):
        raise Mistake(
            f'{key} must list hosts alone, such as "docs.python.org" or "localhost:3000".'
        )
    return name


def secret_pattern(key: str, value: Any) -> str:
    from context_loom.secret_patterns import PatternError, gitignore_lines

    pattern = text(key, value)
    if re.search(r"[\0-\t\v\f\x0e-\x1f]|\r(?!\n)", pattern):
        raise Mistake(
            f"{key}: the pattern {pattern[:200]!r} cannot be read. "
            "Between double quotes a backslash starts an escape, so write / instead."
        )
    try:
        gitignore_lines(pattern)
    except PatternError as error:
        raise Mistake(f"{key}: {error}") from None
    return pattern


def one_of(*choices: str) -> Rule:
    def rule(key: str, value: Any) -> str:
        choice = text(key, value).lower()
        if choice not in choices:
            raise Mistake(f"{key} cannot be {choice[:100]!r}. {suggest(choice, choices)}")
        return choice

    return rule


def list_of(item: Rule) -> Rule:
    """A single value counts as a list of one."""
    return lambda key, value: tuple(
        item(key, each) for each in (value if isinstance(value, list) else [value])
    )


def named(item: Rule) -> Rule:
    """A table whose keys the user chooses."""

    def rule(key: str, value: Any) -> dict[str, Any]:
        checked = {}
        for name, each in _table(key, value).items():
            try:
                checked[name.lower()] = item(f"{key}.{name}", each)
            except Mistake:
                if name in SETTINGS:
                    raise Mistake(f"{name} is under [{key}]. {_advice(name, {})}") from None
                raise
        return checked

    return rule


def fields(**rules: Rule) -> Rule:
    """A table with these keys, each optional."""

    def rule(key: str, value: Any) -> dict[str, Any]:
        checked = {}
        for name, each in _table(key, value).items():
            path = f"{key}.{name}" if key else name
            if name not in rules:
                raise Mistake(f"there is no setting {path[:100]!r}. {_advice(name, rules)}")
            checked[name] = rules[name](path, each)
        return checked

    return rule


def _table(key: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Mistake(f"{key} must be a table, written as [{key}].")
    return value


def _advice(name: str, rules: Mapping[str, Rule]) -> str:
    if name in SETTINGS:
        return f"Move {name} to the top of the file, above every [table]."
    elsewhere = (advice for names, advice in _BELONG_ELSEWHERE.items() if name.lower() in names)
    return next(elsewhere, None) or suggest(name, rules)


def _price(key: str, value: Any) -> dict[str, float]:
    given = fields(input=amount, output=amount, cache_read=amount, cache_write=amount)(key, value)
    if not given.keys() >= {"input", "output"}:
        raise Mistake(f"{key} needs both input and output.")
    return {"cache_read": given["input"], "cache_write": given["input"], **given}


def _provider(key: str, value: Any) -> ProviderConfig:
    api = one_of("chat", "responses", "messages", "ollama")
    rule = fields(api=api, base_url=url, key_env=text, window=count, price=_price, local=flag)
    return ProviderConfig(**rule(key, value))


def _remote_agent(key: str, value: Any) -> RemoteAgentConfig:
    if not re.fullmatch(r"agents\.[A-Za-z][\w-]{0,63}", key, re.A):
        raise Mistake(f"{key[:100]} needs a name of letters, digits, - and _, with a letter first.")
    if "url" not in (given := fields(url=url, key_env=text, seconds=count)(key, value)):
        raise Mistake(f'{key} needs a url, such as "http://localhost:8642/explorer".')
    return RemoteAgentConfig(**given)


SETTINGS: dict[str, Rule] = {
    "model": model_spec,
    "base_url": url,
    "profile": one_of("auto", "small", "medium", "large", "api"),
    "window": count,
    "effort": one_of(*EFFORTS),
    "web_hosts": list_of(host),
    "approve": one_of("ask", "edits", "all", "none"),
    "models": named(model_spec),
    "fallback": list_of(model_spec),
    "providers": named(_provider),
    "agents": named(_remote_agent),
    "checks": list_of(text),
    "secrets": list_of(secret_pattern),
    "budget": fields(steps=count, tool_calls=count, tokens=count, seconds=count, dollars=amount),
    "theme": one_of("dark", "light"),
}
