"""A repository for the sandbox, with recent commits but only the present, public files' contents.

A secret that was ever committed stays in git's objects under any name it had, so the real
repository is never shown. Files and messages that hold a secret are written anew, masked.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from agents.patterns import regex
from agents.workspace.sandbox.masked_files import MaskedFiles
from agents.workspace.sandbox.project_copy import remove
from agents.workspace.sandbox.survey import COPIED_BYTES
from context_loom.git import GitError, run_git

COMMITS = 200
_SUBMODULE = "160000"
_READ_AT_ONCE = 500
_POINTER = regex(rb"^(parent|object) (\w+)$", re.MULTILINE)


class HistoryCopy:
    def __init__(self, root: Path, top: Path, folder: Path, masks: MaskedFiles) -> None:
        """`top` is the top of the repository that holds `root`. The copy is made as `folder`."""
        self.top, self.folder, self._masks = top, folder, masks
        self._hashes = "sha1"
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
            stamps.append(self._masks.scanner)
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
        self._hashes = hashes = run_git(top, "rev-parse", "--show-object-format").strip()
        run_git(folder.parent, "init", "--template=", f"--object-format={hashes}")
        branch = run_git(top, "branch", "--show-current").strip()
        recent = (f"-{COMMITS}", "--parents", "--date-order", "--ignore-missing", "HEAD", "--")
        log = run_git(top, "rev-list", *recent)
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
        blobs = self._small(blobs - self._masks.clean) | (blobs & self._masks.clean)
        # Each comes after what it points to, since that may get a new name.
        tags = set(refs.values()) - parents.keys()
        new = self._mask([*(blobs - self._masks.clean), *reversed(parents), *tags])
        self._pack(_lines({*trees, *blobs, *refs.values()} - new.keys()))
        refs = {ref: new.get(target, target) for ref, target in refs.items()}
        if head and not new.keys().isdisjoint(blobs):
            refs |= self._masked_tree(head, new)
        # In a shallow clone, a commit that is listed without parents may have had some.
        cut = [c for c, above in parents.items() if not (above and parents.keys() >= set(above))]
        for name, lines in {
            "HEAD": [f"ref: refs/heads/{branch}" if branch else new.get(str(head), str(head))],
            "packed-refs": [f"{target} {ref}" for ref, target in sorted(refs.items())],
            "shallow": [new.get(commit, commit) for commit in cut],
        }.items():
            if lines:
                (folder / name).write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))
        self._write_index(index, new)
        listed = {path for _, path in _files(index, 1, merged_only=True)}
        if absent := "".join(f"{path}\0" for path in listed & {path for _, path in closed}):
            skip = ("update-index", "--skip-worktree", "-z", "--stdin")
            run_git(folder.parent, *skip, stdin=os.fsencode(absent))

    def _small(self, blobs: set[str]) -> set[str]:
        sizes = run_git(self.top, "cat-file", "--batch-check", stdin=_lines(blobs)) if blobs else ""
        return {row[0] for row in map(str.split, sizes.splitlines()) if int(row[2]) <= COPIED_BYTES}

    def _objects(self, names: list[str]) -> Iterator[tuple[str, bytes, bytes]]:
        """Each with its kind and its content."""
        for first in range(0, len(names), _READ_AT_ONCE):
            some, end = names[first : first + _READ_AT_ONCE], -1
            output = os.fsencode(run_git(self.top, "cat-file", "--batch", stdin=_lines(some)))
            for name in some:
                start = output.index(b"\n", end + 1) + 1
                _, kind, size = output[end + 1 : start].split()
                end = start + int(size)
                yield name, kind, output[start:end]

    def _mask(self, names: list[str]) -> dict[str, str]:
        """Write the objects that hold a secret, or point to one that does; give the new names."""
        new: dict[str, str] = {}

        def renamed(pointer: re.Match[bytes]) -> bytes:
            return b"%s %s" % (pointer[1], new.get(old := pointer[2].decode(), old).encode())

        for name, kind, data in self._objects(names):
            masked = self._masks.of_data(data) or data
            if kind != b"blob":
                masked = _POINTER.sub(renamed, masked)
            if masked != data:
                stored = b"%s %d\0%s" % (kind, len(masked), masked)
                new[name] = hashlib.new(self._hashes, stored).hexdigest()
                file = self.folder / "objects" / new[name][:2] / new[name][2:]
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(zlib.compress(stored, 1))
        return new

    def _masked_tree(self, head: str, new: dict[str, str]) -> dict[str, str]:
        """A ref that has git read HEAD's tree with the masked files. The commit keeps its name."""
        self._write_index(run_git(self.top, "ls-tree", "-rz", head), new)
        masked = run_git(self.folder.parent, "write-tree", "--missing-ok").strip()
        (self.folder / "index").unlink()
        tree = run_git(self.top, "rev-parse", f"{head}^{{tree}}").strip()
        return {f"refs/replace/{tree}": masked} if masked != tree else {}

    def _write_index(self, listing: str, new: dict[str, str]) -> None:
        if new:
            listing = re.sub(r"(?<= )\w{40,}(?=(?: \d)?\t)", lambda m: new.get(m[0], m[0]), listing)
        update = ("update-index", "-z", "--index-info")
        run_git(self.folder.parent, *update, stdin=os.fsencode(listing))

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


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _files(listing: str, column: int, merged_only: bool = False) -> list[tuple[str, str]]:
    """The object and the path in each row of `ls-files --stage` or `ls-tree`."""
    rows = (row.split("\t", 1) for row in listing.split("\0")[:-1])
    return [
        (fields[column], path)
        for facts, path in rows
        if (fields := facts.split())[0] != _SUBMODULE and not (merged_only and fields[2] != "0")
    ]
