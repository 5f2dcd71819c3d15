"""Commit some files, and leave whatever else the user has staged as it is."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from agents.core.errors import ProtoAgentError
from context_loom.git import GitError, repository_root, run_git, status

_PATHS_FROM_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")


class CommitError(ProtoAgentError):
    """There was nothing to commit, or git refused."""


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    paths: tuple[str, ...]


def commit_files(root: Path, paths: Collection[str], message: str) -> Commit:
    """Commit those of the files that differ from HEAD and are not ignored."""
    if repository_root(root) is None:
        raise CommitError("This project is not a git repository. Run `git init` first.")
    changed = sorted({change.path for change in status(root)}.intersection(paths))
    if not changed:
        raise CommitError("Nothing to commit: this conversation has no uncommitted changes.")
    names = b"\0".join(path.encode() for path in changed)
    try:
        _refuse_own_filters(root, names)
        # With an index of its own, a commit that fails leaves no trace in the user's.
        with TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            add = ("update-index", "--add", "--remove", "-z", "--stdin")
            run_git(root, *add, stdin=names, env=env)
            commit = ("commit", "--only", "--quiet", f"--message={message}", *_PATHS_FROM_INPUT)
            run_git(root, *commit, stdin=names, env=env)
        run_git(root, "reset", "--quiet", *_PATHS_FROM_INPUT, stdin=names)
        name, subject = run_git(root, "log", "-1", "--format=%h%n%s").split("\n")[:2]
    except GitError as error:
        raise CommitError(str(error)) from error
    return Commit(name, subject, tuple(changed))


def _refuse_own_filters(root: Path, names: bytes) -> None:
    """The repository's own filters never run here, and one of them may be what encrypts a file."""
    fields = run_git(root, "check-attr", "-z", "--stdin", "filter", stdin=names).split("\0")
    settings = run_git(root, "config", "--list", "-z").split("\0")
    for path, name in zip(fields[::3], fields[2::3], strict=False):
        if {f"filter.{name}.clean\n", f"filter.{name}.process\n"}.intersection(settings):
            raise CommitError(
                f"{path} goes through this repository's `{name}` filter, which ProtoAgent does "
                "not run. Commit it with git."
            )
