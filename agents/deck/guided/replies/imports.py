"""The imports that an edit needs, and their place in the file."""

import re
from collections.abc import Sequence

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import VALUES, is_python
from agents.deck.guided.replies.fences import Code
from agents.deck.guided.replies.pieces import imports_of
from context_loom.parsing import outline

_OPENING = r"""(?s)(?:#[^\n]*\n+)*(?:r?(\"\"\"|''').*?\1[^\n]*)?"""
_BRACE_OPENING = r"""(?ms)\A.*?^(?:package [^\n]*|["']use strict["'];?)|\A#![^\n]*"""
_IMPORT_WORDS = {"import", "as", "const", "let", "var", "use", "type", "static"}


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """Add the statements after the file's opening imports, or else after its opening comment."""
    if not statements:
        return text
    lines, found = text.split("\n"), outline(path, text)
    top = [i for i in found.imports if not lines[i.start - 1][:1].isspace()]
    first = min((s.start for s in found.symbols if s.kind not in VALUES), default=len(lines))
    if ends := [i.end for i in top if i.end < first]:
        return "\n".join([*lines[: max(ends)], *statements, *lines[max(ends) :]])
    opening = re.match(_OPENING if is_python(path) else _BRACE_OPENING, text)
    head = opening[0].rstrip("\n") if opening else ""
    rest = text[len(head) :].lstrip("\n")
    gap = "\n" if is_python(path) and re.match(r"@|(?:async|def|class) ", rest) else ""
    return "\n\n".join(filter(None, [head, "\n".join(statements) + gap, rest]))


def needed_imports(job: Job, code: Code, after: str) -> list[str]:
    """The reply's imports of names that the changed lines use, and the file did not have."""
    had, added = set(job.lines), []
    used = "\n".join(line for line in after.split("\n") if line not in had)
    present = "\n".join(imports_of(job.path, after))
    for statement in imports_of(job.path, code.text):
        bound = re.sub(r"""^from \S+|(?:from|require\() ?["'].*""", "", statement)
        names = set(re.findall(r"\w+", bound)) - _IMPORT_WORDS - set(re.findall(r"\w+", present))
        names -= {symbol.name for symbol in job.outline.symbols}
        is_used = any(re.search(rf"\b{name}\b", used) for name in names)
        if statement not in present and (is_used or statement.startswith("#include")):
            added.append(statement)
    return added
