"""What an agent has been shown already, so that evidence is sent once and is never out of date."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import field, replace

from agents.core.asking import estimate_message
from agents.core.errors import ToolError
from agents.core.messages import Message, UserMessage
from agents.core.model import ModelInfo
from agents.frozen import frozen
from agents.tools.seen import shown_lines
from agents.workspace.files import Workspace
from context_loom import Pack, RankedFile
from context_loom.tokens import estimate_tokens

LATER_REQUESTS = 8
"""How many more requests a conversation is expected to carry its evidence through."""
CACHED_SHARE = 0.1
"""What a cached token costs beside a new one, where no price says."""
CLEAR_SAVING = 0.75
"""Dropped evidence may be wanted again, so a near tie keeps it."""
WINDOW_SHARE = 0.5
"""Past this, compaction may soon shed the old evidence, so new evidence must not rest on it."""
MOST_NAMED = 20


@frozen
class EarlierEvidence:
    workspace: Workspace
    messages: Sequence[Message]
    _shown: dict[str, dict[int, str]] = field(default_factory=dict, init=False)

    @property
    def quoted(self) -> dict[str, str]:
        """Each file that came with an earlier request, and its digest at the latest such time."""
        tasks = (message for message in self.messages if isinstance(message, UserMessage))
        return {path: digest for task in tasks for path, digest in task.quoted.items()}

    def changed(self) -> list[str]:
        quoted = self.quoted
        now = digests(self.workspace, quoted)
        return [path for path in quoted if now[path] != quoted[path]]

    def has(self, path: str, first: int, last: int | None) -> bool:
        """Whether these lines have been shown as they are now, under these numbers."""
        try:
            lines = self.workspace.read(path).removesuffix("\n").split("\n")[first - 1 : last]
        except ToolError:
            return False
        if path not in self._shown:
            self._shown[path] = shown_lines(self.workspace, self.messages, path)
        shown = self._shown[path]
        return bool(lines) and all(shown.get(n) == line for n, line in enumerate(lines, first))

    def without_repeats(self, pack: Pack) -> Pack:
        """The pack with a reference in place of each excerpt that has been shown."""
        sections = pack.text.split("\n\n")
        files = [self._without_shown(file, sections) for file in pack.files]
        said = {line for evidence in self._evidence() for line in evidence.split("\n")}
        # A section without a heading holds notes or the project's map.
        fresh = (s for s in sections if s.startswith("## ") or not said.issuperset(s.split("\n")))
        text = "\n\n".join(fresh)
        return replace(pack, files=tuple(files), text=text, tokens=estimate_tokens(text))

    def pays_to_replace(self, whole: Pack, fresh: Pack, model: ModelInfo) -> bool:
        """Whether to drop the old evidence and send `whole`, rather than add `fresh` to it.

        Dropping it ends the cached prefix there, so all that follows is paid for again, once.
        """
        sizes = list(map(estimate_message, self.messages))
        if sum(sizes) + fresh.tokens > model.window * WINDOW_SHARE:
            return True
        old = sum(map(estimate_tokens, self._evidence()))
        first = next((n for n, m in enumerate(self.messages) if _evidence_of(m)), len(sizes))
        price = model.price
        cached = price.cache_read / price.input if price and price.input else CACHED_SHARE
        carrying = cached * LATER_REQUESTS
        keeping = old * (cached + carrying) + fresh.tokens * (1 + carrying)
        replacing = (sum(sizes[first:]) - old) * (1 - cached) + whole.tokens * (1 + carrying)
        return replacing < keeping * CLEAR_SAVING

    def _evidence(self) -> list[str]:
        return list(filter(None, map(_evidence_of, self.messages)))

    def _without_shown(self, file: RankedFile, sections: list[str]) -> RankedFile:
        heading = f"## {file.path}\n"
        shown = [part for part in file.snippets if self.has(file.path, part.start, part.end)]
        if not shown:
            return file
        for index in (n for n, section in enumerate(sections) if section.startswith(heading)):
            for part in shown:
                rows = "|".join(map(str, range(part.start, part.end + 1)))
                sections[index] = re.sub(rf"\n\[.*\](\n({rows})\|.*)+", "", sections[index])
            spans = ", ".join(f"{part.start}-{part.end}" for part in shown)
            sections[index] = f"{sections[index].rstrip()}\n[as shown above: lines {spans}]"
        return replace(file, snippets=tuple(part for part in file.snippets if part not in shown))


def digests(workspace: Workspace, paths: Iterable[str]) -> dict[str, str]:
    """A file that cannot be read has an empty one."""

    def digest(path: str) -> str:
        try:
            return hashlib.sha256(workspace.read(path).encode(errors="replace")).hexdigest()[:16]
        except ToolError:
            return ""

    return {path: digest(path) for path in paths}


def out_of_date_note(paths: Sequence[str]) -> str:
    named = ", ".join(paths[:MOST_NAMED]) + " and others" * (len(paths) > MOST_NAMED)
    return f"Changed since they were quoted above: {named}." if paths else ""


def _evidence_of(message: Message) -> str:
    return message.evidence if isinstance(message, UserMessage) else ""
