"""The one place where GitPython opens a repository. It is slow to import, so it loads on use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agents.frozen import frozen
from context_loom.git import (
    STATUS_ARGUMENTS,
    Change,
    GitError,
    git_environment,
    parse_status,
    repository_root,
)

if TYPE_CHECKING:
    from git import Repo


@frozen
class RepositoryState:
    branch: str | None
    changes: list[Change]
    """The uncommitted files under the project's folder, secrets included."""
    subjects: list[str]
    """Of the last commits that touched that folder, newest first."""


@contextmanager
def open_repository(root: Path, *, run_hooks: bool = False) -> Iterator["Repo"]:
    """The repository that holds `root`, with the settings of `run_git`. Failures raise GitError.

    A plain `Repo` would run the project's file monitor, filters and hooks, with the user's keys.
    """
    top = repository_root(root)
    if top is None:
        raise GitError("This project is not a git repository. Run `git init` first.")
    environment = git_environment(top, run_hooks=run_hooks)
    try:
        import git
    except ImportError as error:
        raise GitError("Cannot run git. Check that it is installed.") from error
    try:
        with git.Repo(top, expand_vars=False) as repo:
            # GitPython starts from this process's variables, and can replace but not remove one.
            places = {
                "GIT_DIR": str(repo.git_dir),
                "GIT_WORK_TREE": str(top),
                "GIT_INDEX_FILE": str(Path(repo.git_dir, "index")),
            }
            repo.git.update_environment(**dict.fromkeys(os.environ, "") | environment | places)
            yield repo
    except git.CommandError as error:
        raise GitError(f"git failed: {error.stderr.strip() or error}") from error
    except git.GitError as error:
        raise GitError(f"Cannot open the git repository in {top}.") from error


def repository_state(root: Path, commits: int) -> RepositoryState:
    with open_repository(root) as repo:
        folder = root.resolve()
        changes = parse_status(repo.git.status(*STATUS_ARGUMENTS, "--", folder), root)
        branch = repo.git.branch("--show-current") or None
        log = repo.git.log(
            f"-{commits}", "--format=%s", "--no-merges", "--ignore-missing", "HEAD", "--", folder
        )
        return RepositoryState(branch, changes, log.splitlines())
