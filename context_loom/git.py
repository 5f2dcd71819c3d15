"""Ask git about a project without running anything that the project configures."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from context_loom.errors import LoomError
from context_loom.secrets import keyless_environment

_TIMEOUT_SECONDS = 30
# An unpacked archive can bring a .git/config in which each of these starts a program.
_SAFE_CONFIG = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "log.showSignature": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_SAFE_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
# No filter can run for these, which saves the process that would look the filters up.
_READ_NO_FILES = ("log", "branch", "ls-files")
# Set inside a git hook, these would point at another repository.
_INHERITED_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(LoomError):
    """Git is missing, took too long, or refused; the message has its words."""


class Change(NamedTuple):
    """An uncommitted file. `code` is git's two letters, such as " M", "A " or "??"."""

    code: str
    path: str


def run_git(
    root: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> str:
    """Run git in `root` and return its output, or raise GitError.

    Hooks, file monitors, signing, the network and the repository's own filters are off.
    Paths are literal. Give whatever prints a patch the flags `--no-ext-diff --no-textconv`.
    """
    filters = [] if args[0] in _READ_NO_FILES else _own_filter_settings(root)
    return _run(root, args, _SAFE_CONFIG | dict.fromkeys(filters, ""), stdin, env or {})


def repository_root(folder: Path) -> Path | None:
    """The nearest folder, this one or above, that holds `.git`."""
    folder = folder.resolve()
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)


def status(root: Path) -> list[Change]:
    """The uncommitted files under `root`, secrets included; none outside a repository."""
    top = repository_root(root)
    if top is None:
        return []
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    rows = _answer(root, "status", *flags, "--", ".").split("\0")[:-1]
    prefix = "".join(f"{name}/" for name in root.resolve().relative_to(top).parts)
    return [Change(row[:2], row[3:].removeprefix(prefix)) for row in rows]


def tracked(root: Path) -> list[str]:
    """The paths under `root` that git's index holds; none outside a repository."""
    return _answer(root, "ls-files", "-z", "--cached").split("\0")[:-1]


def branch(root: Path) -> str | None:
    """The current branch; None outside a repository or on a detached head."""
    return _answer(root, "branch", "--show-current").strip() or None


def history(root: Path, limit: int) -> list[tuple[str, list[str]]]:
    """The subject and the files under `root` of each of the last commits, newest first."""
    flags = ("-z", "--format=%x01%s", "--name-only", "--relative", "--no-renames", "--no-merges")
    records = _answer(root, "log", f"-{limit}", *flags).split("\x01")[1:]
    fields = (record.split("\0") for record in records)
    return [(subject, [path.lstrip("\n") for path in paths if path]) for subject, *paths in fields]


def _answer(root: Path, *args: str) -> str:
    """Git's output, or nothing where it cannot answer: a project need not have a repository."""
    try:
        return run_git(root, *args) if repository_root(root) else ""
    except GitError:
        return ""


def _own_filter_settings(root: Path) -> list[str]:
    """Even `git status` runs clean filters. The user's global ones, such as LFS, stay on."""
    listing = ("config", "--list", "--name-only", "--show-scope", "-z")
    fields = _run(root, listing, {}, b"", {}).split("\0")
    return [
        key
        for scope, key in zip(fields[::2], fields[1::2], strict=False)
        if key.startswith("filter.") and scope not in ("global", "system")
    ]


def _run(
    root: Path,
    args: tuple[str, ...],
    config: Mapping[str, str],
    stdin: bytes,
    env: Mapping[str, str],
) -> str:
    environment = {k: v for k, v in keyless_environment().items() if k not in _INHERITED_LOCATIONS}
    environment |= {**_SAFE_ENVIRONMENT, **env, "GIT_CONFIG_COUNT": str(len(config))}
    # Unlike `-c`, these variables can carry a key that holds an equals sign.
    for number, (key, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        done = subprocess.run(
            ["git", "-C", root, "-c", "core.fsmonitor=false", *args],
            input=stdin,
            env=environment,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"Cannot run git: {error}") from error
    if done.returncode:
        reason = (done.stderr or done.stdout).decode("utf-8", "replace").strip()
        raise GitError(f"git {args[0]} failed: {reason}")
    return os.fsdecode(done.stdout)
