"""What the user would be trusting in a project. Nothing of it is run to find out."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agents.frozen import frozen
from protoagent.extensions.mcp.specs import ServerSpec, read_servers
from protoagent.extensions.own_agents import read_agents
from protoagent.extensions.own_commands import read_commands
from protoagent.extensions.places import Places
from protoagent.extensions.skills import read_skills
from protoagent.services.configuration import flatten, tool_list
from protoagent.settings.config import FILE_NAME, project_settings
from protoagent.settings.trust import PROJECT_FOLDER, Trust, trust_of


@frozen
class TrustReview:
    trust: Trust
    lines: list[str]
    warnings: list[str]


def review(root: Path) -> TrustReview:
    """Raises ConfigError for a config file that, once trusted, would stop every run."""
    trust = trust_of(root)
    places = Places(replace(trust, accepted=trust.files), list(trust.problems), with_users=False)
    settings: dict[str, object] = {}
    if places.of_project(path := root / PROJECT_FOLDER / FILE_NAME):
        settings, ignored = project_settings(path)
        places.warnings.extend(ignored)
    groups = {
        "Files": list(_files(trust)),
        "Settings": [f"{key} = {value}" for key, value in flatten(settings)],
        "MCP servers": [f"{spec.name}: {_launch(spec)}" for spec in read_servers(places)],
        "Agents": [f"{r.card.name}: {tool_list(r)}" for r in read_agents(places).values()],
        "Commands": [f"/{command.name}" for command in read_commands(places)],
        "Skills": [skill.name for skill in read_skills(places)],
    }
    lines = []
    for title, entries in groups.items():
        if entries:
            # A line break in a name must not pass for another entry.
            lines += [f"{title}:", *("  " + entry.replace("\n", "\\n") for entry in entries)]
    return TrustReview(trust, lines, places.warnings)


def _files(trust: Trust) -> Iterator[str]:
    changed = set(trust.changed if trust.accepted else ())
    for name in sorted({*trust.files, *changed}):
        path = trust.root / name
        link = f" -> {os.path.realpath(path)}" if path.is_symlink() else ""
        change = "changed" if name in trust.accepted else "new"
        change = change if name in trust.files else "removed"
        yield f"{name}{link}" + (f" ({change})" if name in changed else "")


def _launch(spec: ServerSpec) -> str:
    if spec.url:
        return " ".join([spec.url, *(f"[{name}: {value}]" for name, value in spec.headers.items())])
    variables = (f"{name}={shlex.quote(value)}" for name, value in spec.env.items())
    return " ".join([*variables, spec.target]) + (f" (in {spec.cwd})" if spec.cwd != "." else "")
