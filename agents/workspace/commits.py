"""Commit a conversation's edits, and leave all other changes, staged or not, as they are."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from agents.core.errors import ProtoAgentError
from agents.core.outcome import FileChange
from agents.frozen import frozen
from agents.workspace.changes import ChangeSet, rebase
from agents.workspace.disk import mode_of, read_bytes
from agents.workspace.git_index import (
    check_index_is_free,
    index_entries,
    read_blobs,
    replacing_index,
    set_entries,
    store_blobs,
    tree_entries,
)
from agents.workspace.repository import open_repository, repository_state
from agents.workspace.uncommitted import OverlapError, survives, version_to_commit
from context_loom.git import GitError, repository_root, run_git

if TYPE_CHECKING:
    from git import Repo

_HOOKS = (
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
)
_HOOK_SECONDS = 600
_NO_PROMPT_FOR_A_KEY = {"GPG_TTY": "", "SSH_ASKPASS_REQUIRE": "force"}
"""The terminal is the TUI's. An agent or a window can still ask for the passphrase."""
_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


class CommitError(ProtoAgentError):
    """There was nothing to commit, or git refused. Nothing was changed."""


@frozen
class CommitPlan:
    """What the user is shown before a commit. Paths start at the top of the repository."""

    changes: ChangeSet
    staged: ChangeSet
    """The index's new content, which keeps what the user had staged in the same files."""
    parent: str
    hooks: tuple[str, ...]
    signed: bool = False


@frozen
class CommitResult:
    id: str
    subject: str
    paths: tuple[str, ...]
    changed_by_hooks: tuple[str, ...]
    output: str
    """What the hooks printed."""


def plan_commit(root: Path, writes: Sequence[ChangeSet]) -> CommitPlan:
    """The commit of what these writes changed, apart from what is ignored or committed already."""
    with _refusals(), open_repository(root) as repo:
        check_index_is_free(Path(repo.git_dir, "index"))
        return _plan(repo, root, writes)


def make_commit(
    root: Path, writes: Sequence[ChangeSet], plan: CommitPlan, message: str
) -> CommitResult:
    """Commit what was planned, with the hooks that the plan names, or change nothing."""
    with (
        _refusals(),
        open_repository(root) as repo,
        replacing_index(index := Path(repo.git_dir, "index")) as next_index,
        TemporaryDirectory() as folder,
    ):
        if _plan(repo, root, writes) != plan:
            raise CommitError("The repository changed after the preview. Nothing was committed.")
        scratch = Path(folder)
        to_commit, to_keep = scratch / "commit", scratch / "keep"
        if index.exists():
            shutil.copy2(index, to_commit)
            shutil.copy2(index, to_keep)
        staged = store_blobs(repo, plan.staged, index_entries(repo, index), scratch)
        set_entries(repo, to_keep, staged)
        env = {"GIT_INDEX_FILE": str(to_commit)}
        repo.git.read_tree(*(("--reset", plan.parent) if plan.parent else ("--empty",)), env=env)
        new = store_blobs(repo, plan.changes, tree_entries(repo, plan.parent), scratch)
        set_entries(repo, to_commit, new)
        planned = index_entries(repo, to_commit)
        output = _commit(root, plan, message, env)
        made, kept = tree_entries(repo, "HEAD"), index_entries(repo, to_keep)
        # What a hook added to the commit is staged too, or the index would hold its reverse.
        hooked = sorted({path for path, _ in planned.items() ^ made.items()})
        untouched = (path for path in hooked if kept.get(path) == planned.get(path))
        set_entries(repo, to_keep, {path: made.get(path) for path in untouched})
        shutil.copy2(to_keep, next_index)
        name, _, subject = repo.git.log("-1", "--format=%h %s").partition(" ")
    return CommitResult(name, subject, tuple(new), tuple(hooked), output)


def _plan(repo: "Repo", root: Path, writes: Sequence[ChangeSet]) -> CommitPlan:
    for marker, work in _UNFINISHED.items():
        if Path(repo.git_dir, marker).exists():
            raise CommitError(f"Cannot commit during a {work}. Finish it with git first.")
    index = Path(repo.git_dir, "index")
    edits, parent = _uncommitted_edits(root, writes), _head(repo)
    converted = _converted_paths(_top(root), list(edits))
    committed, in_index = tree_entries(repo, parent), index_entries(repo, index)
    ids = {side[path].id for side in (committed, in_index) for path in edits if path in side}
    blobs = read_blobs(repo, ids)
    changes, staged = [], []
    for path, steps in edits.items():
        head = blobs[committed[path].id] if path in committed else None
        change, versions = _file_to_commit(repo, path, steps, head, path in converted)
        if change.before != change.after:
            changes.append(change)
            staged_version = blobs[in_index[path].id] if path in in_index else None
            staged.append(_with_staged_work(change, staged_version, versions))
    if not changes:
        raise CommitError("Nothing to commit: this conversation has no uncommitted changes.")
    return CommitPlan(
        ChangeSet.of(changes), ChangeSet.of(staged), parent, _hooks(root), _signs(root)
    )


