"""Memory: one Markdown fact per file, for one project or for all."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from agents.core.actions import Artifact, Capability, RunAction
from agents.core.errors import ConfigError, ProtoAgentError, ToolError
from agents.core.keywords import best_matches
from agents.core.records import Text, encodable
from agents.core.run import Run
from agents.core.tools import Arguments, Tool
from agents.frozen import frozen
from context_loom.words import split_words
from protoagent.extensions.places import markdown_in
from protoagent.settings.files import read_text, suggest
from protoagent.settings.home import state_dir, using, write_private
from protoagent.settings.projects import project_state

Scope = Literal["project", "global"]

REMEMBER = "remember"
FACT_CHARACTERS = 1_000
RECALLED_FACTS = 5
RECALLED_CHARACTERS = 1_500


@frozen
class Fact:
    text: str
    scope: Scope
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem


class Memory:
    def __init__(self, root: Path) -> None:
        self._folders: dict[Scope, Path] = {
            "project": project_state(root) / "memory",
            "global": state_dir() / "memory",
        }

    def facts(self) -> list[Fact]:
        """The project's, then the global ones. A file that is not text is no fact."""
        facts = []
        for scope, folder in self._folders.items():
            for path in markdown_in(folder):
                with suppress(ConfigError):
                    facts.append(Fact(read_text(path).strip(), scope, path))
        return [fact for fact in facts if fact.text]

    def add(self, text: str, scope: Scope) -> Fact:
        """Adding the same fact again changes nothing."""
        text = encodable(text.replace("\0", "").strip())
        if not 0 < len(text) <= FACT_CHARACTERS:
            raise ConfigError(f"A fact takes from 1 to {FACT_CHARACTERS:,} characters.")
        words = re.findall(r"[^\W_]+", text.lower())[:4]
        mark = hashlib.sha256(f"{scope} {text}".encode()).hexdigest()[:6]
        path = self._folders[scope] / f"{'-'.join(words)[:40] or 'fact'}-{mark}.md"
        write_private(path, f"{text}\n")
        return Fact(text, scope, path)

    def forget(self, name: str) -> Fact:
        """Delete the fact of this name, or the only one whose name begins so."""
        facts = self.facts()
        matches = [fact for fact in facts if fact.name == name] or [
            fact for fact in facts if name and fact.name.startswith(name)
        ]
        if not matches:
            advice = suggest(name, (fact.name for fact in facts)) if facts else "There are none."
            raise ConfigError(f"No fact is named {name!r}. {advice}")
        if len(matches) > 1:
            names = ", ".join(f"{fact.name} ({fact.scope})" for fact in matches)
            raise ConfigError(f"{name!r} fits several facts: {names}.")
        with using(matches[0].path):
            matches[0].path.unlink(missing_ok=True)
        return matches[0]

    def recall(self, request: str) -> str:
        """The facts that best match the request, as text for the model. Often there are none."""
        if not (facts := self.facts()):
            return ""
        from context_loom.ranking.query import parse_query

        terms = parse_query(request).terms.keys()
        related = [fact for fact in facts if not terms.isdisjoint(split_words(fact.text))]
        lines: list[str] = []
        for fact in best_matches(request, related, lambda fact: fact.text, RECALLED_FACTS):
            line = f"- {fact.text[:FACT_CHARACTERS]}"
            if sum(map(len, lines)) + len(line) <= RECALLED_CHARACTERS:
                lines.append(line)
        return "\n".join(["Facts that the user saved earlier:", *lines]) if lines else ""


class Remember(Arguments):
    """Save one lasting fact for later conversations, when the user asks you to."""

    fact: Text = Field(min_length=1, max_length=FACT_CHARACTERS)
    all_projects: bool = False


def remember_tool(memory: Memory) -> Tool[Remember]:
    async def remember(arguments: Remember, run: Run) -> str:
        try:
            memory.add(arguments.fact, "global" if arguments.all_projects else "project")
        except ProtoAgentError as error:
            raise ToolError(str(error)) from error
        return "Saved."

    return Tool(REMEMBER, Remember, remember, (Capability.REMEMBER,), _saving)


def _saving(arguments: Remember) -> RunAction:
    return RunAction(
        capability=Capability.REMEMBER,
        title=f"Remember for {'all projects' if arguments.all_projects else 'this project'}",
        artifact=Artifact(media_type="text/markdown", content=arguments.fact),
    )
