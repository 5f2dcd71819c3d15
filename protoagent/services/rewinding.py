"""Going back to before a turn: with the conversation, the files or both. These block."""

from pathlib import Path

from agents.core.messages import UserMessage
from agents.frozen import frozen
from agents.workspace.ledger import JournalEntry
from protoagent.services import changes, conversations, history
from protoagent.services.conversations import PastTurn
from protoagent.services.display import some


@frozen
class Rewind:
    root: Path
    session_id: str
    turn: PastTurn
    writes: list[JournalEntry]
    """What this turn and later ones wrote, and undo can still take back."""

    @property
    def paths(self) -> list[str]:
        own = (entry for entry in self.writes if entry.author == "run")
        return sorted({path for entry in own for path in entry.paths})

    def restore_files(self) -> list[str]:
        """All or none. Returns the lines that tell the user what was done."""
        journal = changes.open_journal(self.root)
        reversal = journal.undo_together([entry.id for entry in self.writes], self.session_id)
        return changes.reversal_lines("undo", "Put the files back as before", reversal)

    def branch_off(self, *, files_stay: bool) -> str | None:
        """The id of a copy that ends before the turn. None where nothing came before it."""
        if self.turn.number == 1:
            return None
        copy = conversations.fork(self.root, self.session_id, self.turn.number - 1)
        if files_stay and self.paths:
            news = f"{some(self.paths)} changed after this point. Read them afresh."
            history.open_conversation(self.root, copy).append(
                [UserMessage.of(news, source="runtime")]
            )
        return copy


def plan_rewind(root: Path, session_id: str, turn: PastTurn) -> Rewind:
    runs = {run.run_id for run in conversations.timeline(session_id)}
    writes = changes.open_journal(root).writes_since(turn.timestamp, session_id, runs)
    return Rewind(root, session_id, turn, writes)
