"""Which files never reach a model: one rule for reading, searching, indexing and diffs."""

import re
from dataclasses import dataclass
from functools import cached_property

from context_loom.ignore import IgnoreRules

_SECRET = re.compile(
    r"""(?:^|/)(?:
        \.env[^/]* | [^/]+\.env | \.netrc | \.npmrc | \.pypirc | \.pgpass | \.git-credentials
        | id_(?:rsa|dsa|ecdsa|ed25519)(?![^/]*\.pub$)[^/]*
        | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore)
    )$ | (?:^|/)\.(?:ssh|gnupg|aws)(?:/|$)""",
    re.VERBOSE,
)
_EXAMPLE = re.compile(
    r"(?:^|/)(?:\.env[^/]*[._-]{0}|{0}\.env)$".format("(?:example|sample|template|dist)")
)


@dataclass(frozen=True)
class SecretsRule:
    """`.env` files but not their examples, private keys, and `patterns` in .gitignore syntax."""

    patterns: tuple[str, ...] = ()

    def matches(self, path: str) -> bool:
        """Whether a path, relative to the project, is a secret or lies in a secret folder."""
        # On macOS `.ENV` opens `.env`.
        path = path.lower()
        if _SECRET.search(path) and not _EXAMPLE.search(path):
            return True
        return bool(self.patterns) and self._own_rules.covers(path)

    @cached_property
    def _own_rules(self) -> IgnoreRules:
        return IgnoreRules(pattern.lower() for pattern in self.patterns)
