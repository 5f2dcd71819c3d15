"""One step as the model meets it: the lines that it sees, and how its reply is started."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import field
from functools import cached_property

from agents.deck.obligations.edits import is_prose
from agents.deck.pipeline.outlines import outline_of
from agents.deck.pipeline.steps import Step
from agents.deck.pipeline.syntax import dedented, docstrings
from agents.deck.pipeline.view import identifiers, is_code, is_python, stems
from agents.deck.places import Place
from agents.frozen import frozen
from agents.patterns import regex
from agents.workspace.indentation import indent_of
from context_loom import Symbol
from context_loom.parsing import language_of

Splice = tuple[slice, list[str]]

SHORT_DOCSTRING = 4
_DOC_OPENINGS = {"go": "//", "rust": "///", "ruby": "#", "bash": "#", "lua": "--"}
_NO_VALUE = regex(r"ZeroDivision|IndexError|KeyError|NoneType|\bempty\b|of (?:undefined|null)")
_DOC_SECTIONS = regex(r"(?i)\b(?:args|param|returns|raises|example|google|numpy|sphinx|detail)")


@frozen
class Job:
    step: Step
    text: str
    """The whole file as it stands."""
    span: slice
    """The lines that are shown."""
    symbol: Symbol | None = None
    """What is rewritten, or what a new definition goes into or after."""
    background: Mapping[Place, str] = field(default_factory=dict)
    """Other code that the model needs to know."""
    is_brief: bool = True
    """Whether a long docstring is cut to its summary."""

    @property
    def path(self) -> str:
        return self.step.place.path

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

    def shows(self, symbol: Symbol) -> bool:
        return symbol.start - 1 in range(self.span.start, self.span.stop)

    @cached_property
    def unseen(self) -> set[str]:
        """The file's other lines."""
        others = self.lines[: self.span.start] + self.lines[self.span.stop :]
        return {line.strip() for line in others} - {""}

    @cached_property
    def new_option(self) -> str:
        """The option that a document is to mention, unless it speaks of one that is there."""
        flags = re.findall(r"(?<![\w-])--\w[\w-]+", self.step.instruction)
        is_new = self.text and is_prose(self.path) and not any(f in self.text for f in flags)
        return flags[0] if is_new and len(set(flags)) == 1 else ""

    @cached_property
    def wants_only_a_summary(self) -> bool:
        """What follows a docstring's first sentence is slow to write, and often made up."""
        docs = docstrings(self.path, self.lines) if self.step.kind == "document" else {}
        has_long = any(doc.stop - doc.start > SHORT_DOCSTRING for doc in docs.values())
        own = docs.get(self.step.place.name)
        is_new = own is not None and not self.lines[own]
        return is_new and not has_long and not _DOC_SECTIONS.search(self.step.instruction)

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
            return f"{self.step.subject}({', '.join(self.step.parameters)})"
        for doc in reversed(docstrings(self.path, lines).values()) if self.is_brief else ():
            if doc.stop - doc.start > SHORT_DOCSTRING:
                summary = next(filter(None, (line.strip(" \t\"'") for line in lines[doc])), "")
                lines[doc] = [f'{indent_of(lines[doc.start])}"""{summary.strip(chr(92))}"""']
        return dedented(lines)

    def question(self, advice: str, *, is_turned: bool) -> str:
        """What differs from the prompt before comes last, so that the server's cache has the rest.

        That is the advice, and before it the code where the same words go with several places.
        `is_turned` swaps words and code, which often ends a model's habit of copying.
        """
        step, known = self.step, "\n\n".join(self.background.values())
        known = known and f"For reference:\n{self.fence}{known}\n```"
        code = self.shown.strip() and f"{self.fence}{self.shown}\n```"
        unit = "line" if step.parameters is None else "call"
        is_call = step.kind == "rewrite" and step.subject
        words = [step.instruction, f"{step.note} Rewrite this {unit}." if is_call else step.note]
        if step.kind in ("document", "repair") or step.parameters is not None:
            parts = [known, code, *words] if is_turned else [known, *words, code]
        else:
            parts = [*words, known, code] if is_turned else [known, code, *words]
        return "\n\n".join(filter(None, [*parts, advice]))

    def opening(self, attempt: int, copied: int) -> str:
        """How the reply's code starts. A model cannot rename or skip what is written for it.

        It ends before a bracket, which many tokenizers join to the word after it.
        """
        step, lines = self.step, self.shown.split("\n")
        doc = next(iter(docstrings(self.path, lines).values()), None)
        if step.kind == "document" and doc:
            return _begun(lines, doc.start, '"""')
        if step.kind == "document" and not is_python(self.path):
            return _DOC_OPENINGS.get(language_of(self.path) or "", "/**")
        if step.parameters is not None:
            return step.subject
        if self.new_option and attempt:
            return f"`{self.new_option}"
        if step.kind in ("add", "test") and is_python(self.path) and step.name:
            if step.kind == "test":
                return f"def {step.name}():\n    assert"
            is_function = f"{step.name}(" in step.instruction and step.name.islower()
            return f"{step.name} =" if step.name.isupper() else f"def {step.name}" * is_function
        body = doc.stop if doc else int(lines[0].endswith("{"))
        if is_code(self.path) and 0 < body < len(lines):
            # Many crashes want a guard, above all those on an empty or missing value.
            is_crash = step.kind == "repair" and re.search(r"(?<!Assertion)Error\b", step.note)
            if is_crash and attempt % 2 != bool(_NO_VALUE.search(step.note)):
                return _begun(lines, body, "if")
            # After this comment, the old code does not simply follow.
            if step.kind == "rewrite" and copied >= 2:
                mark = "#" if is_python(self.path) else "//"
                return f"{mark} Changed: {' '.join(step.instruction.split())[:300]}\n"
        # Left to itself, a model starts by copying the definition or the test that it was shown.
        header = re.match(r"def \w+", self.shown)
        has_other_code = step.kind == "repair" or (self.background and step.kind == "rewrite")
        return header[0] if header and has_other_code else ""


def _begun(lines: list[str], row: int, start: str) -> str:
    margin = indent_of(next((line for line in lines[row:] if line.strip()), ""))
    return "\n".join([*lines[:row], margin + start])


def spliced(lines: Iterable[str], *splices: Splice) -> str:
    result = list(lines)
    for where, new in sorted(splices, key=lambda splice: (splice[0].start, splice[0].stop))[::-1]:
        result[where] = new
    return "\n".join(result)
