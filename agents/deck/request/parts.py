"""A request as the runtime reads it: parts in the user's words, and what each one mentions."""

from typing import Literal

from pydantic import Field

from agents.core.outcome import Expectation, Obligation
from agents.core.records import Record, Text
from agents.core.state import StatePart

PartKind = Literal["change", "answer", "run", "context"]
MentionRole = Literal["target", "remove", "keep", "source"]


class Site(Record):
    """A file, or the definition in it with this qualified name."""

    path: Text
    symbol: Text = ""


class Mention(Record):
    text: Text
    kind: Literal["file", "folder", "symbol", "name", "value"]
    """A `symbol` is defined in the project. A `name` is any other identifier, or a flag."""
    places: tuple[Site, ...] = ()
    exists: bool = True
    plain: bool = False
    """An ordinary word, which may be a definition's name only by chance."""
    role: MentionRole | None = None


class Part(Record):
    text: Text
    kind: PartKind = "change"
    firm: bool = False
    """False while the kind is only presumed."""
    mentions: tuple[Mention, ...] = ()
    likely: tuple[Site, ...] = ()
    """Where it mentions no place: definitions that are named for some of its words."""
    material: Text = ""
    """Code, output or a traceback that was pasted with these words."""
    sentence: int = 0
    """The clauses of one sentence share this number."""

    @property
    def wording(self) -> str:
        """The text without the names in it: `add_comment` does not ask for a comment."""
        text = self.text
        for mention in self.mentions:
            if mention.kind in ("symbol", "name") and not mention.plain:
                text = text.replace(mention.text, " ")
        return text


class Reading(Record):
    parts: tuple[Part, ...] = ()
    fixes_tests: bool = False
    """The request is about tests that fail."""
    only_about_tests: bool = False
    """It is a few words about the tests that name no code: "Die Tests sind rot"."""
    changes_tests: bool = False
    """It asks for tests that exist to be changed or removed."""

    @property
    def expect(self) -> Expectation:
        kinds = {part.kind for part in self.parts}
        return "change" if "change" in kinds else "open" if "run" in kinds else "answer"

    @property
    def is_settled(self) -> bool:
        """The wording leaves no doubt about whether a change is wanted."""
        asking = [part for part in self.parts if part.kind != "context"]
        return any(p.firm and p.kind == "change" for p in asking) or all(p.firm for p in asking)

    @property
    def mentions(self) -> list[Mention]:
        return [mention for part in self.parts for mention in part.mentions]

    def with_kind(self, index: int, kind: PartKind, *, firm: bool = True) -> "Reading":
        parts = list(self.parts)
        parts[index] = parts[index].model_copy(update={"kind": kind, "firm": firm})
        return self.model_copy(update={"parts": tuple(parts)})

    def with_role(self, text: str, role: MentionRole) -> "Reading":
        def settled(part: Part) -> Part:
            mentions = tuple(
                m.model_copy(update={"role": role}) if m.text == text else m for m in part.mentions
            )
            return part.model_copy(update={"mentions": mentions})

        return self.model_copy(update={"parts": tuple(map(settled, self.parts))})


class PlannedStep(Record):
    """A step of a plan. It is met when the change touches its site."""

    part: int
    text: Text
    site: Site | None = None
    failure: Text = ""
    """Why the step was given up."""


class ContractState(StatePart):
    """What the contract keeps in the run's state."""

    key = "contract"

    reading: Reading = Reading()
    steps: list[PlannedStep] = Field(default_factory=list)
    answers: dict[Text, str] = Field(default_factory=dict)
    """The model's choice for each closed question so far."""
    kinds_asked: bool = False
    amendments: list[Text] = Field(default_factory=list)
    """What the user has said since the request."""
    reworks: int = 0
    sent_back: str = ""
    """The digest of the change that last went back with unmet obligations."""
    diagnosed: str = ""
    """The digest of the change that `errors` are of."""
    errors: list[Obligation] = Field(default_factory=list)
    met_when_proposed: list[int] = Field(default_factory=list)
    """The parts that the diff met before the user chose among its hunks."""
