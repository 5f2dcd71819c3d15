"""Hold an answer to the project's files: what it cites is there, or the code bears it out."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from agents.core.errors import ToolError
from agents.deck.obligations.edits import FileVersion, holds
from agents.deck.request import Part, Site, english
from agents.patterns import regex
from agents.workspace.files import Workspace
from context_loom.parsing import language_of
from context_loom.words import split_words

MOST_CITATIONS = 40
BRIEF_WORDS = 12
"""A reply as short as "No, it does not" may be right and share no word with the code."""
_CITATION = regex(
    r"(?<![\w./:\\-])([\w./\\-]{1,200}\.[A-Za-z]\w*)(?::|#L|`?,? \(?lines? )(\d{1,9})", re.ASCII
)
_FENCED = regex(r"```.*?(?:```|\Z)", re.DOTALL)


@dataclass
class AnswerEvidence:
    answer: str
    workspace: Workspace
    seen: str = ""
    """The request and the tools' output, which may speak of files that are not the project's."""

    def judge(self, part: Part) -> tuple[str, str]:
        """The status of a question, and the evidence or what is missing."""
        real, false = self._citations
        if real:
            lacking = f"; there is no {', '.join(false[:3])}" if false else ""
            return "met", f"cites {', '.join(real[:3])}{lacking}"
        if false:
            return "unmet", f"The answer cites {', '.join(false[:3])}, which does not exist."
        named = [m for m in part.mentions if m.exists and m.kind in ("file", "symbol")]
        sites = [site for mention in named if not mention.plain for site in mention.places[:4]]
        if not sites:
            return "met", ""
        if line := next(filter(None, map(self._bearing_out, sites)), None):
            return "met", f"see {line}"
        if len(split_words(self.answer)) < BRIEF_WORDS:
            return "noted", "The answer cites no code."
        return "unmet", f"The answer cites no line of {sites[0].path}, as path:line."

    @cached_property
    def _citations(self) -> tuple[list[str], list[str]]:
        """Those that lead to a line, and those that lead nowhere."""
        real, false = [], []
        # A block of code may hold an example, such as a compiler's message.
        prose = _FENCED.sub("", self.answer)
        for match in list(_CITATION.finditer(self.answer))[:MOST_CITATIONS]:
            path, line = match[1].replace("\\", "/").removeprefix("./"), int(match[2])
            files = self._files_named(path)
            if any(0 < line <= max(len(self._source(file).lines), 1) for file in files):
                real.append(f"{path}:{line}")
            elif match[0] in prose and match[0] not in self.seen:
                # example.com:443 is no file.
                foreign = not language_of(path) or path in self.seen
                false += [f"{path}:{line}"] if files or not foreign else []
        return list(dict.fromkeys(real)), list(dict.fromkeys(false))

    def _files_named(self, path: str) -> list[str]:
        if self.workspace.exists(path):
            return [path]
        return [file for file in self._files if file.endswith(f"/{path}")][:8]

    def _bearing_out(self, site: Site) -> str | None:
        """The line there that has the most words in common with the answer."""
        source, said = self._source(site.path), set(split_words(self.answer)) - english.SMALL_WORDS
        spans = [(s.start, s.end) for s in source.symbols if s.qualified == site.symbol]
        start, end = spans[0] if spans else (1, len(source.lines))
        shared = {
            number: {w for w in said.intersection(split_words(text)) if len(w) > 2 or w.isdigit()}
            for number, text in enumerate(source.lines[start - 1 : end], start)
        }
        best = max(shared, key=lambda number: len(shared[number]), default=start)
        spoken = shared.get(best) or holds(self.answer, site.path.rpartition("/")[2])
        return f"{site.path}:{best}" if spoken else None

    def _source(self, path: str) -> FileVersion:
        with suppress(ToolError):
            return FileVersion(path, self.workspace.read(path))
        return FileVersion(path, "")

    @cached_property
    def _files(self) -> list[str]:
        return self.workspace.files()
