"""A git worktree for one branch, which one ProtoAgent at a time may claim."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agents.core.errors import ConfigError
from agents.frozen import frozen
from context_loom.git import GitError, repository_root, run_git
from protoagent.settings.home import locked
from protoagent.settings.projects import deciding, decisions, project_state
from protoagent.settings.secret_patterns import keep_as_trusted, written_patterns
from protoagent.settings.trust import PROJECT_CONFIG, trust_of


@frozen
class Worktree:
    branch: str
    top: Path
    root: Path
    """The project's folder in it."""
    is_new: bool

    @property
    def summary(self) -> str:
        fresh = " It has what is committed: no uncommitted edits, and no installed packages."
        return (
            f"Working on the branch {self.branch} in {self.top}.{fresh * self.is_new} "
            f"When you are done with it: git worktree remove {shlex.quote(str(self.top))}"
        )


@contextmanager
def claim_worktree(root: Path, branch: str) -> Iterator[Worktree]:
    """Make the worktree, and the branch from HEAD, unless they exist. Neither is ever removed."""
    root = root.resolve()
    if (top := repository_root(root)) is None:
        raise ConfigError("--worktree needs a git repository. Run `git init`, and commit.")
    if branch.startswith("-") or not _succeeds(top, "check-ref-format", f"refs/heads/{branch}"):
        raise ConfigError(f"{branch[:80]!r} cannot name a branch. Try --worktree fix-login.")
    if not _succeeds(top, "rev-parse", "--verify", "HEAD"):
        raise ConfigError("--worktree needs a commit to start from. Make one first.")
    main = next(iter(_checkouts(top)))
    locks = project_state(main, "worktrees")
    locks.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(locks / "adding"):
        folder, is_new = _find_or_add(top, branch)
    worktree = Worktree(branch, folder, folder / root.relative_to(top), is_new)
    if not worktree.root.is_dir():
        raise ConfigError(f"The branch {branch} has no folder {root.relative_to(top)}.")
    claim = FileLock(locks / f"{project_state(folder).name}.lock", timeout=0, mode=0o600)
    try:
        claim.acquire()
    except Timeout:
        raise ConfigError(f"Another ProtoAgent is working on {branch}. Name another.") from None
    try:
        for inner in (root, *root.parents) if is_new else ():
            if inner.is_relative_to(top):
                _carry_settings(inner, folder / inner.relative_to(top))
        yield worktree
    finally:
        claim.release()


def _find_or_add(top: Path, branch: str) -> tuple[Path, bool]:
    checkouts = _checkouts(top)
    main = next(iter(checkouts))
    folder = next((place for place, name in checkouts.items() if name == branch), None)
    if folder == main:
        raise ConfigError(f"{branch} is checked out in the repository itself. Name another branch.")
    if folder and not folder.is_dir():
        raise ConfigError(f"{folder} is gone. Run `git worktree prune`, and try again.")
    if folder:
        return folder, False
    # Beside the repository, where its own tools and searches do not come upon the copy.
    beside = top if ".git" in main.parts else main  # A submodule's is listed by its git folder.
    folder = beside.with_name(f"{beside.name}.worktrees") / branch
    known = run_git(top, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    exists = {f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"} & {*known.split("\n")}
    what = (str(folder), branch) if exists else ("-b", branch, str(folder))
    try:
        run_git(top, "worktree", "add", "--quiet", *what)
    except GitError as error:
        raise ConfigError(f"Cannot make a worktree for {branch}. {error}") from None
    return folder, True


def _checkouts(top: Path) -> dict[Path, str]:
    """Each worktree's folder and branch, the main one first."""
    records = run_git(top, "worktree", "list", "--porcelain").strip().split("\n\n")
    facts = (dict(row.partition(" ")[::2] for row in record.split("\n")) for record in records)
    return {
        Path(fact["worktree"]).resolve(): fact.get("branch", "").removeprefix("refs/heads/")
        for fact in facts
    }


def _carry_settings(source: Path, target: Path) -> None:
    """Bring the project's uncommitted settings and the user's decisions about it.

    Trust is kept by content, so it holds in the worktree only while the files are the same.
    """
    for name in trust_of(source).files:
        file = target / name
        if not os.path.lexists(file) and file.resolve().is_relative_to(target):
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, file)
    keep_as_trusted(target, written_patterns(source / PROJECT_CONFIG))
    with deciding(target) as decided:
        vars(decided).update(vars(decisions(source)))


def _succeeds(top: Path, *arguments: str) -> bool:
    try:
        run_git(top, *arguments)
    except GitError:
        return False
    return True
