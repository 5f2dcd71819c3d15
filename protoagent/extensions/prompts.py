"""Users' words for the prompts: sections that override a role's."""

import difflib
from collections.abc import Mapping
from pathlib import Path

from agents.core.errors import ConfigError
from agents.deck.roles import Role
from agents.deck.templates import Sections, parse_sections
from protoagent.extensions.places import Places
from protoagent.settings.files import read_text, suggest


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
