"""Which files never reach a model: one rule for reading, searching, indexing and diffs."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from context_loom.credentials import (
    INSTALLED,
    home_credentials,
    is_ignored_credential,
    may_be_credential,
)
from context_loom.ignore import IgnoreRules
from context_loom.secret_patterns import gitignore_lines, literal_pattern

_SECRET_NAME = re.compile(
    r"""\.(?:env.* | netrc | npmrc | pypirc | pgpass | git-credentials)
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^.]*|\.bak|\.old)?
    | .+\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore)""",
    re.VERBOSE | re.DOTALL,
)
_EXAMPLE_NAME = re.compile(
    r"\.env.*[._-](?:example|sample|template|dist)|(?:example|sample|template)\.env"
)
_SECRET_FOLDER = re.compile(r"/\.(?:ssh|gnupg|aws|env|envs)/")


@dataclass(frozen=True)
class SecretsRule:
    """`.env` files but not their examples, private keys, and `patterns` in .gitignore syntax."""

    patterns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._own_rules  # noqa: B018 - A pattern that cannot be read is refused here, not later.

    def matches(self, path: str) -> bool:
        """Whether a path, relative to the project, is a secret or lies in a secret folder."""
        # On macOS `.ENV` opens `.env`.
        path = path.lower()
        folder, _, name = path.rpartition("/")
        if _SECRET_NAME.fullmatch(name) and not _EXAMPLE_NAME.fullmatch(name):
            return True
        if _SECRET_FOLDER.search(f"/{folder}/"):
            return True
        return bool(self.patterns) and self._own_rules.covers(_folded(path))

    def within(self, root: Path) -> "SecretsRule":
        """This rule, plus those of the user's credentials that lie in the project at `root`."""
        found = _credentials_within(root, Path.home())
        more = tuple(pattern for pattern in found if pattern not in self.patterns)
        return _rule(self.patterns + more) if more else self

    def closes(self, root: Path, path: str) -> bool:
        """Like `matches`, for a path that may be ignored by git. It may look into the file."""
        return self.within(root).matches(path) or is_ignored_credential(root, path)

    def files_in(self, root: Path) -> Iterator[Path]:
        """The project's secret files, ignored by git or not, those nearest the root first."""
        rule, waiting = self.within(root), [""]
        for prefix in waiting:
            by_name = not (rule.patterns or _SECRET_FOLDER.search(f"/{prefix.lower()}"))
            with suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if entry.is_dir(follow_symlinks=False):
                        waiting += [] if entry.name in INSTALLED else [f"{path}/"]
                    elif by_name and _is_harmless(entry.name):
                        continue
                    elif rule.matches(path) or is_ignored_credential(root, path):
                        yield root / path

    @cached_property
    def _own_rules(self) -> IgnoreRules:
        lines = (line for pattern in self.patterns for line in gitignore_lines(pattern))
        return IgnoreRules(map(_folded, lines))


_rule = lru_cache(maxsize=16)(SecretsRule)


@lru_cache(maxsize=4096)
def _is_harmless(name: str) -> bool:
    """Whether no built-in rule closes a file of this name, outside a secret folder."""
    return not (_SECRET_NAME.fullmatch(name.lower()) or may_be_credential(name.lower()))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


@lru_cache(maxsize=16)
def _credentials_within(root: Path, home: Path) -> tuple[str, ...]:
    """`home` is only a key of the cache."""
    root = root.resolve()
    places = [Path(os.path.realpath(place)) for place in home_credentials()]
    if any(root.is_relative_to(place) for place in places):
        return ("*",)
    inside = (place.relative_to(root) for place in places if place.is_relative_to(root))
    return tuple(literal_pattern(place.as_posix()) for place in inside)


def keyless_environment() -> dict[str, str]:
    """This process's variables without keys and tokens, for a child that has no use for them."""
    return {k: v for k, v in os.environ.items() if not k.upper().endswith(("_KEY", "_TOKEN"))}
