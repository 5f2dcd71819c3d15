"""Some clauses of a request, and what they are about."""

from dataclasses import dataclass, field

from agents.deck.pipeline.view import stems
from agents.deck.places import Place
from agents.deck.request import Mention, Part
from agents.deck.request.english import TESTS
from agents.deck.request.sentences import split_clauses
from agents.patterns import regex

TAG = regex(r"""(?<!\S)@(?:"[^"\n]+"|[\w./:-]*[/.:][\w./:-]*(?<![.:]))(?!\()""")


@dataclass
class Topic:
    number: int
    """That of the part which gives it its place."""
    clauses: list[Part]
    places: list[Place] = field(default_factory=list)
    """Definitions, or lines."""
    files: list[Place] = field(default_factory=list)
    new_files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    new_names: list[str] = field(default_factory=list)
    is_described: bool = False
    """Its places are not named as the code spells them."""
    is_remark: bool = False
    """It may ask for nothing."""
    lead_in: str = ""
    """Earlier words that this topic's may lean on."""

    def absorb(self, later: "Topic") -> None:
        if later.places and not self.places:
            self.number, self.is_described = later.number, later.is_described
        self.clauses += later.clauses
        for name in ("places", "files", "new_files", "folders", "new_names"):
            setattr(self, name, list(dict.fromkeys(getattr(self, name) + getattr(later, name))))

    def follows(self, earlier: "Topic") -> bool:
        """Whether it goes on with the other's sentence."""
        return self.clauses[0].sentence == earlier.clauses[-1].sentence

    @property
    def is_conjoined(self) -> bool:
        return split_clauses(f"x {self.words}")[0] == "x "

    @property
    def words(self) -> str:
        """Without the tags, which a model would copy into the code."""
        joined = " ".join(clause.text for clause in self.clauses)
        return TAG.sub(lambda tag: tag[0].rpartition("::")[2].strip('@"'), joined).strip()

    @property
    def instruction(self) -> str:
        material = "".join(clause.material for clause in self.clauses)
        return f"{self.lead_in} {self.words}\n{material}".strip()

    @property
    def mentions(self) -> list[Mention]:
        return [mention for clause in self.clauses for mention in clause.mentions]

    @property
    def values(self) -> list[str]:
        return [mention.text for mention in self.mentions if mention.kind == "value"]

    @property
    def other_words(self) -> frozenset[str]:
        """The stems beside all that is mentioned."""
        named = [*(mention.text for mention in self.mentions), *map(str, self.places)]
        return stems(self.words) - stems(" ".join(named))

    @property
    def may_be_an_order(self) -> bool:
        return any(clause.kind == "change" for clause in self.clauses)

    @property
    def is_an_order(self) -> bool:
        return any(clause.kind == "change" and clause.firm for clause in self.clauses)

    @property
    def speaks_of_tests(self) -> bool:
        return bool(TESTS.search(self.words))

    @property
    def removes(self) -> bool:
        return any(mention.role == "remove" for mention in self.mentions)

    @property
    def new_definition(self) -> str:
        """The first new name that is written as a call or a constant."""
        return next((n for n in self.new_names if f"{n}(" in self.words or n.isupper()), "")

    @property
    def scope(self) -> list[str]:
        return [*(file.path for file in self.files), *self.folders]

    @property
    def is_placed(self) -> bool:
        return bool(self.places or self.files or self.new_files or self.new_names)
