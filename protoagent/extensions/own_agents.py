"""Users' own agents: a Markdown file whose front matter gives a purpose, tools and a model."""

import difflib
import re
from pathlib import Path

from agents.core.errors import ConfigError
from agents.core.paging import READ_RESULT
from agents.core.tool_selection import FIND_TOOLS
from agents.deck.roles import (
    SOLO,
    TOOL_CAPABILITIES,
    VERIFIER,
    Role,
    define_role,
    registry,
)
from protoagent.extensions.agent_tools import RESTRICTING_KEYS, Warn, agent_tools
from protoagent.extensions.front_matter import MarkdownFile, read_document
from protoagent.extensions.memory import REMEMBER
from protoagent.extensions.places import Places
from protoagent.extensions.skills import LOAD_SKILL
from protoagent.settings.files import suggest
from protoagent.settings.schema import Mistake, model_spec

PURPOSE_CHARACTERS = 400

_KEYS = ("name", "purpose", "description", "tools", "allowedtools", "disallowedtools", "model")
_SPELT_LIKE = (*_KEYS, "readonly", "permission", "permissionmode", "sandboxmode")
# An agent's name becomes the name of one of Architect's tools.
TAKEN_NAMES = {
    *registry(),
    *TOOL_CAPABILITIES,
    *(VERIFIER.name, FIND_TOOLS, READ_RESULT.name, LOAD_SKILL, REMEMBER),
    *("ask_user", "report_blocker"),
}


def read_agents(places: Places) -> dict[Path, Role]:
    """Each agent by its file. Of two with one name, the later counts."""
    found = places.read_each(places.markdown("agents"), lambda p: (p, _read_agent(p, places)))
    return dict({role.card.name: (path, role) for path, role in found}.values())


def _read_agent(path: Path, places: Places) -> Role:
    def warn(text: str) -> None:
        places.warnings.append(f"{path}: {text}")

    document = read_document(path)
    for key in document.fields:
        # Other tools' keys, such as `color`, pass in silence. A slip in one that we read does not.
        known = key in (*_KEYS, *RESTRICTING_KEYS)
        if not known and difflib.get_close_matches(key, _SPELT_LIKE, cutoff=0.8):
            written = document.spelling(key)
            raise ConfigError(f"{path}: there is no key {written!r}. {suggest(key, _SPELT_LIKE)}")
    purpose = document.text("purpose", "description")[:PURPOSE_CHARACTERS]
    if not purpose:
        raise ConfigError(f"{path} needs a `purpose:` in front matter, between two --- lines.")
    prompt = {"role": document.body or purpose, "environment": SOLO.prompt["environment"]}
    model = _model(document, places.of_project(path), warn)
    return define_role(_name(document), purpose, agent_tools(document, warn), prompt, model)


def _name(document: MarkdownFile) -> str:
    given = document.text("name") or document.path.stem.removesuffix(".agent")
    name = "-".join(given.lower().split())
    if not re.fullmatch(r"[a-z_][a-z0-9_-]{0,63}", name):
        raise ConfigError(
            f"{document.path}: give it a `name:` of at most 64 ASCII letters, digits, - and _, "
            "starting with a letter."
        )
    if name in TAKEN_NAMES:
        raise ConfigError(
            f"{document.path}: the name {name!r} is built in, so give it another. "
            "A file in prompts/ changes a built-in role."
        )
    return name


def _model(document: MarkdownFile, of_project: bool, warn: Warn) -> str | None:
    model = document.text("model")
    if model.lower() in ("", "inherit", "default"):
        return None
    if of_project:
        warn("ignored model. A project cannot choose one; you can, under [models] in config.toml.")
        return None
    try:
        return str(model_spec("model", model))
    except Mistake:
        warn(f"ignored model {model!r}, which is not PROVIDER/NAME. The usual model is used.")
        return None
