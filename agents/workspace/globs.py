"""Choose files by folder and by glob pattern, following links that stay in the project."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.files import Workspace
from context_loom.ignore import IgnoreRules

MOST_ALTERNATIVES = 256
MOST_LINKED_FOLDERS = 30

_WILDCARD = regex(r"[*?\[{]")
_INNERMOST_CHOICE = regex(r"\{([^{}]*,[^{}]*)\}")
_UNSUPPORTED = regex(r"[@+!?*]\(|[|\\]|\{[^}]*$|\{\w+\.\.\w+\}|\[[^]]*$|(?:^|/)\.\./")


@dataclass
class GlobSelection:
    files: set[str] = field(default_factory=set)
    """Real paths."""
    followed: dict[str, str] = field(default_factory=dict)
    """The links that led to a chosen file, and their targets."""
    left_out: set[str] = field(default_factory=set)
    """Ignored files and folders, and links that were not followed, that might have been chosen."""


def is_glob(workspace: Workspace, path: str) -> bool:
    """Whether the path has wildcards. A name that exists, such as `app/[id]`, has none."""
    is_name = (workspace.root / workspace.locate(path)).exists() or workspace.exists(path)
    return bool(_WILDCARD.search(path)) and not is_name


def select(
    workspace: Workspace, path: str, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> GlobSelection:
    """The files under a folder or a glob that fit any of `include` and none of `exclude`."""
    exclude = [*exclude, *(pattern[1:] for pattern in include if pattern.startswith("!"))]
    include = [pattern for pattern in include if not pattern.startswith("!")]
    finder = _Finder(workspace)
    if is_glob(workspace, path):
        chosen = finder.matching(".", [path])
        if include:
            chosen.files = set(filter(_rules(include).covers, chosen.files))
    elif include:
        chosen = finder.matching(path, include)
    else:
        chosen = GlobSelection()
        finder.collect(chosen, workspace.locate(path), None)
    if exclude:
        rules, folder = _rules(exclude), f"{workspace.locate(path)}/"
        chosen.files = {
            name
            for name in chosen.files
            if not (rules.covers(name) or rules.covers(name.removeprefix(folder)))
        }
    return chosen


class _Finder:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._content = cache(workspace.content)

    def matching(self, folder: str, patterns: Sequence[str]) -> GlobSelection:
        self._content(folder := self._workspace.locate(folder))
        by_folder = defaultdict(list)
        for pattern in patterns:
            for alternative in _alternatives(pattern):
                start, rest = self._split(folder, alternative)
                by_folder[start].append(rest)
        chosen = GlobSelection()
        for start, rests in by_folder.items():
            self.collect(chosen, start, _rules(rests))
        if not chosen.files and (odd := next(filter(_UNSUPPORTED.search, patterns), None)):
            raise ToolError(f"The pattern {odd} is not understood. Use /, *, **, ?, [ab], {{a,b}}.")
        return chosen

    def collect(self, chosen: GlobSelection, start: str, rules: IgnoreRules | None) -> None:
        """Add what is at or under `start`, matching each file by the name that leads to it."""
        pending = [(start, "", "")]
        visited = {start}
        for real, alias, link in pending:
            content = self._content(real)
            names = {
                path: alias + path.removeprefix(f"{real}/")
                for path in (*content.files, *content.links, *content.ignored)
            }
            if content.files == [real]:
                names[real] = alias.rstrip("/") or posixpath.basename(real)
            fitting = {path for path, name in names.items() if not rules or rules.covers(name)}
            if (files := fitting.intersection(content.files) - chosen.files) and link:
                chosen.followed[link] = real
            chosen.files |= files
            chosen.left_out |= {p for p in content.ignored if p in fitting or p.endswith("/")}
            for inner in content.links:
                target = self._target(inner)
                is_folder = (self._workspace.root / inner).is_dir()
                if target is None or (is_folder and len(visited) > MOST_LINKED_FOLDERS):
                    chosen.left_out |= {inner} if is_folder or inner in fitting else set()
                elif not (is_folder and target in visited):
                    visited |= {target} if is_folder else set()
                    pending.append((target, f"{names[inner]}/", inner))

    def _target(self, link: str) -> str | None:
        try:
            target = self._workspace.locate(link)
        except ToolError:
            return None
        is_there = self._workspace.exists(target) or (self._workspace.root / target).is_dir()
        return target if is_there else None

    def _split(self, folder: str, pattern: str) -> tuple[str, str]:
        """The deepest folder that the pattern names outright, and the pattern from there on."""
        root, parts = self._workspace.root, pattern.split("/")
        if pattern.startswith(("/", "~/")):
            plain = next((n for n, part in enumerate(parts) if _WILDCARD.search(part)), -1)
            head = "/".join(parts[:plain]) or "."
            # As in .gitignore, a leading slash may also stand for the top of the project.
            head = head[1:] if pattern[0] == "/" and (root / head[1:]).is_dir() else head
            folder, parts = ".", [".", *self._workspace.locate(head).split("/"), *parts[plain:]]
        anchor = "/" * (len(parts) > 1 and parts[1:] != [""])
        if anchor and not (root / folder / parts[0]).is_dir() and (root / parts[0]).is_dir():
            folder = "."
        while len(parts) > 1 and parts[0] and (root / folder / parts[0]).is_dir():
            folder = self._workspace.locate(f"{folder}/{parts.pop(0)}")
        return folder, anchor + ("/".join(parts) or "*")


def _alternatives(pattern: str) -> list[str]:
    """The patterns that the braces stand for, which .gitignore's syntax lacks."""

    def expanded(text: str) -> Iterator[str]:
        if choice := _INNERMOST_CHOICE.search(text):
            for option in choice[1].split(","):
                yield from expanded(text[: choice.start()] + option.strip() + text[choice.end() :])
        else:
            yield text

    found = list(islice(expanded(pattern), MOST_ALTERNATIVES + 1)) if len(pattern) < 1_000 else []
    if not 0 < len(found) <= MOST_ALTERNATIVES:
        raise ToolError("The pattern is too long, or has too many alternatives. Use wildcards.")
    return list(dict.fromkeys(found))


def _rules(patterns: Sequence[str]) -> IgnoreRules:
    """Brackets count both as a set of characters and as themselves, as in `app/[id]`."""
    lines: list[str] = []
    for pattern in patterns:
        for line in _alternatives(pattern):
            line = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", re.sub(r"^[#!]", r"\\\g<0>", line))
            folders, slash, name = line.rpartition("/")
            lines += {
                head + slash + tail
                for head in (folders, folders.replace("[", r"\["))
                for tail in (name, name.replace("[", r"\["))
            }
    return IgnoreRules(lines)
