"""Context Loom finds the lines of a project that a request is about, with no model."""

from context_loom.errors import LoomError
from context_loom.loom import Loom
from context_loom.parsing import Symbol
from context_loom.results import Definition, Pack, RankedFile, Snippet, Tag
from context_loom.secrets import SecretsRule

__all__ = [
    "Definition",
    "Loom",
    "LoomError",
    "Pack",
    "RankedFile",
    "SecretsRule",
    "Snippet",
    "Symbol",
    "Tag",
]
