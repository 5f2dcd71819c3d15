"""Mentions in the markup of a Vue or Svelte component, which sees its script's top-level names."""

import re

from agents.patterns import regex
from agents.workspace.symbols.source import Occurrence
from context_loom.parsing import language_of
from context_loom.parsing.components import COMPONENT_LANGUAGES, script_spans

_EXPRESSION_START = {
    "vue": regex(r"""(?:\{\{|\s(?:[@:]|v-(?!for|slot))[\w:.-]*=["'])\s*!?$"""),
    "svelte": regex(r"(?:[=>]\s*\{|\{(?:#if|#each|:else if|@html)\s)\s*!?$"),
}
# Anything else may declare the name, as a loop or an arrow function does, or use it as a key.
_GOES_ON = regex(r"""[(.\[]|\s*(?:["'}?*/+<>&|-]|[=!]=|as\s)""")
_TEXT_BEFORE = regex(r"(?<!=)>[^<>{}\"']*$")
_TEXT_AFTER = regex(r"[^<>{}\"'=]*[<{]")


def is_component(path: str) -> bool:
    return language_of(path) in COMPONENT_LANGUAGES


def in_markup(mention: Occurrence) -> bool:
    """Whether this stands outside a component's scripts, and is more than text for the reader."""
    if not is_component(mention.source.path) or mention.is_token:
        return False
    before, after = _around(mention)
    if any(start <= len(before) < end for start, end in script_spans(mention.source.text)):
        return mention.node.type == "identifier" and before.endswith("$")  # A Svelte store.
    return not (_TEXT_BEFORE.search(before[-500:]) and _TEXT_AFTER.match(after))


def is_plain_use(mention: Occurrence) -> bool:
    """Whether the name begins an expression in markup that sees the script's names."""
    source, (before, after) = mention.source, _around(mention)
    language = language_of(source.path) or ""
    sees_script = language == "svelte" or re.search(r"<script[^>]*\ssetup\b", source.text)
    begins = _EXPRESSION_START[language].search(before[-200:])
    return bool(sees_script and begins and _GOES_ON.match(after))


def _around(mention: Occurrence) -> tuple[str, str]:
    data = mention.source.data
    return data[: mention.start].decode(), data[mention.end :].decode()
