"""What a command may see, and the Protocol of the system's means to hold it to that."""

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import Protocol

from agents.frozen import frozen


@frozen
class Layout:
    """All paths are absolute and pass through no link, but for the keys of `links`."""

    root: Path
    copy: Path
    """Stands in for `root`."""
    home: Path
    scratch: Path
    """An empty folder, for whatever else the confinement needs."""
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    """Covered, though they lie in something readable."""
    links: dict[Path, Path] = field(default_factory=dict)
    """Other names of readable paths."""
    history: tuple[Path, Path] | None = None
    """The top of the repository, and the folder that stands in for its `.git`."""
    caches: Sequence[Path] = ()
    """To be empty and writable, though they lie in something readable. They need not exist."""
    replaced: dict[Path, Path] = field(default_factory=dict)
    """Files in something readable, and what is shown in their place."""


@frozen
class Confined:
    prefix: Sequence[str]
    """What to put before an argument list."""
    root: Path
    """Where the command finds the project."""
    environment: dict[str, str]
    stand_ins: dict[Path, Path] = field(default_factory=dict)
    """Where to find what the command writes to home, and to /tmp."""


class Confinement(Protocol):
    @property
    def system(self) -> Sequence[Path]:
        """The system's own folders, which every command can read."""

    def confine(self, layout: Layout) -> Confined:
        """Raises `SetUpError` or `OSError` if it cannot."""

    def remedy(self, complaint: str) -> str:
        """What the user can do about a confined command that failed with these words."""


def lies_in(path: Path, folders: set[Path]) -> bool:
    """Whether `path` is one of `folders`, or below one."""
    return path in folders or not folders.isdisjoint(path.parents)
