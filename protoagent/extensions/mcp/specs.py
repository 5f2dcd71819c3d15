"""Read `mcpServers` files, in the shapes that other MCP clients write."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from agents.core.tool_selection import FIND_TOOLS
from agents.frozen import frozen
from agents.patterns import regex
from protoagent.extensions.places import Places
from protoagent.settings.files import read_text, suggest
from protoagent.settings.schema import Mistake, amount, one_of, text

_LISTS = ("mcpServers", "servers", "mcp_servers")
_ADDRESSES = ("url", "serverUrl", "httpUrl")
_TRANSPORT = one_of(
    "stdio",
    "http",
    "sse",
    "streamable-http",
    "streamable_http",
    "streamablehttp",
    "local",
    "remote",
)
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = regex(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = regex(_STRING + r"|,(?=\s*[}\]])")
_VARIABLE = regex(r"\$\{(?:env:)?([\w:.-]+?)(?::-([^${}]*))?\}")


@frozen
class ServerSpec:
    """A command to start, or else an address."""

    name: str
    source: Path
    argv: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    sse: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    seconds: float | None = None

    @property
    def target(self) -> str:
        return shlex.join(self.argv) or self.url

    def prepared(self, root: Path, environment: Mapping[str, str]) -> "ServerSpec":
        """Ready to start: its `${VARIABLES}` filled in, its folder and environment complete."""
        known = {**environment, "workspaceFolder": str(root), "userHome": str(Path.home())}

        def fill(value: str) -> str:
            return _VARIABLE.sub(lambda match: _lookup(match[1], match[2], known), value)

        def path(value: str) -> str:
            return fill(f"{Path.home()}{value[1:]}" if value.startswith("~/") else value)

        return replace(
            self,
            argv=tuple(map(path, self.argv)),
            env={**environment, **{name: fill(value) for name, value in self.env.items()}},
            cwd=str(root / path(self.cwd)),
            url=fill(self.url),
            headers={name: fill(value).strip() for name, value in self.headers.items()},
        )


def _lookup(name: str, default: str | None, known: Mapping[str, str]) -> str:
    if default is not None:
        return known.get(name) or default
    if name in known:
        return known[name]
    if name in os.environ:
        raise ConfigError(f"{name} holds a model provider's key, which no server is given")
    raise ConfigError(f"the variable {name} is not set")


def read_servers(places: Places) -> list[ServerSpec]:
    specs: dict[str, ServerSpec | None] = {}
    for path, entries in places.read_each(places.servers(), lambda path: (path, _entries(path))):
        for name, entry in entries.items():
            try:
                specs[name] = _spec(name, path, entry)
            except Mistake as mistake:
                places.warnings.append(f"Skipped server {name!r} in {path}: {mistake}")
    return [spec for spec in specs.values() if spec]


def server_catalogue(specs: list[ServerSpec]) -> str:
    """Without their names in the prompt, a model has no reason to search for their tools."""
    names = ", ".join(spec.name for spec in specs)
    return f"{FIND_TOOLS} searches the tools of these servers: {names}." if specs else ""


def _entries(path: Path) -> dict[str, Any]:
    # Editors' MCP files allow comments and trailing commas. Line numbers are kept for errors.
    plain = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), read_text(path))
    try:
        document = json.loads(_TRAILING_COMMA.sub(r"\1", plain).strip(" ") or "{}")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid JSON: {error}.") from None
    if isinstance(document, dict):
        if not (keys := [key for key in _LISTS if key in document]):
            if all(map(_is_server, document.values())):
                return document
        elif isinstance(entries := document[keys[0]], dict):
            return entries
    raise ConfigError(f'{path} must have the shape {{"mcpServers": {{"NAME": {{...}}}}}}.')


def _is_server(entry: object) -> bool:
    return isinstance(entry, dict) and not entry.keys().isdisjoint(("command", *_ADDRESSES))


def _spec(name: str, source: Path, entry: Any) -> ServerSpec | None:
    """None for a server that is switched off."""
    if not isinstance(entry, dict):
        raise Mistake("it must be an object with a command or a url.")
    entry = {key: value for key, value in entry.items() if value not in (None, "", [], {})}
    if entry.get("disabled") in (True, "true") or entry.get("enabled") in (False, "false"):
        return None
    if not _is_server(entry):
        slips = (f" It has {key!r}. {suggest(key, ('command', 'url'))}" for key in entry)
        raise Mistake(f"it needs a command or a url.{next((s for s in slips if '?' in s), '')}")
    transport = _TRANSPORT("type", entry.get("type", entry.get("transport", "stdio")))
    seconds = amount("timeout", entry.get("timeout", 0))
    # Clients differ on the unit, and nobody waits a thousand seconds or allows under one.
    spec = ServerSpec(name, source, seconds=seconds / 1000 if seconds >= 1000 else seconds or None)
    if "command" in entry:
        cwd = text("cwd", entry.get("cwd", "."))
        return replace(spec, argv=_argv(entry), env=_texts("env", entry), cwd=cwd)
    url = text("url", next(entry[key] for key in _ADDRESSES if key in entry))
    sse = transport == "sse" or (transport == "stdio" and url.rstrip("/").endswith("/sse"))
    return replace(spec, url=url, sse=sse, headers=_texts("headers", entry))


def _argv(entry: dict[str, Any]) -> tuple[str, ...]:
    command, args = entry["command"], entry.get("args", [])
    if isinstance(command, str):
        # Without args, a command that is no file's path is a whole command line.
        whole = "args" in entry or os.path.exists(command)  # noqa: PTH110 (it never raises)
        command = [text("command", command)] if whole else _split(text("command", command))
    args = _split(args) if isinstance(args, str) else args
    if not isinstance(command, list) or not isinstance(args, list):
        raise Mistake("command must be text, and args a list.")
    return tuple(_scalar("args", word) for word in (*command, *args))


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        raise Mistake(f"{line!r} has an unclosed quote.") from None


def _texts(key: str, entry: dict[str, Any]) -> dict[str, str]:
    table = entry.get(key, {})
    if not isinstance(table, dict):
        raise Mistake(f"{key} must be an object of names and values.")
    return {name: _scalar(key, value) for name, value in table.items() if value is not None}


def _scalar(key: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise Mistake(f"each value in {key} must be text.")
    return value if isinstance(value, str) else json.dumps(value)
