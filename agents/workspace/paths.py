"""The project's boundary: which names lead to a file that an agent may touch."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path

from agents.core.errors import ToolError
from context_loom import SecretsRule

CONFIG_FOLDER = ".protoagent"
_LONGEST_NAME = 255
_LONGEST_PATH = 1_000


def resolve(root: Path, secrets: SecretsRule, path: str) -> str:
    """The path that a name really leads to, relative to the root, which itself is "."."""
    _check_spelling(path)
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(root) or path.startswith("~/"):
        advice = _meant_inside(root, secrets, path) or "Use a path inside it."
        raise ToolError(f"{path} leads outside the project. {advice}")
    relative = real.relative_to(root).as_posix()
    _check_spelling(relative)
    # A link is refused for its own name as well as for its target's.
    names = (relative, Path(os.path.relpath(root / path, root)).as_posix())
    git_folder = os.path.realpath(root / ".git")
    if real.is_relative_to(git_folder) or any(has_part(name, ".git") for name in names):
        raise ToolError(f"{path} belongs to git itself, and is never read or changed.")
    if relative != "." and any(secrets.closes(root, name) for name in names):
        raise ToolError(f"{path} may hold secrets, and is never read or changed.")
    return relative


def _meant_inside(root: Path, secrets: SecretsRule, path: str) -> str:
    """Advice for a project file that a model has put under a made-up folder, such as /app."""
    parts = Path(path).parts if Path(path).is_absolute() else ()
    for tail in ("/".join(parts[start:]) for start in range(1, len(parts))):
        with suppress(ToolError):
            if os.path.isfile(root / resolve(root, secrets, tail)):  # noqa: PTH113
                return f"If you mean the project's own file, give its path as {tail!r}."
    return ""


def respelt(root: Path, path: str) -> str:
    """The path, with each name that is not on disk replaced by its one look-alike that is."""
    found = Path()
    for name in Path(path).parts:
        try:
            names = os.listdir(root / found)  # noqa: PTH208
        except OSError:
            names = []
        alike = [] if name in names else [n for n in names if _plain(n) == _plain(name)]
        found /= alike[0] if len(alike) == 1 else name
    return found.as_posix()


def has_part(path: str, name: str) -> bool:
    """Whether some file system would take a part of the path for `name`."""
    return any(_plain(part).rstrip(".") == name for part in path.split("/"))


def is_linked_config(root: Path, path: str) -> bool:
    """Whether the project's own configuration reaches this file through a link."""
    folder = root / CONFIG_FOLDER
    links = (entry for entry in (folder, *folder.rglob("*")) if entry.is_symlink())
    return any((root / path).is_relative_to(os.path.realpath(link)) for link in links)


def _plain(name: str) -> str:
    characters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in characters if unicodedata.category(c) not in ("Zs", "Cf"))


def _check_spelling(path: str) -> None:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
        raise ToolError(f"The path {path!a} holds a control character or is not UTF-8.")
    longest = max(len(name) for name in path.encode().split(b"/"))
    if longest > _LONGEST_NAME or len(path) > _LONGEST_PATH:
        raise ToolError(f"The path {path[:60]}… is too long.")
