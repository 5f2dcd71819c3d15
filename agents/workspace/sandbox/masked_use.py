"""Whether a test may have failed because a file has placeholders in the sandbox."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath

from agents.masking.masker import STEM
from agents.patterns import regex

_ASSIGNED_NAME = regex(rf"(\w{{3,80}})\W{{1,12}}(?:\w{{1,20}} = \W?)?[^\s=]{{0,200}}?{STEM}")
_LOADS = regex(
    r"^.*(?:\b(?:import|from|require|include|use|mod|source)\b|\w\.\w{1,5}['\"`]).*$"
    r"|^\s*\"[\w./-]+\"$",
    re.MULTILINE,
)
_WORD = regex(r"[\w-]+")
_NAMED_BY_FOLDER = regex(r"__init__|index|mod|lib")
_SHARES_ITS_FOLDER = (".go", ".java", ".kt", ".cs", ".swift")
"""In these languages a file uses its neighbours without naming them."""


def secret_names(masked: Mapping[str, bytes]) -> dict[str, tuple[str, ...]]:
    """For each masked file, the names under which its placeholders stand."""
    names = {}
    for path, data in masked.items():
        lines = [line for line in data.split(b"\n") if STEM.encode() in line and len(line) < 2_000]
        text = b"\n".join(lines).decode(errors="replace")
        names[path] = tuple(sorted(set(_ASSIGNED_NAME.findall(text))))
    return names


def reached_file(
    wanted: Iterable[str], start: str, paths: Iterable[str], read: Callable[[str], str]
) -> str:
    """One of `wanted` that the text `start` names, or loads by way of other files; else nothing.

    It goes by names alone, and errs towards a yes.
    """
    wanted, by_name = set(wanted), defaultdict(list)
    for path in sorted({*paths, *wanted}):
        for name in _names_of(PurePosixPath(path)):
            by_name[name].append(path)
    # A test runner loads these by itself.
    words, seen = [*_WORD.findall(start), "conftest", "setupTests"], set()
    for word in words:
        for path in by_name.pop(word, ()):
            if path in wanted:
                return path
            if path not in seen:
                seen.add(path)
                words += set(_WORD.findall("\n".join(_LOADS.findall(read(path)))))
                words += [PurePosixPath(path).parent.name or "."] * path.endswith(
                    _SHARES_ITS_FOLDER
                )
    return ""


def _names_of(path: PurePosixPath) -> set[str]:
    stem = path.name.lstrip(".").partition(".")[0]
    by_folder = _NAMED_BY_FOLDER.fullmatch(stem) or path.suffix in _SHARES_ITS_FOLDER
    return {stem, path.parent.name or "."} if by_folder else {stem}
