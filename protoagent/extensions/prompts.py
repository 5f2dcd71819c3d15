"""Users' words for the prompts: sections that override a role's, and a project's conventions."""

import difflib
from collections.abc import Mapping
from pathlib import Path

from agents.core.errors import ConfigError, ToolError
from agents.deck.roles import Role
from agents.deck.templates import Sections, parse_sections
from agents.workspace.files import Workspace
from context_loom import SecretsRule
from protoagent.extensions.places import Places, markdown_in
from protoagent.settings.files import read_text, suggest

CONVENTIONS = ("agents.md", "claude.md")


def read_overrides(places: Places, roles: Mapping[str, Role]) -> dict[str, Sections]:
    """By role, the user's sections with the project's on top."""

    def read(path: Path) -> tuple[str, Sections]:
        name = path.stem.lower()
        if name not in roles:
            raise ConfigError(f"{path}: there is no role {name!r}. {suggest(name, roles)}")
        sections, own = parse_sections(read_text(path)), list(roles[name].prompt)
        for section in sections:
            if section not in own and difflib.get_close_matches(section, own, cutoff=0.75):
                places.warnings.append(
                    f"{path}: {section!r} adds a section and replaces none. {suggest(section, own)}"
                )
        return name, sections

    overrides: dict[str, Sections] = {}
    for name, sections in places.read_each(places.markdown("prompts"), read):
        overrides[name] = {**overrides.get(name, {}), **sections}
    return overrides


def read_conventions(root: Path, secrets: SecretsRule, warnings: list[str]) -> str:
    """AGENTS.md, or else CLAUDE.md. They need no trust, so they are read as any project file is."""
    names = sorted((path.name for path in markdown_in(root)), key=str.lower)
    for name in (name for name in names if name.lower() in CONVENTIONS):
        try:
            if text := Workspace(root, secrets, {}).read(name).strip():
                return text
        except ToolError as error:
            warnings.append(f"Skipped {root / name}: {error}")
    return ""