def _commit(root: Path, plan: CommitPlan, message: str, env: dict[str, str]) -> str:
    with open_repository(root, run_hooks=bool(plan.hooks)) as repo:
        _, printed, errors = repo.git.commit(
            "--quiet",
            f"--message={message}",
            *(["--gpg-sign"] if plan.signed else []),
            env=env | (_NO_PROMPT_FOR_A_KEY if plan.signed else {}),
            with_extended_output=True,
            with_exceptions=False,
            kill_after_timeout=None if os.name == "nt" else _HOOK_SECONDS,
        )
        output = f"{printed}\n{errors}".strip()
        if _head(repo) == plan.parent:
            advice = " If it could not sign, unlock your key in its agent first." * plan.signed
            refusal = f"Git or one of its hooks refused the commit.{advice}"
            raise CommitError(f"{refusal}\n{output}".strip())
    return output


def _uncommitted_edits(root: Path, writes: Sequence[ChangeSet]) -> dict[str, list[FileChange]]:
    folder = root.resolve().relative_to(_top(root))
    changed = {change.path for change in repository_state(root, commits=0).changes}
    edits = defaultdict(list)
    for change in (change for write in writes for change in write.changes):
        if change.path in changed:
            origin = change.moved_from and (folder / change.moved_from).as_posix()
            path = (folder / change.path).as_posix()
            edits[path].append(change.model_copy(update={"path": path, "moved_from": origin}))
    return edits


def _file_to_commit(
    repo: "Repo", path: str, edits: Sequence[FileChange], head: bytes | None, converted: bool
) -> tuple[FileChange, list[bytes | None]]:
    """The change to one file, and each version of it that the conversation wrote."""
    top = Path(repo.working_dir)

    @cache
    def as_stored(data: bytes | None) -> bytes | None:
        """Git may convert line endings on the way in, or apply a filter of the user's."""
        if data is None or not (converted or (b"\r" in data and b"\r\n" not in (head or b""))):
            return data
        id = run_git(top, "hash-object", "-w", f"--path={path}", "--stdin", stdin=data).strip()
        return read_blobs(repo, [id])[id]

    steps = [
        edit.model_copy(update={"before": as_stored(edit.before), "after": as_stored(edit.after)})
        for edit in edits
    ]
    try:
        after = version_to_commit(steps, head, as_stored(read_bytes(top, path)))
    except OverlapError:
        if head is None and edits[0].before is not None:
            raise CommitError(
                f"{path} is not in git yet, and this conversation wrote only part of it, so "
                "nothing was committed. Commit that file with git first."
            ) from None
        raise _overlap(path) from None
    origin = next((edit.moved_from for edit in edits if edit.moved_from), None)
    mode = mode_of(top, path)
    change = FileChange(path=path, before=head, after=after, mode=mode, moved_from=origin)
    return change, [step.after for step in steps]


def _with_staged_work(
    change: FileChange, staged: bytes | None, own_versions: Sequence[bytes | None]
) -> FileChange:
    """The index's next version of a file: the commit's, and what else the user had staged."""
    if staged != change.before and survives(change.before, change.after, staged):
        return change.model_copy(update={"before": staged, "after": staged})
    if merged := rebase(change, staged):
        return merged
    if staged in own_versions:
        return change.model_copy(update={"before": staged})
    raise _overlap(change.path)


def _overlap(path: str) -> CommitError:
    return CommitError(
        f"In {path}, this conversation's edits overlap other uncommitted or staged changes, so "
        "nothing was committed. Commit that file with git first."
    )


def _converted_paths(top: Path, paths: Sequence[str]) -> set[str]:
    """The files that git stores in another form, line endings aside.

    The repository's own filters never run here, and one of them may be what encrypts a file.
    """
    names = b"\0".join(map(os.fsencode, paths))
    attributes = ("filter", "ident", "working-tree-encoding")
    fields = run_git(top, "check-attr", "-z", "--stdin", *attributes, stdin=names).split("\0")
    rows = list(zip(fields[::3], fields[1::3], fields[2::3], strict=False))
    settings = set(run_git(top, "config", "--list", "-z").split("\0"))
    for path, _, name in rows:
        if settings & {f"filter.{name}.clean\n", f"filter.{name}.process\n"}:
            raise CommitError(
                f"{path} goes through this repository's `{name}` filter, which ProtoAgent does "
                "not run. Commit it with git."
            )
    return {path for path, _, value in rows if value not in ("unspecified", "unset")}


def _hooks(root: Path) -> tuple[str, ...]:
    with open_repository(root, run_hooks=True) as repo:
        folder = Path(repo.working_dir, repo.git.rev_parse("--git-path", "hooks"))
    return tuple(name for name in _HOOKS if os.access(folder / name, os.X_OK))


def _signs(root: Path) -> bool:
    """Whether `git commit` would sign. A program for it that the repository names never runs."""
    fields = run_git(root, "config", "--list", "--show-scope", "-z").split("\0")
    rows = zip(fields[::2], (field.partition("\n") for field in fields[1::2]), strict=False)
    signs, own_program = False, ""
    for scope, (key, has_value, value) in rows:
        if key == "commit.gpgsign" and scope != "command":
            signs = not has_value or value.lower() in ("true", "yes", "on", "1")
        elif key.startswith("gpg.") and key.endswith(("program", "command")):
            own_program = own_program if scope in ("global", "system") else key
    if signs and own_program:
        raise CommitError(
            f"This repository sets its own `{own_program}` for signing, which ProtoAgent does not "
            "run. Commit with git, or move that setting to your global configuration."
        )
    return signs


def _head(repo: "Repo") -> str:
    """Empty before the first commit."""
    return str(repo.git.rev_parse("--quiet", "--verify", "HEAD", with_exceptions=False))


def _top(root: Path) -> Path:
    return repository_root(root) or root


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise CommitError(str(error)) from error
