"""The variables of a sandboxed command."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from context_loom.credentials import is_secret_variable

_OF_THE_HOST = frozenset(
    {"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "OLDPWD"}
    | {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "TMP", "TEMP", "GOTMPDIR", "RUSTC_WRAPPER"}
    | {"CARGO_TARGET_DIR", "UV_CACHE_DIR", "PYTHONPYCACHEPREFIX", "npm_config_cache", "GOCACHE"}
)
"""These name places that the sandbox does not have, and tools do well without them."""
_OFFLINE = {
    # Without these, tools wait for the network or try to update what is read-only.
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "UV_OFFLINE": "1",
    "UV_NO_SYNC": "1",
    "PIP_NO_INDEX": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    # Python trusts cached bytecode if the source's size and second are unchanged.
    "PYTHONDONTWRITEBYTECODE": "1",
}


def lasting_cache(root: Path, home: Path, environment: Mapping[str, str]) -> Path:
    """A build cache for one project's sandboxes alone. The user's own must not be written to."""
    caches = Path(environment.get("XDG_CACHE_HOME") or home / ".cache")
    folder = caches / "protoagent/sandbox" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def secret_variables(environment: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        sorted(name for name in environment if is_secret_variable(name, environment[name]))
    )


def sandbox_environment(environment: Mapping[str, str]) -> dict[str, str]:
    left_out = _OF_THE_HOST.union(secret_variables(environment))
    # Git's numbered settings can hold a header with a token, and work only as a whole.
    numbered = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_CONFIG_PARAMETERS")
    kept = {k: v for k, v in environment.items() if not (k in left_out or k.startswith(numbered))}
    return {**kept, **_OFFLINE}
