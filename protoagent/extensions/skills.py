"""Skills: their names and descriptions sit in the prompt, and the rest loads on demand."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from agents.core.errors import ConfigError, ToolError
from agents.core.keywords import best_matches
from agents.core.run import Run
from agents.core.tools import Arguments, Tool
from agents.frozen import frozen
from agents.workspace.files import Workspace
from context_loom import SecretsRule
from protoagent.extensions.front_matter import read_document
from protoagent.extensions.places import Places

LOAD_SKILL = "load_skill"
DESCRIPTION_CHARACTERS = 1_024
CATALOGUE_CHARACTERS = 3_000
SHORTEST_DESCRIPTION = 80
NEAREST = 5


@frozen
class Skill:
    name: str
    description: str
    body: str
    path: Path


def read_skills(places: Places) -> list[Skill]:
    found = places.read_each(places.skills(), _read_skill)
    by_name = {skill.name.lower(): skill for skill in found if skill}
    return [by_name[name] for name in sorted(by_name)]


def _read_skill(path: Path) -> Skill | None:
    document = read_document(path)
    if document.text("disablemodelinvocation").lower() == "true":
        return None
    description = document.text("description") or _first_prose(document.body)
    if not description:
        raise ConfigError(f"{path} needs a description in its front matter, and instructions.")
    name = document.text("name") or path.parent.name
    return Skill(name[:64], description[:DESCRIPTION_CHARACTERS], document.body, path)


def _first_prose(body: str) -> str:
    return next((line.strip() for line in body.splitlines() if line.strip()[:1] not in "#"), "")


def catalogue(skills: Sequence[Skill]) -> str:
    """The prompt's list. Descriptions are shortened to fit, and past that the list is."""
    if not skills:
        return ""
    listed = skills[: CATALOGUE_CHARACTERS // SHORTEST_DESCRIPTION]
    lines = [_line(skill, CATALOGUE_CHARACTERS // len(listed)) for skill in listed]
    if rest := len(skills) - len(listed):
        lines.append(f"To search {rest} more, give {LOAD_SKILL} a few keywords as the name.")
    return "\n".join([f"When one of these skills fits the task, call {LOAD_SKILL} first:", *lines])


def _line(skill: Skill, limit: int) -> str:
    description = skill.description
    return f"- {skill.name}: {description[:limit]}{'…' * (len(description) > limit)}"


class LoadSkill(Arguments):
    """Read a skill's instructions, or a file that they mention."""

    name: str
    file: str = ""


def skill_tool(skills: Sequence[Skill], secrets: SecretsRule) -> Tool[LoadSkill]:
    by_name = {skill.name.lower(): skill for skill in skills}

    async def load_skill(arguments: LoadSkill, run: Run) -> str:
        skill = by_name.get(arguments.name.strip().lower())
        if skill is None:
            raise ToolError(_not_found(arguments.name, skills))
        folder = skill.path.parent
        if arguments.file:
            return Workspace(folder.resolve(), secrets, {}).read(arguments.file)
        body = skill.body or skill.description
        has_files = len(list(islice(folder.glob("[!.]*"), 2))) > 1
        return f"{body}\n\nThis skill's files are in {folder}" if has_files else body

    return Tool(LOAD_SKILL, LoadSkill, load_skill)


def _not_found(name: str, skills: Sequence[Skill]) -> str:
    nearest = best_matches(name, skills, lambda s: f"{s.name} {s.description}", NEAREST)
    lines = (_line(skill, DESCRIPTION_CHARACTERS) for skill in nearest or skills[:NEAREST])
    return "\n".join([f"No skill is named {name!r}. The nearest:", *lines])
