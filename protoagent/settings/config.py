"""The effective settings: the defaults, then the user's file, then a trusted project's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from protoagent.settings.files import read_toml, update_toml
from protoagent.settings.home import state_dir
from protoagent.settings.schema import SETTINGS, Mistake, ProviderConfig, fields
from protoagent.settings.trust import PROJECT_FOLDER, Trust, trust_of

__all__ = ["Config", "ProviderConfig", "load_config", "project_settings", "save_setting"]

FILE_NAME = "config.toml"
_OPEN_TO_PROJECTS = ("checks", "secrets", "profile", "budget")
_KEY_SETTINGS = ("key", "keys", "api_key")


@dataclass(frozen=True)
class Config:
    model: str | None = None
    base_url: str | None = None
    """The address of `model`'s provider, and of no other."""
    profile: str = "auto"
    window: int | None = None
    approve: str = "ask"
    models: Mapping[str, str] = field(default_factory=dict)
    fallback: tuple[str, ...] = ()
    providers: Mapping[str, ProviderConfig] = field(default_factory=dict)
    checks: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    budget: Mapping[str, int] = field(default_factory=dict)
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
    if root and (project_file := root / PROJECT_FOLDER / FILE_NAME) in trust.usable:
        layers[project_file], ignored = project_settings(project_file)
        warnings += ignored
    values: dict[str, Any] = {}
    sources: dict[str, tuple[Path, ...]] = {}
    for path, layer in layers.items():
        for key, value in layer.items():
            if isinstance(value, dict):
                values[key] = values.get(key, {}) | value
                sources |= {f"{key}.{name}": (path,) for name in value}
            elif key == "secrets":
                # The user's patterns come last, so that a project's "!" cannot take one back.
                values[key] = value + values.get(key, ())
                sources[key] = (*sources.get(key, ()), path)
            else:
                values[key], sources[key] = value, (path,)
    return Config(**values, trust=trust, sources=sources, warnings=tuple(warnings))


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
