"""Read and update the files that users write by hand."""

import codecs
import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from protoagent.settings.home import locked, write_private

MAX_BYTES = 1_000_000
VERSION = 1


def read_start(path: Path, size: int) -> bytes:
    """At most that many bytes, so that a huge file is refused without being read."""
    try:
        if not path.is_file():
            raise ConfigError(f"{path} is not a file.")
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path) -> str:
    """The text, with "\\n" line ends and no byte order mark."""
    data = read_start(path, MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise ConfigError(f"{path} is not UTF-8 text. Save it with that encoding.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    """The file's table without its version; an empty one if there is no file."""
    if not path.exists():
        return {}
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        pasted = " Retype any curly quotes and no-break spaces." * any(c in text for c in "“”\xa0")
        raise ConfigError(f"{path} is not valid TOML: {error}.{pasted}") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply.") from None
    version = table.pop("version", VERSION)
    if type(version) is not int or version < 1:
        raise ConfigError(f"{path}: version must be {VERSION}, or be left out.")
    if version > VERSION:
        raise ConfigError(
            f"{path} has version {version}, and this ProtoAgent reads version {VERSION}. "
            "Upgrade ProtoAgent."
        )
    return table


def update_toml(path: Path, keys: list[str], value: object) -> None:
    """Set one value, or remove it with None. The user's comments and layout stay."""
    import tomlkit

    with locked(path):
        read_toml(path)
        document = tomlkit.parse(read_text(path) if path.exists() else f"version = {VERSION}\n")
        table: Any = document
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        if value is None:
            table.pop(keys[-1], None)
        else:
            table[keys[-1]] = value
        write_private(path, tomlkit.dumps(document))


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid word, or all of them if none is near."""
    valid = list(valid)
    nearest = difflib.get_close_matches(word[:100].lower(), valid, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(valid)}."
