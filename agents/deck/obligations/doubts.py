"""What the code cannot settle is put to the model, as a closed question about the request."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agents.deck.request.parts import Mention, MentionRole, Part
from agents.deck.request.questions import ROLES, ClosedQuestion, role_question


@dataclass
class Doubts:
    """A rule goes on with its presumption until the question that it raised has an answer."""

    answers: Mapping[str, str] = field(default_factory=dict)
    raised: list[ClosedQuestion] = field(default_factory=list)

    def settle(self, question: ClosedQuestion) -> str:
        if question.key not in self.answers and question not in self.raised:
            self.raised.append(question)
        return self.answers.get(question.key, question.options[0])

    def confirm(self, question: str, *, presumed: bool = True) -> bool:
        options = ("yes", "no") if presumed else ("no", "yes")
        return self.settle(ClosedQuestion(question, options)) == "yes"

    def role(self, part: Part, mention: Mention, presumed: MentionRole) -> MentionRole:
        return mention.role or ROLES[self.settle(role_question(part, mention, presumed))]
