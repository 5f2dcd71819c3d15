"""What the user has typed into the TUI, kept for the next start."""

from pathlib import Path

from agents.core.records import Record, Text
from protoagent.settings.config import Config
from protoagent.settings.home import locked, state_dir
from protoagent.settings.keys import redactor
from protoagent.storage.formats import read_document, write_document
from protoagent.storage.stores import project_name

VERSION = 1
MOST = 1_000
LONGEST = 10_000
"""Characters. A longer prompt is a paste, and is not kept."""


class _Prompt(Record):
    project: Text
    text: Text


class _History(Record):
    prompts: tuple[_Prompt, ...] = ()


def earlier_prompts(root: Path) -> list[str]:
    """The project's prompts, oldest first."""
    project = project_name(root)
    return [prompt.text for prompt in _stored() if prompt.project == project]


def keep_prompt(root: Path, config: Config, text: str) -> None:
    if len(text) <= LONGEST:
        new = _Prompt(project=project_name(root), text=redactor(config)(text))
        with locked(_file()):
            prompts = [*(prompt for prompt in _stored() if prompt != new), new]
            write_document(_file(), VERSION, _History(prompts=tuple(prompts[-MOST:])))


def _file() -> Path:
    return state_dir() / "prompts.json"


def _stored() -> tuple[_Prompt, ...]:
    return (read_document(_file(), VERSION, _History) or _History()).prompts
