"""Where extensions are looked for: in the user's folders, then in a trusted project's."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import field
from pathlib import Path
from typing import TypeVar

from agents.core.errors import ConfigError
from agents.frozen import frozen
from protoagent.settings.home import state_dir
from protoagent.settings.trust import PROJECT_FOLDER, SHARED_SERVERS, SHARED_SKILLS, Trust

T = TypeVar("T")

SKILL_DEPTH = 3


@frozen
class Places:
    """Each list of files is in rising order of precedence."""

    trust: Trust
    warnings: list[str] = field(default_factory=list)
    with_users: bool = True

    def markdown(self, folder: str) -> list[Path]:
        """The files in the user's and the project's folder of this name, but for a README."""
        found = self._find(markdown_in, [state_dir() / folder], [f"{PROJECT_FOLDER}/{folder}"])
        return [path for path in found if path.stem.lower() != "readme"]

    def commands(self) -> list[Path]:
        """Like `markdown`, with the files of each subfolder."""
        found = self._find(_commands_in, [state_dir() / "commands"], [f"{PROJECT_FOLDER}/commands"])
        return [path for path in found if path.stem.lower() != "readme"]

    def skills(self) -> list[Path]:
        users = [Path.home() / SHARED_SKILLS, state_dir() / "skills"]
        return self._find(_skills_in, users, [SHARED_SKILLS, f"{PROJECT_FOLDER}/skills"])

    def servers(self) -> list[Path]:
        users, projects = [state_dir() / "mcp.json"], [SHARED_SERVERS, f"{PROJECT_FOLDER}/mcp.json"]
        return self._find(lambda path: [path] if path.exists() else [], users, projects)

    def of_project(self, path: Path) -> bool:
        return path in self.trust.usable

    def read_each(self, paths: list[Path], read: Callable[[Path], T]) -> Iterator[T]:
        """What each file gives. A broken one gives a warning, and the others still count."""
        for path in paths:
            try:
                yield read(path)
            except ConfigError as error:
                self.warnings.append(f"Skipped: {error}")

    def _find(
        self, files_at: Callable[[Path], Iterable[Path]], users: list[Path], projects: list[str]
    ) -> list[Path]:
        found = [path for place in users if self.with_users for path in files_at(place)]
        for place in projects if self.trust.granted else ():
            found += filter(self.of_project, files_at(self.trust.root / place))
        return found


def markdown_in(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if path.suffix.lower() in (".md", ".markdown")]


def _commands_in(folder: Path) -> list[Path]:
    return [path for each in (folder, *_entries(folder)) for path in markdown_in(each)]


def _skills_in(folder: Path, depth: int = 0) -> Iterator[Path]:
    entries = _entries(folder)
    if manifest := next((path for path in entries if path.name.lower() == "skill.md"), None):
        yield manifest
        if depth:
            return
    if depth < SKILL_DEPTH:
        for entry in entries:
            yield from _skills_in(entry, depth + 1)


def _entries(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(folder / entry.name for entry in entries if entry.name[0] != ".")
    except OSError:
        return []
