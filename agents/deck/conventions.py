"""A project's rules for its agents: those for all of it, and those for one folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from agents.core.errors import ToolError
from agents.core.messages import AssistantMessage
from agents.core.state import Frame
from agents.deck.places import Place
from agents.frozen import frozen
from agents.workspace.files import Workspace
from context_loom.tokens import estimate_tokens

WINDOW_SHARE = 0.1
MOST_TOKENS = 8_000


@frozen
class ConventionsFile:
    path: str
    """From the project's folder, so `../AGENTS.md` for one above it."""
    text: str

    def within(self, tokens: int) -> tuple[str, str]:
        """The first lines that fit, and a warning for the user if that is not all."""
        lines, kept = self.text.split("\n"), 0
        if estimate_tokens(self.text) <= tokens:
            return self.text, ""
        while kept < len(lines) - 1 and (tokens := tokens - estimate_tokens(lines[kept]) - 1) >= 0:
            kept += 1
        rest = f"[The rules go on in {self.path}, from line {kept + 1}.]"
        warning = (
            f"{self.path} is too long for this model's window: the model gets the first {kept:,} "
            f"of its {len(lines):,} lines. Shorten it, or move rules into the folders they are for."
        )
        return "\n".join([*lines[:kept], rest]), warning


@frozen
class Conventions:
    everywhere: Sequence[ConventionsFile] = ()
    """From the repository's top down to the project's folder."""
    in_folder: Callable[[str], ConventionsFile | None] = lambda folder: None

    def for_prompt(self, window: int) -> str:
        texts = [text for text, _ in self._fitted(window)]
        return "The project's conventions:\n" + "\n\n".join(texts) if texts else ""

    def warnings(self, window: int) -> list[str]:
        return [warning for _, warning in self._fitted(window) if warning]

    def for_files(self, paths: Iterable[str], window: int) -> Iterator[tuple[str, str]]:
        """The rules of each folder on the way to these files, with any warning for the user."""
        folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}
        for folder in sorted(folders):
            if file := self.in_folder(folder):
                text, warning = file.within(_room(window) // 2)
                yield f"The conventions for files in {folder}/, from {file.path}:\n{text}", warning

    def _fitted(self, window: int) -> list[tuple[str, str]]:
        """Each file gets an equal share of the room, and what the shorter ones leave."""
        room, fitted = _room(window), {}
        shortest_first = sorted(self.everywhere, key=lambda file: len(file.text))
        for done, file in enumerate(shortest_first):
            fitted[file] = file.within(room // (len(shortest_first) - done))
            room -= estimate_tokens(fitted[file][0])
        return [fitted[file] for file in self.everywhere]


def files_in_view(frame: Frame, workspace: Workspace) -> Iterator[str]:
    """The files that came with the agent's task, and those that its calls have named."""
    calls = (call for m in frame.turn if isinstance(m, AssistantMessage) for call in m.calls)
    named = [value for call in calls for value in call.arguments.values() if _may_be_path(value)]
    given = [Place.parse(entry).path for entry in frame.files]
    for path in {*frame.evidence_files, *given, *named}:
        try:
            yield workspace.locate(path)
        except ToolError:
            continue
    yield from workspace.staged


def _may_be_path(value: object) -> bool:
    return isinstance(value, str) and "/" in value and "\n" not in value


def _room(window: int) -> int:
    return min(int(window * WINDOW_SHARE), MOST_TOKENS)
