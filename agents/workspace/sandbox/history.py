"""A repository for the sandbox, with recent commits but only the present, public files' contents.

A secret that was ever committed stays in git's objects under any name it had, so the real
repository is never shown.
"""

import os
from collections.abc import Callable
from pathlib import Path

from agents.workspace.sandbox.project_copy import remove
from context_loom.git import GitError, run_git

COMMITS = 200
_SUBMODULE = "160000"


class HistoryCopy:
    def __init__(self, root: Path, top: Path, folder: Path) -> None:
        """`top` is the top of the repository that holds `root`. The copy is made as `folder`."""
        self.top, self.folder = top, folder
        self._prefix = "".join(f"{name}/" for name in root.relative_to(top).parts)
        self._watched: list[Path] = []
        self._stamps: list[object] | None = None

    def refresh(self, is_public: Callable[[str], bool]) -> bool:
        """Make the copy anew if the repository has moved on. False if git cannot read it."""
        try:
            if not self._watched:
                own = run_git(self.top, "rev-parse", "--absolute-git-dir").rstrip("\n")
                self._watched = [Path(own, name) for name in ("index", "HEAD", "logs/HEAD")]
            stamps: list[object] = [p.exists() and p.stat().st_ctime_ns for p in self._watched]
            if stamps != self._stamps:
                self._stamps = None
                self._build(is_public)
                self._stamps = stamps
        except GitError:
            return False
        return True

    def _build(self, is_public: Callable[[str], bool]) -> None:
        top, folder = self.top, self.folder
        remove(folder)
        folder.parent.mkdir(exist_ok=True)
        hashes = run_git(top, "rev-parse", "--show-object-format").strip()
        run_git(folder.parent, "init", "--template=", f"--object-format={hashes}")
        branch = run_git(top, "branch", "--show-current").strip()
        log = run_git(top, "rev-list", f"-{COMMITS}", "--parents", "--ignore-missing", "HEAD", "--")
        parents = {row.split()[0]: row.split()[1:] for row in log.splitlines()}
        head = next(iter(parents), None)
        index = run_git(top, "ls-files", "--stage", "-z")
        files = _files(index, 1) + (_files(run_git(top, "ls-tree", "-rz", head), 2) if head else [])
        closed = {(blob, path) for blob, path in files if not self._is_shown(path, is_public)}
        blobs = {blob for blob, _ in set(files) - closed}
        # A file that was renamed to a secret's name is still in HEAD under its old one.
        blobs -= {blob for blob, path in closed if path.startswith(self._prefix)}
        refs = self._refs(set(parents)) | (
            {f"refs/heads/{branch}": head} if branch and head else {}
        )
        walk = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--filter=blob:none")
        # A partial clone lacks the contents of files that are not checked out.
        present = ("--objects", "--no-object-names", "--missing=allow-any", "--indexed-objects")
        blobs &= set(
            run_git(top, "rev-list", *present, "--no-walk", *list(parents)[:1], "--").split()
        )
        trees = run_git(top, *walk, *parents, "--").split() if head else []
        wanted = "".join(f"{name}\n" for name in {*trees, *blobs, *refs.values()}).encode()
        self._pack(wanted)
        # In a shallow clone, a commit that is listed without parents may have had some.
        cut = [c for c, above in parents.items() if not (above and parents.keys() >= set(above))]
        for name, lines in {
            "HEAD": [f"ref: refs/heads/{branch}" if branch else str(head)],
            "packed-refs": [f"{target} {ref}" for ref, target in sorted(refs.items())],
            "shallow": cut,
        }.items():
            if lines:
                (folder / name).write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))
        run_git(folder.parent, "update-index", "-z", "--index-info", stdin=os.fsencode(index))
        listed = {path for _, path in _files(index, 1, merged_only=True)}
        if absent := "".join(f"{path}\0" for path in listed & {path for _, path in closed}):
            skip = ("update-index", "--skip-worktree", "-z", "--stdin")
            run_git(folder.parent, *skip, stdin=os.fsencode(absent))

    def _pack(self, objects: bytes) -> None:
        # Git writes a pack in the repository that it runs in, so the copy borrows for a moment.
        source = self.top / run_git(self.top, "rev-parse", "--git-path", "objects").rstrip("\n")
        (alternates := self.folder / "objects/info/alternates").write_bytes(bytes(source))
        quick = ("-q", "--window=0", "--compression=1")
        run_git(self.folder.parent, "pack-objects", *quick, ".git/objects/pack/pack", stdin=objects)
        alternates.unlink()

    def _is_shown(self, path: str, is_public: Callable[[str], bool]) -> bool:
        inside = path.startswith(self._prefix)
        return inside and is_public(path.removeprefix(self._prefix))

    def _refs(self, commits: set[str]) -> dict[str, str]:
        """The branches and tags that point at one of `commits`."""
        form = "--format=%(refname) %(objectname) %(*objectname)"
        listing = run_git(self.top, "for-each-ref", form, "refs/heads", "refs/tags", "refs/remotes")
        rows = (row.split() for row in listing.splitlines())
        return {row[0]: row[1] for row in rows if row[-1] in commits}


def _files(listing: str, column: int, merged_only: bool = False) -> list[tuple[str, str]]:
    """The object and the path in each row of `ls-files --stage` or `ls-tree`."""
    rows = (row.split("\t", 1) for row in listing.split("\0")[:-1])
    return [
        (fields[column], path)
        for facts, path in rows
        if (fields := facts.split())[0] != _SUBMODULE and not (merged_only and fields[2] != "0")
    ]
