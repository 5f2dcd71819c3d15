"""Replace secrets with placeholders in text that leaves, and put them back for edits."""

from agents.masking.masker import Masker

__all__ = ["Masker"]
