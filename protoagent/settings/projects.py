"""What the user has decided about each project. It is kept in the state folder, never there."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from protoagent.settings.home import (
    check_version,
    locked,
    log,
    set_aside,
    state_dir,
    using,
    write_private,
)

VERSION = 2


@dataclass
class Decisions:
    trusted: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each of the project's own files, as it was when the user trusted it."""
    commands: list[list[str]] = field(default_factory=list)
    """Allowed as they stand."""
    checks: list[str] | None = None
    prefixes: list[list[str]] = field(default_factory=list)
    """Allowed with further arguments too."""


def project_state(root: Path, area: str = "projects") -> Path:
    """This project's folder in one area of the state folder."""
    digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()
    return state_dir() / area / digest[:32]


def allowed_commands(root: Path) -> set[tuple[str, ...]]:
    return {tuple(argv) for argv in decisions(root).commands}


def allowed_prefixes(root: Path) -> set[tuple[str, ...]]:
    return {tuple(argv) for argv in decisions(root).prefixes}


def allow_command(root: Path, argv: Sequence[str], *, prefix: bool = False) -> None:
    with deciding(root) as decided:
        rules = decided.prefixes if prefix else decided.commands
        if list(argv) not in rules:
            rules.append(list(argv))


def saved_checks(root: Path) -> tuple[str, ...] | None:
    """None if the user was never asked."""
    checks = decisions(root).checks
    return None if checks is None else tuple(checks)


def save_checks(root: Path, commands: Sequence[str]) -> None:
    with deciding(root) as decided:
        decided.checks = list(commands)


def decisions(root: Path) -> Decisions:
    """A damaged record grants nothing."""
    return _read(_record(root)) or Decisions()


@contextmanager
def deciding(root: Path) -> Iterator[Decisions]:
    """Change the decisions. A damaged record is set aside first."""
    path = _record(root)
    with locked(path):
        decided = _read(path)
        if decided is None:
            log.warning(set_aside(path))
            decided = Decisions()
        yield decided
        record = {"version": VERSION, "root": str(root.resolve()), **asdict(decided)}
        write_private(path, json.dumps(record, indent=2) + "\n")


def _record(root: Path) -> Path:
    return project_state(root) / "project.json"


def _read(path: Path) -> Decisions | None:
    """None if the file is damaged."""
    with using(path):
        try:
            record = json.loads(path.read_bytes())
            if record["version"] == 1:
                record |= {"version": VERSION, "prefixes": []}
            check_version(path, record["version"], VERSION)
            checks = record["checks"]
            return Decisions(
                dict(record["trusted"]),
                [_words(argv) for argv in record["commands"]],
                None if checks is None else _words(checks),
                [_words(argv) for argv in record["prefixes"]],
            )
        except FileNotFoundError:
            return Decisions()
        except (ValueError, KeyError, TypeError, RecursionError):
            return None


def _words(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(word, str) for word in value):
        raise TypeError(value)
    return value
