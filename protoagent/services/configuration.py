"""The settings and prompts in force, and where each comes from. No model is contacted."""

import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

from agents.core.state import Budget
from agents.deck.assembly import prompt_of
from agents.deck.roles import Role, registry, workers
from agents.frozen import frozen
from protoagent.extensions.loading import load_extensions
from protoagent.extensions.mcp.specs import read_servers
from protoagent.extensions.own_agents import read_agents
from protoagent.extensions.places import Places
from protoagent.extensions.skills import read_skills
from protoagent.settings.config import Config, load_config
from protoagent.settings.keys import key_sources, redactor
from protoagent.settings.projects import decisions
from protoagent.settings.schema import SETTINGS

DEFAULT = "default"
DECIDED = "your choice for this project"
# The real window is not known without connecting to a model.
ASSUMED_WINDOW = 128_000


@frozen
class Setting:
    key: str
    value: str
    source: str


@frozen
class Overview:
    settings: list[Setting]
    prompts: dict[str, str]
    """Each role's final system prompt."""
    warnings: list[str]


async def overview(root: Path) -> Overview:
    config = load_config(root)
    async with load_extensions(root, config) as extensions:
        window = config.window or ASSUMED_WINDOW
        roles = registry(extensions.roles)
        prompts = {
            name: prompt_of(role, extensions, root, window, leads=role not in workers(roles))
            for name, role in roles.items()
        }
        warnings = [*config.warnings, *extensions.warnings]
    return Overview(effective_settings(root, config), prompts, warnings)


def effective_settings(root: Path, config: Config) -> list[Setting]:
    """With no key's value among them."""
    places, redact = Places(config.trust), redactor(config)
    rows = [
        *_configured(config),
        *((f"keys.{provider}", "set", source) for provider, source in key_sources(config).items()),
        *_decided(root, config),
        *((f"agents.{r.card.name}", tool_list(r), path) for path, r in read_agents(places).items()),
        *((f"skills.{skill.name}", "on", skill.path) for skill in read_skills(places)),
        *((f"mcp.{spec.name}", spec.target, spec.source) for spec in read_servers(places)),
    ]
    return [Setting(key, redact(value), str(source)) for key, value, source in rows]


def _configured(config: Config) -> Iterator[tuple[str, str, str]]:
    values = {key: getattr(config, key) for key in SETTINGS}
    values["budget"] = {
        name: limit if name == "dollars" else int(limit)
        for name, limit in Budget.model_validate(config.budget)
    }
    for key, value in flatten(values):
        files = config.sources.get(key) or config.sources.get(".".join(key.split(".")[:2]), ())
        yield key, value, " and ".join(map(str, files)) or DEFAULT


def _decided(root: Path, config: Config) -> Iterator[tuple[str, str, str]]:
    decided = decisions(root)
    if config.trust.files:
        yield "trusted", "yes" if config.trust.granted else "no", "protoagent trust"
    if decided.checks is not None:
        yield "saved checks", _shown(decided.checks), DECIDED
    for argv in decided.commands:
        yield "always allowed", shlex.join(argv), DECIDED
    for argv in decided.prefixes:
        yield "always allowed", f"{shlex.join(argv)} …", DECIDED


def tool_list(role: Role) -> str:
    return ", ".join(role.tools) or "no tools"


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each setting's dotted key, with its value as text."""
    for key, value in table.items():
        if is_dataclass(value) and not isinstance(value, type):
            value = {name: given for name, given in asdict(value).items() if given is not None}
        if isinstance(value, dict) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _shown(value)


def _shown(value: object) -> str:
    if value in (None, (), [], {}):
        return "(none)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
