"""The structure of one file: its definitions, imports, references and syntax errors."""

from functools import lru_cache

from context_loom.parsing.code import code_outline, syntax_errors, syntax_tree, syntax_trees
from context_loom.parsing.languages import GRAMMARS, language_of
from context_loom.parsing.structure import Import, Outline, Symbol, is_named

__all__ = [
    "GRAMMARS",
    "Import",
    "Outline",
    "Symbol",
    "is_named",
    "language_of",
    "outline",
    "syntax_errors",
    "syntax_tree",
    "syntax_trees",
]

# An edit asks several times about both versions of a file. Sharing the answers for a long one
# saves seconds, and tens of megabytes for each copy.
_LONG_TEXT = 300_000
_shared_outline = lru_cache(maxsize=2)(code_outline)


def outline(path: str, text: str) -> Outline:
    """What the text defines and imports, in source order; empty for an unknown language."""
    language = language_of(path)
    if language in GRAMMARS:
        return (_shared_outline if len(text) > _LONG_TEXT else code_outline)(language, text)
    from context_loom.parsing.sections import SECTION_FINDERS, section_outline

    return section_outline(language, text) if language in SECTION_FINDERS else Outline()
