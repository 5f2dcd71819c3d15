"""The path boundary, edits, change sets, the undo journal, commits and commands."""
