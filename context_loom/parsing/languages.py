"""The known languages. A new one is a row in each table and a query file in `queries/`."""

from typing import NamedTuple

from context_loom.parsing.components import COMPONENT_LANGUAGES


class Grammar(NamedTuple):
    """A tree-sitter wheel, the query files to run on its trees, and what widens a definition."""

    module: str
    queries: tuple[str, ...]
    loader: str = "language"
    wrappers: tuple[str, ...] = ()
    """Parent nodes that belong to the definition inside them."""
    prefixes: tuple[str, ...] = ()
    """Preceding sibling nodes that belong to the definition after them."""
    overruns: bool = False
    """Whether a definition's node takes in the blank lines and comments after it."""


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
    "csharp": Grammar("tree_sitter_c_sharp", ("csharp",)),
    "kotlin": Grammar("tree_sitter_kotlin", ("kotlin",)),
    "swift": Grammar("tree_sitter_swift", ("swift",)),
    "ruby": Grammar("tree_sitter_ruby", ("ruby",)),
    "php": Grammar("tree_sitter_php", ("php",), "language_php"),
    "php-untagged": Grammar("tree_sitter_php", ("php",), "language_php_only"),
    "bash": Grammar("tree_sitter_bash", ("bash",)),
    "lua": Grammar("tree_sitter_lua", ("lua",), wrappers=("variable_declaration",)),
    "scala": Grammar("tree_sitter_scala", ("scala",), overruns=True),
}
GRAMMARS |= dict.fromkeys(COMPONENT_LANGUAGES, GRAMMARS["typescript"])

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
    "csharp": "cs",
    "kotlin": "kt kts",
    "swift": "swift",
    "ruby": "rb rake gemspec",
    "php": "php",
    "bash": "sh bash",
    "lua": "lua",
    "scala": "scala sc",
    "vue": "vue",
    "svelte": "svelte",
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
