"""Patterns in .gitignore syntax, asked about one folder entry at a time, as git does."""

import fnmatch
import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_ONE_CHARACTER = re.compile(r"\\.|\[.[^]]*\]")


class IgnoreRules:
    """The lines of one ignore file. Paths are relative to it, and a folder's ends in a slash."""

    def __init__(self, lines: Iterable[str]) -> None:
        patterns = [line for line in lines if line and not line.startswith("#")]
        self._rules = [(_name_glob(line), line) for line in reversed(patterns)]
        self._any_name = re.compile("|".join(fnmatch.translate(glob) for glob, _ in self._rules))

    def verdict(self, path: str) -> bool | None:
        """True if the entry is ignored, False if it is let back in, None if no line names it."""
        name = path.rstrip("/").rpartition("/")[2]
        # Most names fit no line, and one regex says so many times faster than the patterns do.
        if self._any_name.match(name):
            for glob, line in self._rules:
                if fnmatch.fnmatchcase(name, glob) and _names(line, path):
                    return not line.startswith("!")
        return None

    def covers(self, path: str) -> bool:
        """Whether a file, or any folder above it, is ignored."""
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return any(map(self.verdict, (*folders, path)))


def is_valid_pattern(line: str) -> bool:
    return _regex(line) is not None


def is_ignored(root: Path, path: str) -> bool:
    """Whether the ignore files of the project, or of the repository around it, cover a path."""
    top = next((top for top in (root, *root.parents) if os.path.lexists(top / ".git")), root)
    parts = (*root.relative_to(top).parts, *path.split("/"))
    levels = [(0, _rules_in(file)) for file in exclude_files(top)]
    for depth in range(len(parts)):
        levels.append((depth, _rules_in(top.joinpath(*parts[:depth], ".gitignore"))))
        slash = "/" if depth + 1 < len(parts) else ""
        verdicts = (
            rules.verdict("/".join(parts[start : depth + 1]) + slash)
            for start, rules in reversed(levels)
        )
        if next((verdict for verdict in verdicts if verdict is not None), False):
            return True
    return False


def exclude_files(top: Path) -> list[Path]:
    """The ignore files outside a repository's tree, the weakest first: the user's, then its own."""
    if not os.path.lexists(top / ".git"):
        return []
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")
    users = Path(os.environ.get("GIT_CONFIG_GLOBAL") or Path.home() / ".gitconfig")
    settings = b"".join(map(_content, (folder / "config", users, top / ".git/config")))
    named = _named_excludes(top, Path.home(), settings)
    return [top / named if named else folder / "ignore", top / ".git/info/exclude"]


@lru_cache(maxsize=16)
def _named_excludes(top: Path, home: Path, settings: bytes) -> str:
    """Git is asked only if its settings may name a file, and again only when they change."""
    if re.search(rb"(?i)excludesfile|\[include", settings):
        argv = ("git", "-C", str(top), "config", "-z", "--type=path", "--get", "core.excludesFile")
        with suppress(OSError, subprocess.TimeoutExpired):
            asked = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
            return os.fsdecode(asked.stdout).rstrip("\0")
    return ""


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""


def _rules_in(file: Path) -> IgnoreRules:
    return parse_ignore_file(_content(file))


@lru_cache(maxsize=1024)
def parse_ignore_file(content: bytes) -> IgnoreRules:
    return IgnoreRules(content.decode("utf-8-sig", "surrogateescape").splitlines())


def _name_glob(line: str) -> str:
    """A glob for every name that the last segment of the pattern could match."""
    glob = _ONE_CHARACTER.sub("?", line.removeprefix("!")).rstrip()
    return glob.rstrip("/").rpartition("/")[2]


def _names(line: str, path: str) -> bool:
    """Whether the pattern names this entry, and not merely a folder above it or files below."""
    for_folders = line.rstrip().endswith("/")
    if for_folders and not path.endswith("/"):
        return False
    regex = _regex(line)
    return bool(regex and regex.search(path if for_folders else path.rstrip("/")))


@lru_cache(maxsize=4096)
def _regex(line: str) -> re.Pattern[str] | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        # To git, `a/**/` is the folders inside `a`; pathspec would take in `a` itself.
        return GitIgnoreSpecPattern(re.sub(r"/\*\*/$", "/**/*/", line)).regex
    except (ValueError, re.error):
        # Git passes over a malformed pattern in silence.
        return None
