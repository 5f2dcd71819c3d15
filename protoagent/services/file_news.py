"""What has become of the files that a conversation wrote, whichever process goes on with it."""

import hashlib
from pathlib import Path

from agents.core.messages import UserMessage
from agents.workspace.disk import read_bytes
from agents.workspace.journal import Journal

MOST_FILES = 20


def recent_files(journal: Journal, session_id: str) -> tuple[str, ...]:
    """Those of the conversation's latest run that changed any."""
    entries = [entry for entry in journal.entries(session_id) if entry.changes]
    last = (entry for entry in entries if entry.run_id == entries[-1].run_id)
    return tuple(sorted({change.path for entry in last for change in entry.changes}))


def outside_changes(journal: Journal, root: Path, session_id: str) -> list[UserMessage]:
    """Each has an id made from the file's bytes, so a conversation stores it once."""
    if not journal.entries(session_id):
        return []
    written = {c.path: c.after for write in journal.writes_of(session_id) for c in write.changes}
    messages = []
    for path, after in written.items():
        if (now := read_bytes(root, path)) != after:
            id = hashlib.sha256(repr((path, after, now)).encode()).hexdigest()[:16]
            what = "deleted" if now is None else "changed"
            text = f"{path} has been {what} from outside since this conversation wrote it."
            messages.append(UserMessage.of(text, id=id, source="runtime"))
    return messages[:MOST_FILES]
