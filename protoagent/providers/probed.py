"""The profiles that `protoagent models probe` has measured, kept in the state folder."""

import json
from pathlib import Path

from protoagent.settings.home import (
    check_version,
    locked,
    set_aside,
    state_dir,
    using,
    write_private,
)

_VERSION = 1
_PROFILES = ("small", "medium", "large", "api")


def probed_profile(spec: str) -> str | None:
    try:
        profile = _read(_file()).get(_key(spec))
    except ValueError:
        return None
    return profile if profile in _PROFILES else None


def save_probed_profile(spec: str, profile: str) -> None:
    path = _file()
    with locked(path):
        try:
            profiles = _read(path)
        except ValueError:
            set_aside(path)
            profiles = {}
        document = {"version": _VERSION, "profiles": profiles | {_key(spec): profile}}
        write_private(path, json.dumps(document, indent=2) + "\n")


def _read(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    with using(path):
        document = json.loads(path.read_bytes())
    check_version(path, document.get("version") if isinstance(document, dict) else None, _VERSION)
    if not isinstance(profiles := document.get("profiles"), dict):
        raise ValueError("no profiles")
    return profiles


def _file() -> Path:
    return state_dir() / "probes.json"


def _key(spec: str) -> str:
    # Ollama lists `name` as `name:latest`, and the hub ignores letter case.
    return spec.lower().removesuffix(":latest")
