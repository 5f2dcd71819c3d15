"""List a project's files the way git would, with or without a repository."""

import hashlib
import os
from collections.abc import Callable, Set
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from context_loom.errors import LoomError
from context_loom.git import git_folder, repository_root, tracked
from context_loom.ignore import exclude_files, parse_ignore_file
from context_loom.secrets import SecretsRule
from context_loom.stamps import UNSETTLED, stamp_of

MAX_FILES = 200_000
MAX_FILES_AT_HOME = 10_000

_NEVER_LISTED = frozenset({".git", ".hg", ".svn", "__pycache__", ".DS_Store"})
_PACKAGES = "node_modules"
# Virtual environments and build caches announce themselves, whatever they are called.
_TOOL_FOLDER_MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})


class Folder(NamedTuple):
    """The entries of a folder that were kept under the rules with the digest `rules`."""

    stamp: int
    rules: str
    has_ignore_file: bool
    files: list[str]
    folders: list[str]


class _Rules:
    """An ignore file and those above it. Paths start at the top of the repository.

    The topmost link is no file: its content only brings the lister's settings into the digest.
    """

    def __init__(self, above: "_Rules | None", prefix: str, content: bytes) -> None:
        self._above, self._prefix, self._content = above, prefix, content
        chain = ascii((above and above.digest, prefix)).encode() + content
        self.digest: str = hashlib.sha256(chain).hexdigest()[:16]

    def joined_by(self, file: Path, prefix: str) -> "_Rules":
        try:
            return _Rules(self, prefix, file.read_bytes()) if file.is_file() else self
        except OSError:
            return self

    def ignore(self, path: str) -> bool:
        rules = self
        while rules._above:
            verdict = parse_ignore_file(rules._content).verdict(path.removeprefix(rules._prefix))
            if verdict is not None:
                return verdict
            rules = rules._above
        return False


def list_files(root: Path, secrets: SecretsRule) -> list[str]:
    """The sorted paths of regular files that are tracked or not ignored; no link, no secret."""
    return Lister(root, secrets).files()


