"""Language servers, asked about the project with its staged changes."""

from agents.workspace.language_servers.diagnostics import Diagnostic, errors_in, new_errors
from agents.workspace.language_servers.navigation import Location, definition, references

__all__ = [
    "Diagnostic",
    "Location",
    "definition",
    "errors_in",
    "new_errors",
    "references",
]
