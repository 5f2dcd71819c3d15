"""Which files never reach a model: one rule for reading, searching, indexing and diffs."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from context_loom.ignore import IgnoreRules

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

    def matches(self, path: str) -> bool:
        """Whether a path, relative to the project, is a secret or lies in a secret folder."""
        # On macOS `.ENV` opens `.env`.
        path = path.lower()
        folder, _, name = path.rpartition("/")
        if _SECRET_NAME.fullmatch(name) and not _EXAMPLE_NAME.fullmatch(name):
            return True
        if _SECRET_FOLDER.search(f"/{folder}/"):
            return True
        return bool(self.patterns) and self._own_rules.covers(path)

    @cached_property
    def _own_rules(self) -> IgnoreRules:
        return IgnoreRules(pattern.lower() for pattern in self.patterns)


def keyless_environment() -> dict[str, str]:
    """This process's variables without keys and tokens, for a child that has no use for them."""
    return {k: v for k, v in os.environ.items() if not k.upper().endswith(("_KEY", "_TOKEN"))}
