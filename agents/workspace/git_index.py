"""Read and set the entries of git's trees and indexes, without touching the working files.

GitPython's own `index.add` skips filters, LFS too, and its commands take standard input only from
a real file. So the calls that are fed stay on `run_git`.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agents.workspace.changes import ChangeSet
from context_loom.git import GitError, run_git

if TYPE_CHECKING:
    from git import Repo


class GitBlob(NamedTuple):
    mode: str
    id: str


def tree_entries(repo: "Repo", name: str) -> dict[str, GitBlob]:
    """The files of a commit or a tree; none for an empty name."""
    rows = _rows(repo.git.ls_tree("-r", "-z", name) if name else "")
    return {path: GitBlob(mode, id) for (mode, _, id), path in rows}


def index_entries(repo: "Repo", index: Path) -> dict[str, GitBlob]:
    rows = _rows(repo.git.ls_files("--stage", "-z", env={"GIT_INDEX_FILE": str(index)}))
    return {path: GitBlob(mode, id) for (mode, id, _), path in rows}


def read_blobs(repo: "Repo", ids: Collection[str]) -> dict[str, bytes]:
    """In one process. GitPython's own reader fails in a repository that uses SHA-256."""
    names = "".join(f"{id}\n" for id in ids).encode()
    printed = run_git(Path(repo.working_dir), "cat-file", "--batch=%(objectsize)", stdin=names)
    stream, blobs = BytesIO(os.fsencode(printed)), {}
    for id in ids:
        if not (size := stream.readline().strip()).isdigit():
            raise GitError(f"This clone lacks the object {id}. Commit with git.")
        blobs[id] = stream.read(int(size) + 1)[:-1]
    return blobs


def store_blobs(
    repo: "Repo", changes: ChangeSet, present: Mapping[str, GitBlob], scratch: Path
) -> dict[str, GitBlob | None]:
    """Put the new versions among git's objects. A file that is `present` keeps its mode."""
    kept = [change for change in changes.changes if change.after is not None]
    for number, change in enumerate(kept):
        (scratch / str(number)).write_bytes(change.after or b"")
    names = b"".join(os.fsencode(f"{scratch / str(number)}\n") for number in range(len(kept)))
    store = ("hash-object", "-w", "--no-filters", "--stdin-paths")
    ids = run_git(Path(repo.working_dir), *store, stdin=names).split()
    entries: dict[str, GitBlob | None] = dict.fromkeys(change.path for change in changes.changes)
    for change, id in zip(kept, ids, strict=True):
        mode = "100755" if (change.mode or 0) & 0o100 else "100644"
        entries[change.path] = GitBlob(present.get(change.path, (mode,))[0], id)
    return entries


def set_entries(repo: "Repo", index: Path, entries: Mapping[str, GitBlob | None]) -> None:
    """None removes an entry."""
    top, env = Path(repo.working_dir), {"GIT_INDEX_FILE": str(index)}
    gone = "".join(f"{path}\0" for path, blob in entries.items() if not blob)
    rows = "".join(f"{blob.mode} {blob.id}\t{path}\0" for path, blob in entries.items() if blob)
    for flags, text in ((("--force-remove", "--stdin"), gone), (("--index-info",), rows)):
        if text:
            run_git(top, "update-index", "-z", *flags, stdin=os.fsencode(text), env=env)


def check_index_is_free(index: Path) -> None:
    if (lock := index.with_name("index.lock")).exists():
        raise _busy(lock)


@contextmanager
def replacing_index(index: Path) -> Iterator[Path]:
    """Lock the index as git does. What is written to the lock becomes the index at the end."""
    lock = index.with_name("index.lock")
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        raise _busy(lock) from None
    try:
        yield lock
        lock.replace(index)
    except BaseException:
        lock.unlink(missing_ok=True)
        raise


def _busy(lock: Path) -> GitError:
    return GitError(
        f"Git is busy: {lock} exists. Nothing was changed. Try again when the other git command "
        "has ended, or delete that file if none is running."
    )


def _rows(listing: str) -> Iterator[tuple[list[str], str]]:
    for row in filter(None, listing.split("\0")):
        facts, _, path = row.partition("\t")
        yield facts.split(), path
