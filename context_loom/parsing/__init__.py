"""The structure of one file: its definitions, imports, references and syntax errors."""

from context_loom.parsing.code import code_outline, syntax_errors, syntax_tree
from context_loom.parsing.languages import GRAMMARS, language_of
from context_loom.parsing.sections import SECTION_FINDERS, section_outline
from context_loom.parsing.structure import Import, Outline, Symbol, is_named

__all__ = [
    "Import",
    "Outline",
    "Symbol",
    "is_named",
    "language_of",
    "outline",
    "syntax_errors",
    "syntax_tree",
]


def outline(path: str, text: str) -> Outline:
    """What the text defines and imports, in source order; empty for an unknown language."""
    language = language_of(path)
    if language in GRAMMARS:
        return code_outline(language, text)
    if language in SECTION_FINDERS:
        return section_outline(language, text)
    return Outline()
