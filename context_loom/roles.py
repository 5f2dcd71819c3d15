"""What a file is for, judged by its path."""

import re
from enum import StrEnum
from functools import lru_cache

from context_loom.parsing.languages import GRAMMARS, language_of

_TEST_FOLDERS = frozenset({"tests", "testing", "__tests__", "spec", "e2e", "testdata", "fixtures"})
_TEST_NAME = re.compile(r"test_.*|tests\.py|conftest\.py|.*(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+")
_COPIES = "vendor _vendor vendored third_party third-party 3rdparty extern externals"
_ASIDE_FOLDERS = frozenset({*_COPIES.split(), "examples", "samples", "benchmarks", "dist"})
# A version in a file's name, as in `chart-4.4.1.js`, marks a copy of someone else's library.
_COPIED = re.compile(r"[-.@]v?\d+\.\d+(?:\.\d+)?(?:\.[a-z]+)?\.(?:[cm]?js|css)$")
_OTHER_CODE_SUFFIXES = (".dart", ".ex", ".erl", ".hs", ".clj", ".zig", ".m", ".pl", ".r", ".jl")
_PROSE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc")


class FileRole(StrEnum):
    """What a file is for."""

    CODE = "code"
    TEST = "test"
    PROSE = "prose"
    ASIDE = "aside"
    DATA = "data"


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> FileRole:
    """ASIDE is code kept beside the product, such as examples; DATA is whatever is left over."""
    *folders, name = path.split("/")
    # Deeper down, a folder called `test` or `docs` is often part of the product.
    in_tests = path.startswith(("test/", "src/test/")) or "/src/test/" in path
    if in_tests or not _TEST_FOLDERS.isdisjoint(folders) or _TEST_NAME.fullmatch(name):
        return FileRole.TEST
    if name.lower().endswith(_PROSE_SUFFIXES) or name.isupper():
        return FileRole.PROSE
    kept_beside = path.startswith(("doc/", "docs/", "build/")) or _COPIED.search(name)
    if kept_beside or not _ASIDE_FOLDERS.isdisjoint(folders):
        return FileRole.ASIDE
    is_code = language_of(name) in GRAMMARS or name.endswith(_OTHER_CODE_SUFFIXES)
    return FileRole.CODE if is_code else FileRole.DATA
