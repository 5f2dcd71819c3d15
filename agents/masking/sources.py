"""The values of secret variables and secret files, and the files that a text names."""

import base64
import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from agents.masking.shapes import is_path, is_stand_in, looks_random, secret_spans
from agents.patterns import regex
from context_loom.credentials import (
    BUILD_OUTPUT,
    INSTALLED,
    home_credentials,
    is_secret_name,
    is_secret_variable,
)
from context_loom.git import repository_root
from context_loom.secrets import SecretsRule

MAX_SECRET_FILES = 10_000
MAX_PATTERN_BYTES = 500_000
MAX_FILES_PER_PLACE = 50
MAX_FILE_BYTES = 10_000_000
MAX_SECRET_FILE_BYTES = 200_000

_SETTING = regex(
    r"""^[ \t]*(?:export[ \t]+)?["']?([\w.:/-]+?)["']?[ \t]*[=:][ \t]*"""
    r"""(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\r\n]*?)(?:[ \t]+\#.*)?[ \t\r]*$)""",
    re.MULTILINE,
)
_NETRC_OR_PGPASS = regex(r"\bpassword[ \t]+(\S+)|^(?:[^:\s]*:){4}(\S+)", re.MULTILINE)
_LONG_WORD = regex(r"[\w+/-]{16,}=*", re.ASCII)
_PATH = regex(r"""[^\s"'`:,;=|()<>{}*]+""")
_CITED = regex(r"^(?:#+ )?([^:\n]{1,200}?)(?::\d|$)", re.MULTILINE)
_FILE_ENDING = regex(r"(?:\.\w{1,12}|/[\w-]+|file)$")
_NO_SECRETS = regex(r"history$|known_hosts|authorized_keys|\.(?:pub|crt|log)$")


def variable_secrets(environment: Mapping[str, str]) -> Iterator[str]:
    for name, value in environment.items():
        if is_secret_variable(name, value):
            yield from _setting_secrets(name, value.strip())


def file_secrets(text: str) -> Iterator[str]:
    """What is secret in a file of credentials. Its ports, hosts and switches are not."""
    yield from (text[start:end] for start, end in secret_spans(text, private=True))
    for match in _SETTING.finditer(text):
        if is_secret_name(match[1]):
            yield from _setting_secrets(match[1], match[2] or match[3] or match[4] or "")
    yield from (match[1] or match[2] for match in _NETRC_OR_PGPASS.finditer(text))
    yield from (word for word in _LONG_WORD.findall(text) if looks_random(word))
    if re.fullmatch(r"[^\s=]{8,500}=*", text.strip()):
        yield text.strip()


def encodings(value: str) -> set[str]:
    """The value as programs print it: plain, in a URL, in JSON, in Python and in Base64."""
    data = value.encode(errors="replace")
    forms = {value, unquote(value), quote(data, safe=""), json.dumps(value)[1:-1]}
    return forms | {repr(value)[1:-1], base64.b64encode(data).decode().rstrip("=")}


def secret_files(root: Path | None, rule: SecretsRule) -> list[Path]:
    """The user's files of credentials, then those above the project, then the project's."""
    found = []
    for place in filter(os.path.exists, home_credentials()):
        inside = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
        found += [place, *itertools.islice(inside, MAX_FILES_PER_PLACE)]
    if root:
        top = repository_root(root) or root
        for folder in (folder for folder in root.parents if folder.is_relative_to(top)):
            found += (file for file in folder.glob(".env*") if rule.matches(file.name))
        # Starting in the home folder must not cost a walk through all of it.
        if not Path.home().is_relative_to(root):
            found += _first_files(root, rule)
    return [file for file in found if not _NO_SECRETS.search(file.name)]


def named_paths(text: str) -> set[str]:
    """Whatever in a text could be a file's path."""
    words = {word.strip("@.") if word[0] == "@" else word for word in set(_PATH.findall(text))}
    words |= {line for line in _CITED.findall(text) if " " in line and line[0] != " "}
    return {w for word in words if len(word) < 300 and _FILE_ENDING.search(w := word.rstrip("."))}


def holds_settings(path: str) -> bool:
    """Installed and built code is ignored by git too, but holds none of the user's settings."""
    *folders, name = path.split("/")
    built = not BUILD_OUTPUT.isdisjoint(folders) and name.endswith((".js", ".mjs", ".map", ".py"))
    return INSTALLED.isdisjoint(folders) and not built


def text_of(file: Path, limit: int) -> str:
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= limit:
            data = file.read_bytes()
            wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
            if wide or b"\0" not in data[:4096]:
                return data.decode("utf-16" if wide else "utf-8-sig", "replace")
    return ""


def _first_files(root: Path, rule: SecretsRule) -> Iterator[Path]:
    """A user's patterns may cover a mass of data. What is left out is read when a text names it."""
    built_in, size = SecretsRule(), 0
    for file in itertools.islice(rule.files_in(root), MAX_SECRET_FILES):
        if built_in.closes(root, file.relative_to(root).as_posix()):
            yield file
        elif size < MAX_PATTERN_BYTES:
            size += len(text_of(file, MAX_SECRET_FILE_BYTES))
            yield file


def _setting_secrets(name: str, value: str) -> Iterator[str]:
    inner = [value[start:end] for start, end in secret_spans(value, private=True)]
    yield from inner
    if not is_secret_name(name) or is_stand_in(value) or (value[:1] in "/.~" and is_path(value)):
        return
    if "\n" not in value:
        yield value
    elif not inner:
        yield from (line.strip() for line in value.splitlines())
