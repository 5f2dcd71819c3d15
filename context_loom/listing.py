"""List a project's files the way git would, with or without a repository."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from context_loom.errors import LoomError
from context_loom.git import repository_root
from context_loom.ignore import IgnoreRules
from context_loom.secrets import SecretsRule
from context_loom.stamps import UNSETTLED, stamp_of

MAX_FILES = 200_000
MAX_FILES_AT_HOME = 10_000

_NEVER_LISTED = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__", ".DS_Store"})
# Virtual environments and build caches announce themselves, whatever they are called.
_TOOL_FOLDER_MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})

# Each ignore file in force, nearest first, with the way from its folder to the current one.
_Scopes = tuple[tuple[IgnoreRules, str], ...]


class _Folder(NamedTuple):
    stamp: str
    scopes: _Scopes
    has_ignore_file: bool
    files: list[str]
    folders: list[tuple[str, _Scopes]]


def list_files(root: Path, secrets: SecretsRule) -> list[str]:
    """The sorted paths of regular files that are neither ignored nor secret. Links are left out."""
    return Lister(root, secrets).files()


class Lister:
    """Lists one project time after time, reading only the folders that have changed."""

    def __init__(self, root: Path, secrets: SecretsRule) -> None:
        self._root = root.resolve()
        self._secrets = secrets
        self._holds_home = Path.home().resolve().is_relative_to(self._root)
        self._known: dict[str, _Folder] = {}

    def files(self) -> list[str]:
        """What `list_files` gives."""
        limit = MAX_FILES_AT_HOME if self._holds_home else MAX_FILES
        files: list[str] = []
        seen = {}
        pending = [("", _scopes_above(self._root))]
        while pending:
            prefix, inherited = pending.pop()
            folder = seen[prefix] = self._folder(prefix, inherited)
            files += folder.files
            pending += folder.folders
            if len(files) > limit or len(seen) > limit:
                raise LoomError(
                    f"{self._root} holds more than {limit:,} files or folders. "
                    "Open one project's folder, or list what is not source in .gitignore."
                )
        self._known = seen
        return sorted(files)

    def _folder(self, prefix: str, inherited: _Scopes) -> _Folder:
        location = f"{self._root}/{prefix}"
        stamp, known = stamp_of(location), self._known.get(prefix)
        if known and known.stamp == stamp != UNSETTLED:
            # Editing an ignore file in place leaves its folder's stamp as it was.
            own = _scope(Path(location, ".gitignore")) if known.has_ignore_file else ()
            if own + inherited == known.scopes:
                return known
        entries = _entries(location)
        if prefix and not _TOOL_FOLDER_MARKS.isdisjoint(entries):
            return _Folder(stamp, inherited, False, [], [])
        own = _scope(Path(location, ".gitignore")) if ".gitignore" in entries else ()
        scopes = own + inherited
        folder = _Folder(stamp, scopes, bool(own), [], [])
        for name, entry in entries.items():
            if entry.is_file(follow_symlinks=False):
                if not (_ignored(scopes, name) or self._secrets.matches(prefix + name)):
                    folder.files.append(prefix + name)
            elif entry.is_dir(follow_symlinks=False) and not (
                _ignored(scopes, name + "/") or (self._holds_home and name.startswith("."))
            ):
                folder.folders.append((f"{prefix}{name}/", _inside(scopes, name)))
        return folder


def _inside(scopes: _Scopes, name: str) -> _Scopes:
    return scopes and tuple((rules, f"{way}{name}/") for rules, way in scopes)


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries if entry.name not in _NEVER_LISTED}
    except OSError:
        return {}


def _ignored(scopes: _Scopes, name: str) -> bool:
    for rules, way in scopes:
        if (verdict := rules.verdict(way + name)) is not None:
            return verdict
    return False


def _scopes_above(root: Path) -> _Scopes:
    """The ignore files of the enclosing repository that reach into the root."""
    top = repository_root(root)
    if top is None:
        return ()
    folder, scopes = top, _scope(top / ".git/info/exclude")
    for name in root.relative_to(top).parts:
        scopes = _scope(folder / ".gitignore") + scopes
        if _ignored(scopes, name + "/"):
            # Whoever opens an ignored folder means it as a project of its own.
            return ()
        scopes = _inside(scopes, name)
        folder /= name
    return scopes


def _scope(file: Path) -> _Scopes:
    try:
        return ((_rules(file.read_bytes()), ""),) if file.is_file() else ()
    except OSError:
        return ()


@lru_cache(maxsize=1024)
def _rules(content: bytes) -> IgnoreRules:
    return IgnoreRules(content.decode("utf-8-sig", "surrogateescape").splitlines())
