"""Undo, redo, and what a conversation changed. These block, so the TUI calls them in a thread."""

from pathlib import Path

from agents.core.messages import UserMessage
from agents.workspace.commits import CommitPlan, make_commit, plan_commit
from agents.workspace.journal import UNDO_ALL, Journal, Reversal, UndoError
from agents.workspace.ledger import JournalEntry
from protoagent.services.display import some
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


def undo(root: Path, session_id: str | None = None, *, everything: bool = False) -> list[str]:
    """Take back the conversation's latest run that changed files, or else the project's.

    Returns the lines that tell the user what was done.
    """
    reversal = open_journal(root).undo(session_id, everything=everything)
    return reversal_lines("undo", "Undid", reversal)


def wants_everything(argument: str) -> bool:
    """Read what follows /undo."""
    if argument.lower() not in ("", "all", "--all"):
        raise UndoError("Use /undo, or /undo all to include files that may be your own work.")
    return bool(argument)


def redo(root: Path, session_id: str | None = None) -> list[str]:
    return reversal_lines("redo", "Redid", open_journal(root).redo(session_id))


def undo_messages(journal: Journal, session_id: str) -> list[UserMessage]:
    """What the model must know of undos and redos, whichever process made them.

    Each has its entry's id, so a conversation stores it once.
    """
    entries = (e for e in journal.entries(session_id) if e.kind != "write" and e.changes)
    return [UserMessage.of(_for_model(e), id=e.id, source="runtime") for e in entries]


def conversation_diff(root: Path, session_id: str) -> str:
    """The conversation's net change, for `parse_diff`; empty if there is none."""
    return open_journal(root).changed_by(session_id).diff


def propose_commit(root: Path, session_id: str, message: str = "") -> tuple[CommitPlan, str]:
    """What a commit would hold, and its message: by default the last request that wrote."""
    journal = open_journal(root)
    plan = plan_commit(root, journal.writes_of(session_id))
    titles = [e.title for e in journal.entries(session_id) if e.changes and e.kind != "undo"]
    return plan, message.strip() or _subject(titles[-1])


def commit(root: Path, session_id: str, plan: CommitPlan, message: str) -> list[str]:
    """Make the commit that the user has seen. Returns the lines that tell what was done."""
    made = make_commit(root, open_journal(root).writes_of(session_id), plan, message)
    return [
        f"Committed {made.id}: {made.subject}",
        *(f"  {path}" for path in made.paths),
        *(f"  A hook changed what was committed of {path}." for path in made.changed_by_hooks),
        *made.output.splitlines(),
    ]


def reversal_lines(verb: str, past: str, reversal: Reversal) -> list[str]:
    run = f"{_subject(reversal.title)} (run {reversal.run_id})"
    lines = [
        f"  {stat.kind} {f'{stat.moved_from} -> ' if stat.moved_from else ''}{stat.path}"
        for stat in reversal.changes.stats
    ]
    if reversal.rolled_back:
        paths = ", ".join(reversal.rolled_back)
        lines.append(f"  Its write of {paths} was cut short, and has been rolled back.")
    uncovered = [
        f"  A command changed {path}, which {verb} does not cover." for path in reversal.by_commands
    ]
    if reversal.spared:
        left = f"  Left, as they may be your own saves while a command ran: {some(reversal.spared)}"
        uncovered += [left, f"  {UNDO_ALL}"]
    if uncovered and not lines:
        onward = f"No file was touched. Another {verb} goes on to the next run."
        raise UndoError("\n".join([f"Cannot {verb}: {run}", *uncovered, onward]))
    lines = lines or ["  The files were so already."]
    return [f"{past}: {run}", *lines, *uncovered]


def _for_model(entry: JournalEntry) -> str:
    request, files = _subject(entry.title), some([change.path for change in entry.changes])
    if entry.kind == "undo":
        return f'The user undid the edits made for "{request}". They are no longer in {files}.'
    return f'The user redid the edits made for "{request}". They are in {files} again.'


def _subject(title: str) -> str:
    return preview(title, _SUBJECT_LENGTH) or "Untitled change"
