"""One step as the model meets it: the lines that it sees, and how its reply is started."""

import re
from dataclasses import dataclass
from functools import cached_property

from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.view import identifiers, is_code, is_python, outline_of, stems
from agents.deck.pipeline.write.calls import calls_in
from agents.deck.pipeline.write.shapes import dedented, docstrings
from agents.workspace.indentation import indent_of
from context_loom import Symbol
from context_loom.parsing import language_of

SHORT_DOCSTRING = 4
_DOC_OPENINGS = {"go": "//", "rust": "///", "ruby": "#", "bash": "#", "lua": "--"}


@dataclass(frozen=True)
class Job:
    step: Step
    path: str
    text: str
    """The whole file as it stands."""
    span: slice
    """The lines that are shown."""
    symbol: Symbol | None = None
    """What is rewritten, or what a new definition goes into or after."""
    background: str = ""
    """Other definitions that the model needs to know."""
    is_brief: bool = True
    """Whether a long docstring is cut to its summary."""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return outline_of(self.path, self.text).symbols

    @cached_property
    def asked_names(self) -> frozenset[str]:
        return identifiers(f"{self.step.instruction} {self.step.name}")

    def relates_to(self, text: str) -> bool:
        return not stems(f"{self.step.instruction} {self.step.note}").isdisjoint(stems(text))

    @property
    def is_whole_file(self) -> bool:
        return not "".join(self.lines[: self.span.start] + self.lines[self.span.stop :]).strip()

    @property
    def fence(self) -> str:
        language = language_of(self.path) or self.path.rpartition(".")[2].rpartition("/")[2]
        return f"```{language.lower() if language.isalnum() else 'text'}\n"

    @cached_property
    def shown(self) -> str:
        lines = self.lines[self.span]
        if not is_code(self.path):
            return "\n".join(lines)
        if self.step.parameters is not None:
            return calls_in("\n".join(lines), self.step.subject)[0].masked(self.step.parameters)[0]
        for doc in reversed(docstrings(self.path, lines).values()) if self.is_brief else ():
            if doc.stop - doc.start > SHORT_DOCSTRING:
                summary = next(filter(None, (line.strip(" \t\"'") for line in lines[doc])), "")
                lines[doc] = [f'{indent_of(lines[doc.start])}"""{summary.strip(chr(92))}"""']
        return dedented(lines)

    def question(self, advice: str = "", *, request_first: bool = False) -> str:
        """What differs between tries comes last, so that the server's cache serves the rest."""
        code = [self.background, f"{self.fence}{self.shown}\n```" if self.shown.strip() else ""]
        words = [self.step.instruction, self.step.note]
        parts = [*words, *code] if request_first else [*code, *words]
        return "\n\n".join(filter(None, [*parts, advice]))

    @property
    def opening(self) -> str:
        """How the reply starts. A model cannot rename or skip what is written for it.

        It ends before a bracket, which many tokenizers join to the word after it.
        """
        step, lines = self.step, self.shown.split("\n")
        if step.kind == "document" and (
            doc := next(iter(docstrings(self.path, lines).values()), None)
        ):
            body = next(line for line in lines[doc.start :] if line.strip())
            return self.fence + "\n".join([*lines[: doc.start], f'{indent_of(body)}"""'])
        if step.kind == "document" and not is_python(self.path):
            return self.fence + _DOC_OPENINGS.get(language_of(self.path) or "", "/**")
        if step.parameters is not None:
            return f"{self.fence}{step.subject}"
        if step.kind in ("add", "test") and is_python(self.path) and step.name:
            if step.name.isupper():
                return f"{self.fence}{step.name} ="
            if step.kind == "test":
                return f"{self.fence}def {step.name}():\n    assert"
            if f"{step.name}(" in step.instruction:
                return self.fence + (f"def {step.name}" if step.name.islower() else "")
        # Left to itself, a model starts by copying the definitions that it was given to read.
        is_pinned = self.background and step.kind == "rewrite"
        header = re.match(r"def \w+", self.shown) if is_pinned else None
        return self.fence + (header[0] if header else "")
