"""Rewrite, rename and delete definitions through the syntax tree."""

from agents.workspace.symbols.delete import delete_symbol
from agents.workspace.symbols.rename import rename_symbol
from agents.workspace.symbols.rewrite import rewrite_symbol

__all__ = ["delete_symbol", "rename_symbol", "rewrite_symbol"]
