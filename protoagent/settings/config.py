"""The effective settings: the defaults, then the user's file, then those of trusted projects."""

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from agents.frozen import frozen
from protoagent.settings.files import read_toml, update_toml
from protoagent.settings.home import state_dir
from protoagent.settings.schema import SETTINGS, Mistake, ProviderConfig, RemoteAgentConfig, fields
from protoagent.settings.secret_patterns import (
    keep_as_trusted,
    last_trusted,
    relative_to_project,
    without_exceptions,
    written_patterns,
)
from protoagent.settings.trust import PROJECT_CONFIG, Trust, trust_of

__all__ = ["Config", "ProviderConfig", "load_config", "project_settings", "save_setting"]

FILE_NAME = "config.toml"
_OPEN_TO_PROJECTS = ("checks", "secrets", "profile", "budget")
_KEY_SETTINGS = ("key", "keys", "api_key")


@frozen
class Config:
    model: str | None = None
    base_url: str | None = None
    """The address of `model`'s provider, and of no other."""
    profile: str = "auto"
    window: int | None = None
    effort: str = "auto"
    web_hosts: tuple[str, ...] = ()
    approve: str = "ask"
    models: Mapping[str, str] = field(default_factory=dict)
    fallback: tuple[str, ...] = ()
    providers: Mapping[str, ProviderConfig] = field(default_factory=dict)
    agents: Mapping[str, RemoteAgentConfig] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    budget: Mapping[str, float] = field(default_factory=dict)
    theme: str | None = None
    trust: Trust = field(default_factory=Trust)
    sources: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    """The files that gave each setting, such as `model` or `budget.steps`. A default has none."""
    warnings: tuple[str, ...] = ()


def load_config(root: Path | None) -> Config:
    trust = trust_of(root) if root else Trust()
    warnings = list(trust.warnings)
    user_file = state_dir() / FILE_NAME
    layers = {user_file: _checked(user_file, read_toml(user_file))}
    trusts = [*map(trust_of, _folders_above(root)), trust] if root else []
    for each in trusts:
        if (file := each.root / PROJECT_CONFIG) in each.usable:
            layers[file], ignored = project_settings(file)
            warnings += ignored
            if each is not trust and layers[file].pop("checks", None):
                warnings.append(f"{file}: its checks run only when you start in {each.root}.")
        elif each is not trust and PROJECT_CONFIG in each.files:
            warnings.append(f"{file} is not trusted, so only its secrets patterns hold.")
    values: dict[str, Any] = {}
    sources: dict[str, tuple[Path, ...]] = {}
    for path, layer in layers.items():
        for key, value in layer.items():
            if isinstance(value, dict):
                values[key] = values.get(key, {}) | value
                sources |= {f"{key}.{name}": (path,) for name in value}
            else:
                values[key], sources[key] = value, (path,)
    if root:
        by_file = _secret_patterns(trusts, layers[user_file].get("secrets", ()), user_file)
        values["secrets"] = tuple(pattern for found in by_file.values() for pattern in found)
        if by_file:
            sources["secrets"] = tuple(reversed(by_file))
    return Config(**values, trust=trust, sources=sources, warnings=tuple(warnings))


def _folders_above(root: Path) -> list[Path]:
    """From the top of the repository down to the project's parent. A submodule is part of it."""
    root = root.resolve()
    above: list[Path] = []
    for folder in (root, *root.parents):
        if (folder / ".git").exists():
            above = [parent for parent in root.parents if parent.is_relative_to(folder)]
            if (folder / ".git").is_dir():
                break
    return above[::-1]


def _secret_patterns(
    trusts: list[Trust], users: tuple[str, ...], user_file: Path
) -> dict[Path, list[str]]:
    """Each file's patterns. The user's come last, so that no project's "!" takes one back."""
    top, root = trusts[0].root.resolve(), trusts[-1].root.resolve()
    found = {}
    for trust in reversed(trusts):
        file = trust.root / PROJECT_CONFIG
        if file.resolve() == user_file.resolve():
            continue
        patterns = list(written_patterns(file))
        if trust.granted:
            keep_as_trusted(trust.root, patterns)
        else:
            patterns = without_exceptions([*last_trusted(trust.root), *patterns])
        found[file] = relative_to_project(patterns, trust.root.resolve(), root)
    found[user_file] = relative_to_project(without_exceptions(users), top, root) * (top != root)
    found[user_file] += relative_to_project(users, root, root)
    # Of two equal lines the later one decides.
    return {file: [*dict.fromkeys(lines[::-1])][::-1] for file, lines in found.items() if lines}


def project_settings(path: Path) -> tuple[dict[str, Any], list[str]]:
    """What a project's file validly sets, and a warning about what it may not set."""
    table = read_toml(path)
    closed = [key for key in (*SETTINGS, *_KEY_SETTINGS) if key not in _OPEN_TO_PROJECTS]
    ignored = ", ".join(key for key in table if key in closed)
    settings = _checked(path, {key: value for key, value in table.items() if key not in closed})
    warning = f"{path}: ignored {ignored}. A project can only set {', '.join(_OPEN_TO_PROJECTS)}."
    return settings, [warning] if ignored else []


def save_setting(key: str, value: object) -> None:
    """Set `model`, `models.coder` or the like in the user's file. None removes the setting."""
    path, keys = state_dir() / FILE_NAME, key.split(".")
    if value is not None:
        value = list(value) if isinstance(value, tuple) else value
        table: Any = value
        for name in reversed(keys):
            table = {name: table}
        _checked(path, table)
    _checked(path, read_toml(path))
    update_toml(path, keys, value)


def _checked(path: Path, table: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(fields(**SETTINGS)("", table))
    except Mistake as mistake:
        raise ConfigError(f"{path}: {mistake}") from None
