"""List a project's files the way git would, with or without a repository."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from context_loom.errors import LoomError
from context_loom.git import repository_root
from context_loom.ignore import IgnoreRules
from context_loom.secrets import SecretsRule

MAX_FILES = 200_000
MAX_FILES_AT_HOME = 10_000

_NEVER_LISTED = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__", ".DS_Store"})
# Virtual environments and build caches announce themselves, whatever they are called.
_TOOL_FOLDER_MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})

# Each ignore file in force, nearest first, with the way from its folder to the current one.
_Scopes = tuple[tuple[IgnoreRules, str], ...]


def list_files(root: Path, secrets: SecretsRule) -> list[str]:
    """The sorted paths of regular files that are neither ignored nor secret. Links are left out."""
    return sorted(path for path, _ in walk(root, secrets))


def walk(root: Path, secrets: SecretsRule) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """What `list_files` lists, in no order, each path with its folder entry."""
    root = root.resolve()
    at_home = Path.home().resolve().is_relative_to(root)
    limit = MAX_FILES_AT_HOME if at_home else MAX_FILES
    files = folders = 0
    pending = [("", str(root), _scopes_above(root))]
    while pending:
        prefix, folder, scopes = pending.pop()
        entries = _entries(folder)
        if prefix and not _TOOL_FOLDER_MARKS.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            scopes = _scope(Path(folder, ".gitignore")) + scopes
        for name, entry in entries.items():
            if entry.is_file(follow_symlinks=False):
                if not (_ignored(scopes, name) or secrets.matches(prefix + name)):
                    files += 1
                    yield prefix + name, entry
            elif entry.is_dir(follow_symlinks=False) and not (
                _ignored(scopes, name + "/") or (at_home and name.startswith("."))
            ):
                folders += 1
                inner = tuple((rules, f"{way}{name}/") for rules, way in scopes)
                pending.append((f"{prefix}{name}/", entry.path, inner))
        if max(files, folders) > limit:
            raise LoomError(
                f"{root} holds more than {limit:,} files or folders. "
                "Open one project's folder, or list what is not source in .gitignore."
            )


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
        scopes = tuple((rules, f"{way}{name}/") for rules, way in scopes)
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
