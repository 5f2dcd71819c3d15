"""Reading AGENTS.md, or else CLAUDE.md, in each folder. They need no trust."""

import os
from collections.abc import Callable
from pathlib import Path

from agents.core.errors import ConfigError, ToolError
from agents.deck.conventions import Conventions, ConventionsFile
from agents.workspace.paths import resolve
from context_loom import SecretsRule
from context_loom.git import repository_root
from protoagent.extensions.places import markdown_in
from protoagent.settings.files import read_text

NAMES = ("agents.md", "claude.md")


def read_conventions(root: Path, secrets: SecretsRule, warn: Callable[[str], None]) -> Conventions:
    """A subfolder's file is read when an agent first works there."""
    root = root.resolve()
    top = repository_root(root) or root
    warned: set[Path] = set()

    def read(folder: Path) -> ConventionsFile | None:
        named = (path for path in markdown_in(folder) if path.name.lower() in NAMES)
        for path in sorted(named, key=lambda path: path.name.lower()):
            try:
                # The file may be a link, which must be no way to a secret or out of the project.
                boundary = root if folder.is_relative_to(root) else top
                resolve(boundary, secrets, path.relative_to(boundary).as_posix())
                if text := read_text(path).strip():
                    return ConventionsFile(Path(os.path.relpath(path, root)).as_posix(), text)
            except (ToolError, ConfigError) as error:
                if path not in warned:
                    warn(f"Skipped {path}: {error}")
                warned.add(path)
        return None

    above = [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    everywhere = [file for file in map(read, [*above, root]) if file]
    return Conventions(everywhere, lambda folder: read(root / folder))
