"""A project's own files are inert until the user trusts them, and again once they change."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import field
from functools import cached_property
from pathlib import Path

from agents.core.errors import ConfigError
from agents.frozen import frozen
from protoagent.settings.home import state_dir
from protoagent.settings.projects import deciding, decisions
from protoagent.settings.secret_patterns import keep_as_trusted, written_patterns

PROJECT_FOLDER = ".protoagent"
PROJECT_CONFIG = f"{PROJECT_FOLDER}/config.toml"
SHARED_SKILLS = ".agents/skills"
SHARED_SERVERS = ".mcp.json"
MAX_FILES = 10_000
MAX_BYTES = 200_000_000

# Running a skill's script or opening its folder leaves these behind. None is ever loaded.
_LITTER = frozenset({".git", ".venv", "node_modules", "__pycache__", ".DS_Store"})


@frozen
class Trust:
    root: Path = Path()
    files: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each of the project's own files, by its path in the project."""
    accepted: Mapping[str, str] = field(default_factory=dict)
    """The same, when the user last trusted the project."""
    problems: tuple[str, ...] = ()

    @property
    def granted(self) -> bool:
        return bool(self.files) and self.files == self.accepted

    @property
    def changed(self) -> list[str]:
        """The files that were added, altered or removed since the user's consent."""
        names = {*self.files, *self.accepted}
        return sorted(name for name in names if self.files.get(name) != self.accepted.get(name))

    @cached_property
    def usable(self) -> frozenset[Path]:
        """The only files of the project that may shape ProtoAgent."""
        return frozenset(self.root / name for name in self.files if self.granted)

    @property
    def warnings(self) -> tuple[str, ...]:
        if self.granted or not self.files:
            return self.problems
        first, *others = self.changed
        names = f"{first} and {len(others)} more" if others else first
        cause = "changed since you trusted them" if self.accepted else "are not trusted"
        return (
            *self.problems,
            f"This project's own settings {cause} ({names}), so they are ignored. "
            "Only their secrets patterns hold. Read them, then run `protoagent trust`.",
        )


def trust_of(root: Path) -> Trust:
    problems: list[str] = []
    try:
        files = _digests(root, problems)
    except ConfigError as error:
        return Trust(root, problems=(str(error),))
    return Trust(root, files, decisions(root).trusted if files else {}, tuple(problems))


def grant(trust: Trust) -> None:
    """Trust the files as they were when `trust` was taken, which is what the user was shown."""
    keep_as_trusted(trust.root, written_patterns(trust.root / PROJECT_CONFIG))
    with deciding(trust.root) as decided:
        decided.trusted = dict(trust.files)


def revoke(root: Path) -> None:
    """Take back every standing consent: the trust, the allowed commands and the saved checks."""
    with deciding(root) as decided:
        decided.trusted, decided.checks = {}, None
        decided.commands, decided.prefixes = [], []


def _digests(root: Path, problems: list[str]) -> dict[str, str]:
    digests: dict[str, str] = {}
    size = 0
    for path in _own_files(root, problems):
        try:
            size += path.stat().st_size
            if size > MAX_BYTES:
                raise _over_the_limit(f"{MAX_BYTES // 1_000_000} MB")
            with path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            problems.append(f"{path} is ignored: {error.strerror}.")
        else:
            digests[path.relative_to(root).as_posix()] = digest
    return dict(sorted(digests.items()))


def _own_files(root: Path, problems: list[str]) -> Iterator[Path]:
    inside = root.resolve()
    # In the home folder, these places are the user's own and not a project's.
    users = {state_dir().resolve(), (Path.home() / SHARED_SKILLS).resolve()}
    places = (PROJECT_FOLDER, SHARED_SKILLS, SHARED_SERVERS)
    waiting = [(root / place, frozenset[Path]()) for place in places]
    for number, (path, ancestors) in enumerate(waiting):
        if number > MAX_FILES:
            raise _over_the_limit(f"{MAX_FILES:,} files")
        real = Path(os.path.realpath(path))
        if real in users or real in ancestors or path.name in _LITTER:
            continue
        try:
            if not real.is_relative_to(inside):
                problems.append(f"{path} is ignored: it is a link that leads out of the project.")
            elif real.is_dir():
                waiting += [(child, ancestors | {real}) for child in path.iterdir()]
            elif real.is_file():
                yield path
        except OSError as error:
            problems.append(f"{path} is ignored: {error.strerror}.")


def _over_the_limit(limit: str) -> ConfigError:
    return ConfigError(
        f"This project's {PROJECT_FOLDER} and {SHARED_SKILLS} hold more than {limit}, "
        "so they cannot be trusted and are ignored."
    )
