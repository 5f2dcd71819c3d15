"""Users' own agents: a Markdown file whose front matter gives a purpose, tools and a model."""

import difflib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from agents.core.errors import ConfigError
from agents.core.paging import READ_RESULT
from agents.core.tool_selection import FIND_TOOLS
from agents.deck.roles import (
    PRESETS,
    SOLO,
    TOOL_CAPABILITIES,
    VERIFIER,
    Role,
    define_role,
    registry,
)
from protoagent.extensions.front_matter import Document, read_document
from protoagent.extensions.memory import REMEMBER
from protoagent.extensions.places import Places
from protoagent.extensions.skills import LOAD_SKILL
from protoagent.settings.files import suggest
from protoagent.settings.schema import Mistake, model_spec

PURPOSE_CHARACTERS = 400

_KEYS = ("name", "purpose", "description", "tools", "allowedtools", "disallowedtools", "model")
# An agent's name becomes the name of one of Architect's tools.
_TAKEN = {
    *registry(),
    *TOOL_CAPABILITIES,
    *(VERIFIER.name, FIND_TOOLS, READ_RESULT.name, LOAD_SKILL, REMEMBER),
    *("ask_user", "report_blocker"),
}
_OTHER_NAMES = {
    "shell": ("bash", "execute", "run_shell_command"),
    "read_file": ("read",),
    "write_file": ("write",),
    "edit_file": ("edit", "multiedit", "replace"),
    "search": ("grep", "grep_search", "search_file_content"),
    "glob": ("find",),
    "list_files": ("list", "ls", "list_directory"),
}
_MEANINGS: dict[str, tuple[str, ...]] = {
    **{other: (tool,) for tool, others in _OTHER_NAMES.items() for other in others},
    **{tool: (tool,) for tool in TOOL_CAPABILITIES},
    **PRESETS,
    **dict.fromkeys(("*", "all"), PRESETS["coding"]),
    **dict.fromkeys(("none", "null", "~"), ()),
}
_TOOL_NAME = re.compile(r"[^\s,;\[\]\"'(]+(?:\([^)]*\))?")

Warn = Callable[[str], None]


def read_agents(places: Places) -> dict[Path, Role]:
    """Each agent by its file. Of two with one name, the later counts."""
    found = places.read_each(places.markdown("agents"), lambda p: (p, _read_agent(p, places)))
    return dict({role.card.name: (path, role) for path, role in found}.values())


def _read_agent(path: Path, places: Places) -> Role:
    def warn(text: str) -> None:
        places.warnings.append(f"{path}: {text}")

    document = read_document(path)
    for key in document.fields:
        # Other tools' keys, such as `color` and `mode`, pass in silence. A slip in ours does not.
        if key not in (*_KEYS, "mode") and difflib.get_close_matches(key, _KEYS, cutoff=0.8):
            raise ConfigError(f"{path}: there is no key {key!r}. {suggest(key, _KEYS)}")
    purpose = document.text("purpose", "description")[:PURPOSE_CHARACTERS]
    if not purpose:
        raise ConfigError(f"{path} needs a `purpose:` in front matter, between two --- lines.")
    prompt = {"role": document.body or purpose, "environment": SOLO.prompt["environment"]}
    model = _model(document, places.of_project(path), warn)
    return define_role(_name(document), purpose, _tools(document, warn), prompt, model)


def _name(document: Document) -> str:
    given = document.text("name") or document.path.stem.removesuffix(".agent")
    name = "-".join(given.lower().split())
    if not re.fullmatch(r"[a-z_][a-z0-9_-]{0,63}", name):
        raise ConfigError(
            f"{document.path}: give it a `name:` of at most 64 ASCII letters, digits, - and _, "
            "starting with a letter."
        )
    if name in _TAKEN:
        raise ConfigError(
            f"{document.path}: the name {name!r} is built in, so give it another. "
            "A file in prompts/ changes a built-in role."
        )
    return name


def _model(document: Document, of_project: bool, warn: Warn) -> str | None:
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


def _tools(document: Document, warn: Warn) -> list[str]:
    wanted = document.fields.get("tools", document.fields.get("allowedtools", "coding"))
    refused = list(_names(document, document.fields.get("disallowedtools", "")))
    if isinstance(wanted, dict):
        # A table switches single tools on or off, starting from all of them.
        on = [name for name, value in wanted.items() if value in ("true", "True", "yes")]
        refused += [name.lower() for name in wanted if name not in on]
        wanted = ["coding", *on]
    names = list(_names(document, wanted))
    if unknown := [name for name in names if name not in _MEANINGS]:
        advice = suggest(unknown[0], [*PRESETS, *TOOL_CAPABILITIES])
        warn(f"left out tools that do not exist here: {', '.join(unknown)}. {advice}")
    tools = dict.fromkeys(tool for name in names for tool in _MEANINGS.get(name, ()))
    withheld = {tool for name in refused for tool in _withheld_by(name, document)}
    return [tool for tool in tools if tool not in withheld]


def _withheld_by(entry: str, document: Document) -> tuple[str, ...]:
    """A slip here would leave the agent a tool that it was meant to be without."""
    name = entry.partition("(")[0]
    if name not in _MEANINGS and difflib.get_close_matches(name, _MEANINGS, cutoff=0.85):
        raise ConfigError(f"{document.path}: there is no tool {name!r}. {suggest(name, _MEANINGS)}")
    return _MEANINGS.get(name, ())


def _names(document: Document, value: object) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, str):
            raise ConfigError(f"{document.path}: tools must be a preset, or a list of names.")
        yield from (name for name in _TOOL_NAME.findall(item.lower()) if name != "-")
