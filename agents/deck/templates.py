"""Prompt templates: Markdown in named sections, with `$facts` filled in when a run starts."""

import platform
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from string import Template

Sections = Mapping[str, str]


def parse_sections(text: str) -> dict[str, str]:
    """Split at `## name` lines. Text before the first of them is the section `role`."""
    opening, *rest = re.split(r"^##[ \t]+(\S.*?)\s*$", text, flags=re.MULTILINE)
    named = {name.lower(): body.strip() for name, body in zip(rest[::2], rest[1::2], strict=True)}
    return {"role": opening.strip(), **named} if opening.strip() else named


def built_in(name: str) -> dict[str, str]:
    return parse_sections((Path(__file__).parent / "prompts" / f"{name}.md").read_text("utf-8"))


def render(sections: Sections, root: Path) -> str:
    # Facts change at most once a day, so that a server's prompt cache stays valid.
    facts = {"project": root.name, "platform": platform.system(), "date": date.today().isoformat()}
    bodies = (Template(body).safe_substitute(facts) for body in sections.values())
    return "\n\n".join(body for body in bodies if body)
