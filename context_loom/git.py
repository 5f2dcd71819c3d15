"""Ask git about a project without running anything that the project configures.

These calls are on the launch path, so they do not use GitPython: it takes 0.1 s or more to import,
and a process for each commit's files. Elsewhere, see `agents.workspace.repository`.
"""

import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from context_loom.errors import LoomError
from context_loom.secrets import keyless_environment

_TIMEOUT_SECONDS = 30
_MOST_NAMED = 100
# An unpacked archive can bring a .git/config in which each of these starts a program.
_SAFE_CONFIG = {
    "core.fsmonitor": "false",
    "log.showSignature": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_SAFE_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
STATUS_ARGUMENTS = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
# No filter can run for these, which saves the process that would look the filters up.
_READ_NO_FILES = (
    *("log", "branch", "ls-files", "ls-tree", "rev-parse", "rev-list", "for-each-ref"),
    *("init", "pack-objects", "cat-file"),
)
# Set inside a git hook, these would point at another repository.
_INHERITED_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(LoomError):
    """Git is missing, took too long, or refused; the message has its words."""


class Change(NamedTuple):
    """An uncommitted file. `code` is git's two letters, such as " M", "A " or "??"."""

    code: str
    path: str


class CommitSummary(NamedTuple):
    """A commit's hash, the first line of its message, and the files that it changed."""

    name: str
    subject: str
    paths: list[str]


def run_git(
    root: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> str:
    """Run git in `root` and return its output, or raise GitError.

    Hooks, file monitors, signing, the network and the repository's own filters are off.
    Paths are literal. Give whatever prints a patch the flags `--no-ext-diff --no-textconv`.
    """
    reads_files = args[0] not in _READ_NO_FILES or any(a.startswith("--filt") for a in args)
    environment = git_environment(root, reads_files=reads_files)
    return _run(root, args, {**environment, **(env or {})}, stdin)


def git_environment(
    root: Path, *, run_hooks: bool = False, reads_files: bool = True
) -> dict[str, str]:
    """The variables under which git runs nothing that the project configures, and sees no key.

    `run_hooks` is for a commit whose hooks the user has approved. Hooks inherit these variables,
    and must find patterns, filters and the network working as they do under `git commit`.
    """
    config = dict(_SAFE_CONFIG)
    environment = {k: v for k, v in keyless_environment().items() if k not in _INHERITED_LOCATIONS}
    if not run_hooks:
        filters = _own_filter_settings(root, environment) if reads_files else []
        config |= {"core.hooksPath": os.devnull, **dict.fromkeys(filters, "")}
        environment |= _SAFE_ENVIRONMENT
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(config))}
    # Unlike `-c`, these variables can carry a key that holds an equals sign.
    for number, (key, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


def repository_root(folder: Path) -> Path | None:
    """The nearest folder, this one or above, that holds `.git`."""
    folder = folder.resolve()
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)


def git_folder(root: Path) -> Path | None:
    """Where git keeps the index and HEAD of the repository around `root`."""
    if (top := repository_root(root)) is None:
        return None
    try:  # In a worktree or a submodule, `.git` is a file that names the real folder.
        return top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()
    except OSError:
        return top / ".git"


def status(root: Path, may_be_new: Collection[str] | None = None) -> list[Change]:
    """The uncommitted files under `root`, secrets included; none outside a repository.

    Git spends most of its time searching for new files, which `may_be_new` can confine.
    """
    if may_be_new is None or len(may_be_new) > _MOST_NAMED:
        return parse_status(_answer(root, "status", *STATUS_ARGUMENTS, "--", "."), root)
    changes = parse_status(_answer(root, "status", *STATUS_ARGUMENTS, "-uno", "--", "."), root)
    search = ("ls-files", "-z", "--others", "--exclude-standard", "--", *may_be_new)
    new = _answer(root, *search).split("\0")[:-1] if may_be_new else []
    return changes + [Change("??", path) for path in new]


def parse_status(output: str, root: Path) -> list[Change]:
    """Read what `git status` prints with STATUS_ARGUMENTS. The paths start at `root`."""
    folder = root.resolve()
    prefix = "".join(
        f"{name}/" for name in folder.relative_to(repository_root(root) or folder).parts
    )
    return [Change(row[:2], row[3:].removeprefix(prefix)) for row in output.split("\0")[:-1]]


def tracked(root: Path) -> list[str]:
    """The paths under `root` that git's index holds; none outside a repository."""
    return _answer(root, "ls-files", "-z", "--cached").split("\0")[:-1]


def branch(root: Path) -> str | None:
    """The current branch, for the first screen; None outside a repository or on a detached head."""
    return _answer(root, "branch", "--show-current").strip() or None


def newest_commits(root: Path, limit: int) -> list[str]:
    """The hashes of the last commits that have one parent, newest first."""
    # A first commit, or the oldest of a shallow clone, is slow to list and singles out no file.
    parents = "--min-parents=1", "--max-parents=1"
    return _answer(root, "rev-list", f"-{limit}", *parents, "HEAD", "--").split()


def summaries(root: Path, hashes: Sequence[str]) -> list[CommitSummary]:
    """Each of these commits, with its files under `root`."""
    if not hashes:
        return []
    flags = ("-z", "--format=%x00%x01%H %s", "--name-only", "--relative", "--no-renames")
    output = _answer(root, "log", "--no-walk", "--stdin", *flags, stdin="\n".join(hashes).encode())
    found, wanted = [], set(hashes)
    for record in output.split("\0\x01")[1:]:
        heading, *paths = record.split("\0")
        name, _, subject = heading.partition(" ")
        if name in wanted:  # A file's name, too, can begin with the separator.
            found.append(CommitSummary(name, subject, [p.lstrip("\n") for p in paths if p]))
    return found


def _answer(root: Path, *args: str, stdin: bytes = b"") -> str:
    """Git's output, or nothing where it cannot answer: a project need not have a repository."""
    try:
        return run_git(root, *args, stdin=stdin) if repository_root(root) else ""
    except GitError:
        return ""


def _own_filter_settings(root: Path, environment: Mapping[str, str]) -> list[str]:
    """Even `git status` runs clean filters. The user's global ones, such as LFS, stay on.

    This call is the protection itself, so it comes before GitPython opens anything.
    """
    listing = ("config", "--list", "--name-only", "--show-scope", "-z")
    fields = _run(root, listing, environment, b"").split("\0")
    return [
        key
        for scope, key in zip(fields[::2], fields[1::2], strict=False)
        if key.startswith("filter.") and scope not in ("global", "system")
    ]


def _run(root: Path, args: tuple[str, ...], environment: Mapping[str, str], stdin: bytes) -> str:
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
