"""Markdown files that open with YAML between two `---` lines."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.core.errors import ConfigError
from protoagent.settings.files import read_text

MAX_HEADER_CHARACTERS = 20_000

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(r"^(?=[\w-]+[ \t]*:)", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    path: Path
    fields: dict[str, Any]
    """Keys are in lower case. Every scalar is text."""
    body: str

    def text(self, *keys: str) -> str:
        """The value of the first of these keys that has one, on one line."""
        for key in keys:
            value = self.fields.get(key, "")
            if not isinstance(value, str):
                raise ConfigError(f"{self.path}: {key} must be text. Put it in quotes.")
            if value.strip():
                return " ".join(value.split())
        return ""


def read_document(path: Path) -> Document:
    text = read_text(path)
    opening = _OPENING.match(text)
    if not opening:
        return Document(path, {}, text.strip())
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise ConfigError(f"{path}: its front matter has no closing --- line.")
    header = text[opening.end() : closing.start()]
    if len(header) > MAX_HEADER_CHARACTERS:
        raise ConfigError(f"{path}: its front matter is over {MAX_HEADER_CHARACTERS:,} characters.")
    fields = {key.lower(): value for key, value in _parse(header.expandtabs(2)).items()}
    return Document(path, fields, text[closing.end() :].strip())


def _parse(header: str) -> dict[str, Any]:
    if (fields := _mapping(header)) is not None:
        return fields
    # Other tools read `description: Use when: ...`, which YAML forbids, so such files are common.
    fields = {}
    for entry in _ENTRY.split(header)[1:]:
        key, _, value = entry.partition(":")
        fields |= _mapping(entry) or {key.strip(): value.strip()}
    return fields


def _mapping(text: str) -> dict[str, Any] | None:
    import yaml

    try:
        # The base loader builds no objects, and leaves `no` and `1.10` as they were typed.
        value = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