class Lister:
    """Lists one project time after time, reading only the folders that differ from `known`."""

    def __init__(
        self, root: Path, secrets: SecretsRule, stamp: Callable[[str], int] | None = None
    ) -> None:
        self.known: dict[str, Folder] = {}
        self.links: list[str] = []
        """The links in the folders that the last listing had to read."""
        self.ignored: list[str] = []
        """What was passed over in those folders, secrets aside. A folder ends in a slash."""
        self._root = root.resolve()
        self._secrets = secrets
        self._stamp = stamp or (lambda path: stamp_of(f"{self._root}/{path}"))
        self._holds_home = Path.home().resolve().is_relative_to(self._root)

    def outside_state(self) -> object:
        """What decides a listing besides the project's own folders: outer rules and git's index."""
        return _rules_above(self._root, b"")[1].digest, tracked_now(self._root)

    def files(self) -> list[str]:
        """What `list_files` gives."""
        limit = MAX_FILES_AT_HOME if self._holds_home else MAX_FILES
        way, rules = self._outer_rules()
        files: list[str] = []
        seen = {}
        self.links, self.ignored = [], []
        pending = [("", rules)]
        while pending:
            prefix, rules = pending.pop()
            stamp, folder = self._stamp(prefix), self.known.get(prefix)
            if not (folder and folder.stamp == stamp != UNSETTLED):
                folder, rules = self._read(prefix, stamp, way, rules)
            else:
                # Editing an ignore file in place leaves its folder's stamp as it was.
                own = self._with_own(rules, prefix, way) if folder.has_ignore_file else rules
                same = folder.rules == own.digest
                folder, rules = (folder, own) if same else self._read(prefix, stamp, way, rules)
            seen[prefix] = folder
            files += folder.files
            for inner in folder.folders:
                pending.append((inner, rules))
            if len(files) > limit or len(seen) > limit:
                raise LoomError(
                    f"{self._root} holds more than {limit:,} files or folders. "
                    "Open one project's folder, or list what is not source in .gitignore."
                )
        self.known = seen
        return sorted(files + self._tracked_besides(files))

    def holds_after(self, changed: Set[str]) -> bool:
        """Whether the last listing is sure to hold if only these files and folders have changed."""
        for path in changed:
            prefix = path[: path.rfind("/") + 1]
            folder = self.known.get(prefix)
            if folder is None or path == prefix + ".gitignore":
                return False
            if path == prefix:
                if self._read_again(prefix)[1:] != folder[1:]:
                    return False
            elif path not in folder.files and (
                path in tracked_now(self._root) or (self._root / path).is_dir()
            ):
                return False
        return True

    def _read_again(self, prefix: str) -> Folder:
        way, rules = self._outer_rules()
        above = ""
        for name in prefix.split("/")[:-1]:
            rules = self._with_own(rules, above, way)
            above += f"{name}/"
        return self._read(prefix, self._stamp(prefix), way, rules)[0]

    def _outer_rules(self) -> tuple[str, _Rules]:
        return _rules_above(self._root, ascii((self._secrets.patterns, self._holds_home)).encode())

    def _tracked_besides(self, files: list[str]) -> list[str]:
        """As in git, ignore rules do not apply to tracked files."""
        return [
            path
            for path in tracked_now(self._root).difference(files)
            if {_PACKAGES, *_NEVER_LISTED}.isdisjoint(path.split("/"))
            and not self._secrets.matches(path)
            and self._is_file(path)
            and os.path.realpath(self._root / path) == str(self._root / path)
        ]

    def _is_file(self, path: str) -> bool:
        self._stamp(path)  # Whoever gives the stamps may want to watch it from now on.
        return (self._root / path).is_file()

    def _read(self, prefix: str, stamp: int, way: str, above: _Rules) -> tuple[Folder, _Rules]:
        """A folder as it is now, and the rules that hold inside it."""
        entries = _entries(f"{self._root}/{prefix}")
        has_own = ".gitignore" in entries
        rules = self._with_own(above, prefix, way) if has_own else above
        # A folder that could not be read must not be remembered as empty.
        folder = Folder(stamp if entries else UNSETTLED, rules.digest, has_own, [], [])
        if prefix and not _TOOL_FOLDER_MARKS.isdisjoint(entries):
            self.ignored.append(prefix)
            return folder, rules
        for name, entry in entries.items():
            path = prefix + name
            if entry.is_dir(follow_symlinks=False):
                hidden = self._holds_home and name.startswith(".")
                skipped = hidden or name == _PACKAGES or rules.ignore(f"{way}{path}/")
                (self.ignored if skipped else folder.folders).append(f"{path}/")
            elif self._secrets.matches(path):
                continue
            elif entry.is_file(follow_symlinks=False):
                (self.ignored if rules.ignore(way + path) else folder.files).append(path)
            elif entry.is_symlink() and name != _PACKAGES and not rules.ignore(way + path):
                self.links.append(path)
        return folder, rules

    def _with_own(self, above: _Rules, prefix: str, way: str) -> _Rules:
        return above.joined_by(self._root / prefix / ".gitignore", way + prefix)


def tracked_now(root: Path) -> frozenset[str]:
    """Git is asked again only when its index has changed."""
    if (folder := git_folder(root)) is None:
        return frozenset()
    stamp = stamp_of(str(folder / "index"))
    return frozenset(tracked(root)) if stamp == UNSETTLED else _tracked_at(root, stamp)


@lru_cache(maxsize=4)
def _tracked_at(root: Path, stamp: int) -> frozenset[str]:
    return frozenset(tracked(root))


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries if entry.name not in _NEVER_LISTED}
    except OSError:
        return {}


def _rules_above(root: Path, settings: bytes) -> tuple[str, _Rules]:
    """The way from the enclosing repository to the root, and the ignore files along it."""
    none = _Rules(None, "", settings)
    top = repository_root(root)
    if top is None:
        return "", none
    way, rules = "", none
    for file in exclude_files(top):
        rules = rules.joined_by(file, "")
    for name in root.relative_to(top).parts:
        rules = rules.joined_by(top / way / ".gitignore", way)
        way += f"{name}/"
        if rules.ignore(way):
            # Whoever opens an ignored folder means it as a project of its own.
            return "", none
    return way, rules
