"""Small projects on disk, for the tests of edits and undo."""

from agents.workspace.files import Workspace
from context_loom import SecretsRule


def lay_out(root, files, secrets=()):
    """Write the files, given as text or bytes, and return a workspace over them."""
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Workspace(root, SecretsRule(tuple(secrets)), {})


def staged_text(workspace):
    """The new text of each changed file; None for one that has gone."""
    return {
        path: None if change.after is None else change.after.decode()
        for path, change in workspace.staged.items()
    }


def on_disk(root):
    """Every file's bytes, and None for each folder."""
    entries = (entry for entry in root.rglob("*") if ".git" not in entry.relative_to(root).parts)
    return {
        entry.relative_to(root).as_posix(): entry.read_bytes() if entry.is_file() else None
        for entry in entries
    }
