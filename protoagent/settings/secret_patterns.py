"""The `secrets` patterns in force in a folder. They only take access away, so need no trust."""

import difflib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from protoagent.settings.files import MAX_BYTES, read_toml
from protoagent.settings.home import check_version, log, set_aside, using, write_private
from protoagent.settings.projects import project_state
from protoagent.settings.schema import SETTINGS, Mistake

VERSION = 1


def written_patterns(file: Path) -> tuple[str, ...]:
    """The patterns in a project's file, whatever else is wrong with it."""
    try:
        table = read_toml(file)
    except ConfigError as error:
        if _mentions_secrets(file):
            raise ConfigError(f"{error} Its secrets patterns cannot be applied.") from None
        return ()
    try:
        return tuple(p for value in _values(table) for p in SETTINGS["secrets"]("secrets", value))
    except Mistake as mistake:
        raise ConfigError(f"{file}: {mistake}") from None


def last_trusted(folder: Path) -> tuple[str, ...]:
    record = _record(folder)
    with using(record):
        try:
            stored = json.loads(record.read_bytes())
            check_version(record, stored["version"], VERSION)
            return tuple(SETTINGS["secrets"]("secrets", stored["patterns"]))
        except FileNotFoundError:
            return ()
        except (ValueError, KeyError, TypeError, Mistake):
            log.warning(set_aside(record))
            return ()


def keep_as_trusted(folder: Path, patterns: Sequence[str]) -> None:
    if tuple(patterns) != last_trusted(folder):
        write_private(_record(folder), json.dumps({"version": VERSION, "patterns": patterns}))


def without_exceptions(patterns: Iterable[str]) -> list[str]:
    lines = (line.strip() for pattern in patterns for line in pattern.splitlines())
    return [line for line in lines if line and not line.startswith("!")]


def relative_to_project(patterns: Sequence[str], base: Path, root: Path) -> list[str]:
    """Patterns that were written for the folder `base`, as the project at `root` must read them."""
    if not patterns:
        return []
    from context_loom.secret_patterns import gitignore_lines, seen_from

    found = []
    for line in (line for pattern in patterns for line in gitignore_lines(pattern)):
        found += seen_from(root.relative_to(base).parts, line)
        if absolute := _absolute(line, base):
            found += seen_from(root.parts[1:], absolute)
    return found


def _absolute(line: str, base: Path) -> str | None:
    """The line as a path from the top of the disk, if it was meant as one."""
    if line.startswith("~/"):
        return os.path.realpath(Path.home() / line[2:])
    if not line.startswith("/"):
        return None
    # `/tmp/` names the project's own `tmp`, also in a project that lies in /tmp.
    for start in (Path(line), *Path(line).parents):
        if Path(os.path.realpath(start)).is_relative_to(base):
            return str(Path(os.path.realpath(start), Path(line).relative_to(start)))
    return None


def _values(table: dict[str, Any]) -> Iterator[object]:
    """A key that is misspelt, or under a [table], is reported only once the file is trusted."""
    for key, value in table.items():
        if isinstance(value, dict) and key != "secrets":
            yield from _values(value)
        elif difflib.get_close_matches(key.lower(), ["secrets"], cutoff=0.8):
            yield value


def _mentions_secrets(file: Path) -> bool:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return b"secret" in stream.read(10 * MAX_BYTES).replace(b"\0", b"").lower()
    return False


def _record(folder: Path) -> Path:
    return project_state(folder) / "secrets.json"
