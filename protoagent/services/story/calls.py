"""A tool call in plain words."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from agents.core.arguments import UnknownArgumentsError, own_arguments
from agents.core.messages import ToolCall
from agents.frozen import frozen
from agents.tools import edit_arguments as edits
from agents.tools.finding import Glob, ListFiles, Search
from agents.tools.reading import ReadFile
from agents.tools.shell_arguments import Verify


@frozen
class Verb:
    doing: str
    done: str
    failed: str


READ = Verb("Reading", "Read", "Could not read")
LIST = Verb("Listing", "Listed", "Could not list")
SEARCH = Verb("Searching for", "Searched for", "Could not search for")
LOOK_UP = Verb("Looking up", "Looked up", "Could not look up")
# An edit is only staged by its tool. "Wrote" is kept for what has reached the disk.
DRAFT = Verb("Drafting", "Drafted", "Could not draft")
RUN = Verb("Running", "Ran", "Did not run")
ASK = Verb("Asking you:", "Asked you:", "Could not ask you:")
USE = Verb("Using", "Used", "Could not use")

_TOOLS: dict[str, tuple[Verb, str, type[BaseModel] | None]] = {
    "read_file": (READ, "{path}", ReadFile),
    "list_files": (LIST, "{path}", ListFiles),
    "glob": (LIST, "{pattern}", Glob),
    "search": (SEARCH, "{pattern}", Search),
    "context_pack": (SEARCH, "{query}", None),
    "git_status": (READ, "the state of the repository", None),
    "fetch_page": (Verb("Fetching", "Fetched", "Could not fetch"), "{url}", None),
    "language_server": (LOOK_UP, "{name} in {path}", None),
    "edit_file": (DRAFT, "an edit to {path}", edits.EditFile),
    "write_file": (DRAFT, "{path}", edits.WriteFile),
    "rewrite_symbol": (DRAFT, "a new {symbol} in {path}", edits.RewriteSymbol),
    "move_file": (DRAFT, "moving {path} to {to}", edits.MoveFile),
    "delete_file": (DRAFT, "deleting {path}", edits.DeleteFile),
    "rename_symbol": (DRAFT, "renaming {symbol} to {to}", edits.RenameSymbol),
    "delete_symbol": (DRAFT, "deleting {symbol} from {path}", edits.DeleteSymbol),
    "shell": (RUN, "{command}", Verify),
    "verifier": (RUN, "{command}", Verify),
    "job": (Verb("Looking at", "Looked at", "Could not look at"), "background job {id}", None),
    "ask_user": (ASK, "{question}", None),
    "report_blocker": (Verb("Stopping:", "Cannot go on:", "Could not stop:"), "{reason}", None),
    "load_skill": (READ, "the skill {name}", None),
    "remember": (Verb("Noting:", "Remembered:", "Did not remember:"), "{fact}", None),
}
_IF_ABSENT = {"path": "the project", "command": "the project's check"}


def describe_call(call: ToolCall) -> tuple[Verb, str]:
    """Its verb, and what it is about."""
    if call.name not in _TOOLS:
        first = next((value for value in call.arguments.values() if isinstance(value, str)), "")
        return USE, f"{call.name}: {first}" if first else call.name
    (verb, subject, _), given = _TOOLS[call.name], given_arguments(call)
    values: dict[str, Any] = defaultdict(lambda: "…", _IF_ABSENT)
    values |= {name: value for name, value in given.items() if value not in ("", ".", None)}
    subject = subject.format_map(values)
    if verb is READ and given.get("start"):
        subject += f":{given['start']}-{given.get('end') or ''}"
    return verb, subject


def given_arguments(call: ToolCall) -> dict[str, Any]:
    """Under the tool's own names, however the model spelt them."""
    if call.name in _TOOLS and (model := _TOOLS[call.name][2]):
        with suppress(UnknownArgumentsError):
            return own_arguments(model, call.arguments)
    return call.arguments


def raw_call(call: ToolCall) -> list[str]:
    return [call.name, *(f"{name}: {value}" for name, value in call.arguments.items() if value)]
