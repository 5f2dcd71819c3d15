"""The script blocks of Vue and Svelte components."""

import re

COMPONENT_LANGUAGES = ("vue", "svelte")

# An attribute may hold a `>`, as in `generic="T extends Map<K, V>"`.
_SCRIPT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<script(?=[\s>])(?:"[^"]*"|'[^']*'|[^>"'])*+>(.*?)(?:</script\s*>|\Z)""",
    re.DOTALL,
)
_MARKUP = re.compile(r"^\ufeff?(?:<[\w!]|\{[#@])", re.MULTILINE)


def script_spans(text: str) -> list[tuple[int, int]]:
    """Where the scripts begin and end. A text without markup is a piece of one."""
    spans = [found.span(1) for found in _SCRIPT.finditer(text) if found[1] is not None]
    return spans if spans or _MARKUP.search(text) else [(0, len(text))]


def scripts_only(text: str) -> str:
    """The text with spaces for all but its scripts, whose lines and bytes stay in place."""
    parts, done = [], 0
    for start, end in (*script_spans(text), (len(text), len(text))):
        markup = text[done:start].encode("utf-8", "replace")
        parts += [re.sub(rb"[^\n]", b" ", markup).decode(), text[start:end]]
        done = end
    return "".join(parts)
