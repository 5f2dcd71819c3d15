"""Markdown files that open with YAML between two `---` lines."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from agents.frozen import frozen
from agents.patterns import regex
from protoagent.settings.files import read_text

MAX_HEADER_CHARACTERS = 20_000

_OPENING = regex(r"\s*---[ \t]*\n")
_CLOSING = regex(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_ENTRY = regex(r"^(?=[\w-]+[ \t]*[:=])", re.MULTILINE)
_PROSE = ("description", "purpose")


@frozen
class MarkdownFile:
    path: Path
    fields: dict[str, Any]
    """Keys are in lower case, without - and _. Every scalar is text."""
    body: str
    written_keys: tuple[str, ...] = ()

    def spelling(self, key: str) -> str:
        """The key as the file has it."""
        return next((written for written in self.written_keys if _plain(written) == key), key)

    def text(self, *keys: str) -> str:
        """The value of the first of these keys that has one, on one line."""
        for key in keys:
            value = self.fields.get(key, "")
            if not isinstance(value, str):
                raise ConfigError(f"{self.path}: {key} must be text. Put it in quotes.")
            if value.strip():
                return " ".join(value.split())
        return ""


def read_document(path: Path) -> MarkdownFile:
    text = read_text(path)
    opening = _OPENING.match(text)
    if not opening:
        return MarkdownFile(path, {}, text.strip())
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise ConfigError(f"{path}: its front matter has no closing --- line.")
    header = text[opening.end() : closing.start()]
    if len(header) > MAX_HEADER_CHARACTERS:
        raise ConfigError(f"{path}: its front matter is over {MAX_HEADER_CHARACTERS:,} characters.")
    header = textwrap.dedent(header.expandtabs(2))
    fields = _mapping(header) or dict(_loose_entries(path, header))
    plain = {_plain(key): value for key, value in fields.items()}
    return MarkdownFile(path, plain, text[closing.end() :].strip(), tuple(fields))


def _plain(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


def _loose_entries(path: Path, header: str) -> Iterator[tuple[str, Any]]:
    """Other tools read `description: Use when: ...`, which YAML forbids, so such files abound."""
    in_prose = False
    for entry in _ENTRY.split(header)[1:]:
        key, value = (part.strip() for part in re.split("[:=]", entry, maxsplit=1))
        # Examples pasted into a description can look like further keys.
        in_prose = in_prose or key.lower() in _PROSE
        parsed = _mapping(entry)
        if parsed is None and "\n" in value and not in_prose:
            raise ConfigError(f"{path}: its front matter is not valid YAML after {key}.")
        yield from (parsed or {key: value}).items()


def _mapping(text: str) -> dict[str, Any] | None:
    import yaml

    try:
        # The base loader builds no objects, and leaves `no` and `1.10` as they were typed.
        value = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
