"""One step of Coder's work: the span that the model sees, and how its reply is started."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from agents.deck.guided.project import (
    FUNCTIONS,
    VALUES,
    is_code,
    is_python,
)
from agents.deck.guided.shapes import dedented, docstring, unannotated
from agents.deck.guided.wording import Wording, identifiers
from agents.workspace.indentation import indent_of
from context_loom import Symbol
from context_loom.parsing import Outline, language_of, outline

SHORT_DOCSTRING = 3
_ONE_CASE = r"(?:when|if|unless|none|null)\b|empty|negative|missing|raise|throw|reject"
_DOC_OPENINGS = {"go": "//", "rust": "///"}

Kind = Literal["rewrite", "document", "annotate", "add", "lines", "create"]


@dataclass(frozen=True)
class Job:
    kind: Kind
    path: str
    text: str
    """The whole file as it stands."""
    wording: Wording
    span: slice
    symbol: Symbol | None = None
    """What is rewritten, or what a new definition goes into or after."""
    name: str = ""
    """The name of a new definition, if the request gives one."""
    elsewhere: frozenset[str] = frozenset()
    """The request's names that the project defines already."""
    context: tuple[str, ...] = ()
    may_document: bool = False

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def outline(self) -> Outline:
        return outline(self.path, self.text)

    @property
    def fence(self) -> str:
        language = language_of(self.path) or self.path.rpartition(".")[2].rpartition("/")[2]
        return f"```{language.lower() if language.isalnum() else 'text'}\n"

    @cached_property
    def shown(self) -> str:
        """The span, without a long docstring that the request does not concern."""
        lines = self.lines[self.span]
        doc = docstring(self.path, lines) if self.symbol and not self.may_document else None
        if doc and doc.stop - doc.start > SHORT_DOCSTRING:
            summary = next(filter(None, (line.strip(" \t\"'") for line in lines[doc])), "")
            lines[doc] = [f'{indent_of(lines[doc.start])}"""{summary}"""']
        return dedented(lines) if is_code(self.path) else "\n".join(lines)

    @property
    def is_guess(self) -> bool:
        """Whether the request only describes the symbol, so that it may be the wrong one."""
        if self.kind != "rewrite" or not self.symbol or self.symbol.kind in VALUES:
            return False
        return self.symbol.name not in identifiers(self.wording.text)

    @property
    def is_done(self) -> bool:
        """Whether a request to document or annotate many functions finds this one so."""
        wording = self.wording
        if not wording.is_sweeping or wording.hints("rewrit|improv|updat|remov"):
            return False
        if self.kind == "annotate":
            return not unannotated(self.lines[self.span])
        return self.kind == "rewrite" and wording.documents and not wording.asks_for_more

    def question(self, note: str, *, request_first: bool) -> str:
        code = [f"Defined already: {'; '.join(self.context)}"] if self.context else []
        code += [f"{self.fence}{self.shown}\n```"] if self.shown.strip() else []
        request = [self.wording.prose.strip(), note]
        request += ["Write only the new code."] if self.kind == "add" else []
        return "\n".join(filter(None, [*request, *code] if request_first else [*code, *request]))

    @property
    def opening(self) -> str:
        """How the reply starts. A model cannot rename or skip what is written for it."""
        if self.kind == "document" and is_python(self.path):
            lines = self.shown.split("\n")
            place = docstring(self.path, lines)
            assert place
            body = next(line for line in lines[place.start :] if line.strip())
            return self.fence + "\n".join([*lines[: place.start], f'{indent_of(body)}"""'])
        if self.kind == "document":
            return self.fence + _DOC_OPENINGS.get(language_of(self.path) or "", "/**")
        is_function = self.name.islower() and not self.wording.hints("prop|static|class ?m|async")
        if self.kind == "add" and is_function and is_python(self.path):
            is_value = self.wording.hints("constant|variable|attribute|field|setting")
            return self.fence if is_value else f"{self.fence}def {self.name}"
        return self.fence

    @property
    def guard_opening(self) -> str:
        """For a request about one case, the function up to a new `if`, which cannot be copied."""
        lines = self.shown.split("\n")
        doc = docstring(self.path, lines)
        start = doc.stop if doc else int(lines[0].endswith("{"))
        is_function = self.kind == "rewrite" and self.symbol and self.symbol.kind in FUNCTIONS
        if not is_function or not 0 < start < len(lines) or not self.wording.hints(_ONE_CASE):
            return ""
        return self.fence + "\n".join([*lines[:start], f"{indent_of(lines[start])}if"])
