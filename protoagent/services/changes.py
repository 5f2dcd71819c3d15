"""Undo, redo, and what a conversation changed. These block, so the TUI calls them in a thread."""

from pathlib import Path

from agents.workspace.commits import Commit, commit_files
from agents.workspace.journal import Journal, Reversal
from protoagent.settings.home import using
from protoagent.settings.projects import project_state
from protoagent.storage.formats import preview

_SUBJECT_LENGTH = 72


def open_journal(root: Path) -> Journal:
    """The project's journal, with any write that was cut short taken back."""
    folder = project_state(root, "undo")
    with using(folder.parent):
        folder.parent.mkdir(mode=0o700, exist_ok=True)
    journal = Journal(folder, root)
    journal.recover()
    return journal


def undo(root: Path) -> list[str]:
    """Take back the latest run. Returns the lines that tell the user what was done."""
    return _account("Undid", open_journal(root).undo())


def redo(root: Path) -> list[str]:
    return _account("Redid", open_journal(root).redo())


def conversation_diff(root: Path, session_id: str) -> str:
    """The conversation's net change, for `parse_diff`; empty if there is none."""
    return open_journal(root).changed_by(session_id).diff


def commit(root: Path, session_id: str, message: str = "") -> Commit:
    """Commit the files that the conversation changed. The default message is its last request."""
    journal = open_journal(root)
    paths = [change.path for change in journal.changed_by(session_id).changes]
    titles = journal.titles(session_id)
    return commit_files(root, paths, message.strip() or _subject(titles[-1] if titles else ""))


def _account(verb: str, reversal: Reversal) -> list[str]:
    files = [
        f"  {stat.kind} {f'{stat.moved_from} -> ' if stat.moved_from else ''}{stat.path}"
        for stat in reversal.changes.stats
    ]
    return [f"{verb}: {_subject(reversal.title)}", *(files or ["  The files were so already."])]


def _subject(title: str) -> str:
    return preview(title, _SUBJECT_LENGTH) or "Untitled change"
