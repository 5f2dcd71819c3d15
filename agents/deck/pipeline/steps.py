"""A step of a plan, and the ways in which planning and writing fail."""

from collections.abc import Sequence
from typing import Any, Literal

from agents.core.records import Record, Text
from agents.deck.places import Place

StepKind = Literal[
    "rewrite", "add", "document", "test", "create", "delete", "rename", "move", "repair"
]


class Step(Record):
    kind: StepKind
    place: Place
    instruction: Text
    """The user's own words."""
    name: Text = ""
    """What is added, what the place is renamed to, or the file that it moves to."""
    part: int = 0
    """The part of the request that it serves."""
    alternatives: tuple[Place, ...] = ()
    """The suspects of a failure; or the place itself, if the request only describes it."""
    optional: bool = False
    """It may turn out that there is nothing to do."""
    note: Text = ""
    """What the runtime adds to the instruction, such as an error to mend."""
    uses: Text = ""
    """A definition that an earlier step has added for this one."""
    replaces: Text = ""
    """The function whose call is to give way to another statement."""
    parameters: tuple[str, ...] | None = None
    """Where only a call's arguments change: the parameters that it was written for."""
    new_parameters: tuple[str, ...] = ()
    subject: Text = ""
    """What is called in the lines that change, is tested, or is renamed inside the place."""

    def but(self, **fields: Any) -> "Step":
        return self.model_copy(update=fields)

    def then(self, kind: StepKind, place: Place, **fields: Any) -> "Step":
        """Another step for the same words."""
        return Step(kind=kind, place=place, instruction=self.instruction, part=self.part, **fields)


class Unclear(Exception):
    """The request does not show where or what to change. The message tells the user why."""


class Ambiguous(Unclear):
    """Only the user can tell which place is meant."""

    def __init__(self, words: str, candidates: Sequence[Place]) -> None:
        tags = ", ".join(f"@{place}" for place in candidates)
        super().__init__(f"It is not certain what “{words}” is about. Tag the place: {tags}.")
        self.words, self.candidates = words, list(candidates)


class Rejected(Exception):
    """The reply cannot be used. The message is for the user, and `advice` for the model."""

    def __init__(self, fault: str, advice: str | None = None) -> None:
        super().__init__(fault)
        self.advice = fault if advice is None else advice


class Unchanged(Rejected):
    def __init__(self) -> None:
        super().__init__("It changed nothing.", "")
