"""The known languages. A new one is a row in each table and a query file in `queries/`."""

from typing import NamedTuple


class Grammar(NamedTuple):
    """A tree-sitter wheel, the query files to run on its trees, and what widens a definition."""

    module: str
    queries: tuple[str, ...]
    loader: str = "language"
    wrappers: tuple[str, ...] = ()
    """Parent nodes that belong to the definition inside them."""
    prefixes: tuple[str, ...] = ()
    """Preceding sibling nodes that belong to the definition after them."""


_SCRIPT_WRAPPERS = ("export_statement", "ambient_declaration")
_TYPESCRIPT = ("ecmascript", "typescript")

GRAMMARS = {
    "python": Grammar("tree_sitter_python", ("python",), wrappers=("decorated_definition",)),
    "javascript": Grammar(
        "tree_sitter_javascript", ("ecmascript", "javascript"), wrappers=_SCRIPT_WRAPPERS
    ),
    "typescript": Grammar(
        "tree_sitter_typescript",
        _TYPESCRIPT,
        "language_typescript",
        _SCRIPT_WRAPPERS,
        ("decorator",),
    ),
    "tsx": Grammar(
        "tree_sitter_typescript", _TYPESCRIPT, "language_tsx", _SCRIPT_WRAPPERS, ("decorator",)
    ),
    "go": Grammar("tree_sitter_go", ("go",)),
    "rust": Grammar("tree_sitter_rust", ("rust",), prefixes=("attribute_item",)),
    "java": Grammar("tree_sitter_java", ("java",)),
    "c": Grammar("tree_sitter_c", ("c",)),
    "cpp": Grammar("tree_sitter_cpp", ("c", "cpp"), wrappers=("template_declaration",)),
}

_SUFFIXES = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "c": "c",
    # A .h file may hold either language, and the C++ grammar reads nearly all C.
    "cpp": "h cc cpp cxx hh hpp hxx",
    "markdown": "md markdown mdx",
    "rst": "rst",
    "toml": "toml",
    "ini": "ini cfg",
}
_LANGUAGES = {suffix: name for name, row in _SUFFIXES.items() for suffix in row.split()}


def language_of(path: str) -> str | None:
    """The language that the file's suffix stands for, such as "python" or "markdown"."""
    _, dot, suffix = path.rpartition(".")
    return _LANGUAGES.get(suffix.lower()) if dot else None
