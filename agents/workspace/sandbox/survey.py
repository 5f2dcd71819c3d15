"""Sort a project's files into those that are copied, shared read-only, or kept from the sandbox."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from context_loom.secrets import SecretsRule
from context_loom.stamps import UNSETTLED, stamp_of

COPIED_FILES, COPIED_BYTES = 2_000, 50_000_000
"""An ignored folder with more than this, or one larger file, is shared in place of being copied."""
BYTECODE = "__pycache__"
_HISTORIES = frozenset({".git", ".hg", ".svn", ".jj", ".bzr"})
_PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages"})
_ANY_NAME = "_"
_BUILT_IN = SecretsRule()
Entries = Mapping[str, os.DirEntry[str]]


def entries_of(folder: str | Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def _is_history(name: str, entries: Entries) -> bool:
    return name in _HISTORIES or all(mark in entries for mark in ("HEAD", "objects", "refs"))


def _is_installed(name: str, entries: Entries) -> bool:
    return name in _PACKAGE_FOLDERS or "pyvenv.cfg" in entries or "conda-meta" in entries


@dataclass
class Survey:
    """Paths are relative to the project."""

    sources: set[str]
    """The files that are neither ignored nor secret."""
    copied: dict[str, os.stat_result] = field(default_factory=dict)
    """Folders, files and links, each after its parent."""
    shared: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    masked: dict[str, bytes] = field(default_factory=dict)
    """The files that the sandbox has with placeholders, and those contents."""


def survey(root: Path, sources: set[str], secrets: SecretsRule, private: frozenset[str]) -> Survey:
    """`private` holds absolute paths, which are left out."""
    found = Survey(sources)
    source_folders = {""}
    for path in found.sources:
        while (path := path.rpartition("/")[0]) not in source_folders:
            source_folders.add(path)
    pending = [("", entries_of(root))]
    while pending:
        prefix, entries = pending.pop()
        for name, entry, status in _statuses(entries):
            path = prefix + name
            if name in _HISTORIES or name == BYTECODE or entry.path in private:
                continue
            if not stat.S_ISDIR(status.st_mode):
                secret = path not in found.sources and secrets.closes(root, path)
                _sort_file(found, path, status, secret)
                continue
            inner = entries_of(entry.path)
            installed = _is_installed(name, inner)
            if _is_history(name, inner) or ("CACHEDIR.TAG" in inner and not installed):
                continue
            found.copied[path] = status
            if path not in source_folders and (installed or _is_large(inner)):
                secret = not installed and secrets.matches(f"{path}/{_ANY_NAME}")
                (found.withheld if secret else found.shared).append(path)
            else:
                pending.append((f"{path}/", inner))
    return found


def _statuses(entries: Entries) -> Iterator[tuple[str, os.DirEntry[str], os.stat_result]]:
    for name, entry in entries.items():
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            continue
        yield name, entry, status


def _sort_file(found: Survey, path: str, status: os.stat_result, secret: bool) -> None:
    if secret:
        found.withheld.append(path)
    elif stat.S_ISREG(status.st_mode) and status.st_size > COPIED_BYTES:
        found.shared.append(path)
    elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        found.copied[path] = status


def _is_large(entries: Entries) -> bool:
    files = size = 0
    pending = [entries]
    while pending:
        for _, entry, status in _statuses(pending.pop()):
            files, size = files + 1, size + status.st_size
            if files > COPIED_FILES or size > COPIED_BYTES:
                return True
            if stat.S_ISDIR(status.st_mode):
                pending.append(entries_of(entry.path))
    return False


class HiddenFinder:
    """Finds what must be covered in shared folders: secrets, caches, histories, sockets, pipes.

    It reads a folder again only when its entries have changed.
    """

    def __init__(self, secrets: SecretsRule) -> None:
        self._secrets = secrets
        self._known: dict[str, tuple[int, list[Path], list[tuple[str, bool]]]] = {}

    def within(self, top: Path, base: Path, packages: bool) -> list[Path]:
        """Secrets are matched relative to `base`. `packages` says to enter installed folders."""
        hidden: list[Path] = []
        pending = [(str(top), False)]
        while pending:
            folder, installed = pending.pop()
            stamp, known = stamp_of(folder), self._known.get(folder)
            if not (known and known[0] == stamp != UNSETTLED):
                known = self._known[folder] = (stamp, *self._read(folder, installed, base))
            hidden += known[1]
            pending += (inner for inner in known[2] if packages or not inner[1])
        return hidden

    def _read(
        self, folder: str, installed: bool, base: Path
    ) -> tuple[list[Path], list[tuple[str, bool]]]:
        entries, own_name = entries_of(folder), folder.rpartition("/")[2]
        if _is_history(own_name, entries):
            return [Path(folder)], []
        installed = installed or _is_installed(own_name, entries)
        prefix = f"{folder}/".removeprefix(f"{base}/")
        is_cache = "CACHEDIR.TAG" in entries
        if not installed and (is_cache or self._secrets.matches(prefix + _ANY_NAME)):
            return [Path(folder)], []
        hidden, folders = [], []
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                folders.append((entry.path, installed))
            elif not entry.is_symlink() and (
                not entry.is_file() or self._is_secret(base, prefix, name, installed)
            ):
                hidden.append(Path(entry.path))
        return hidden, folders

    def _is_secret(self, base: Path, prefix: str, name: str, installed: bool) -> bool:
        path = prefix + name
        if not installed:
            return self._secrets.closes(base, path)
        # Libraries ship certificates and sample keys that they need.
        if self._secrets.patterns and self._secrets.matches(path) and not _BUILT_IN.matches(path):
            return True
        return name == "pip.conf" or (name[0] == "." and _BUILT_IN.matches(name))


def own_files(top: Path, hidden: set[str]) -> Iterator[tuple[str, os.stat_result]]:
    """The plain files at or below `top`, but not installed packages, bytecode or what is hidden."""
    if top.is_file():
        yield str(top), top.stat()
    pending = [str(top)]
    while pending:
        entries = entries_of(folder := pending.pop())
        name = folder.rpartition("/")[2]
        if folder in hidden or name == BYTECODE or _is_installed(name, entries):
            continue
        for _, entry, status in _statuses(entries):
            if stat.S_ISDIR(status.st_mode):
                pending.append(entry.path)
            elif stat.S_ISREG(status.st_mode) and entry.path not in hidden:
                yield entry.path, status


def walk(top: Path, enter: Callable[[os.DirEntry[str]], bool]) -> Iterator[os.DirEntry[str]]:
    """Everything below `top`, each entry after its parent. Links are not followed."""
    pending = [str(top)]
    while pending:
        for entry in entries_of(pending.pop()).values():
            with suppress(OSError):
                if entry.is_dir(follow_symlinks=False) and enter(entry):
                    pending.append(entry.path)
            yield entry
