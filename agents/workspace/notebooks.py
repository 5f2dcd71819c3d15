"""Carry an edit of a notebook's cell text over to its JSON. All else keeps its bytes."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agents.core.errors import ToolError
from agents.patterns import regex
from context_loom.notebooks import CELL_HEADING, Cell, cells_of, source_of

EMPTY_NOTEBOOK = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'
HOW_TO_ADD_A_CELL = "A line `# %% cell [code]` or `# %% cell [markdown]` starts a new cell."

_BETWEEN_VALUES = regex(r"[\s,:]*")
_HEADING_IN_LINE = regex(r"(?<=[^\n])# %% cell \d+ \[\w+\]$", re.MULTILINE)
_LINE = regex(r"[^\n]*\n|[^\n]+")
_TERMINAL_CODE = regex(r"\x1b\[[\d;]*m")
_OUTPUT_CHARACTERS = 400


class _Span(NamedTuple):
    start: int
    end: int


def with_cells(path: str, notebook: str, text: str) -> str:
    """The notebook's JSON, changed so that its cell text is `text`."""
    # An edit that takes a cell's last line break must not join that cell to the next.
    text = _HEADING_IN_LINE.sub(lambda found: "\n" * (found[0] not in notebook) + found[0], text)
    opening, *fields = CELL_HEADING.split(text)
    if opening.strip():
        raise ToolError(f"That leaves text of {path} outside any cell. {HOW_TO_ADD_A_CELL}")
    array = _member(notebook, notebook.index("{"), "cells")
    spans = list(_values(notebook, array.start))
    unused = {str(n): notebook[start:end] for n, (start, end) in enumerate(spans, 1)}
    whole = json.loads(notebook)
    step = _indent_at(notebook, array.start)
    style = _Style(step, ascii_only=notebook.isascii() and "\\u" in notebook)
    has_ids = whole.get("nbformat_minor") not in range(5)
    cells: list[str] = []
    for number, kind, body in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        source = body.removesuffix("\n")
        if known := unused.pop(number, None):
            cells.append(_changed_cell(known, kind, source, style))
        else:
            seed = ascii((notebook[: array.end], len(cells), source)).encode()
            identity = {"id": hashlib.sha256(seed).hexdigest()[:8]} if has_ids else {}
            cells.append(style.dump(_cell_of_kind(identity, kind, source), depth=2))
    if len(cells) == len(spans):
        for (start, end), cell in reversed(list(zip(spans, cells, strict=True))):
            if notebook[start:end] != cell:
                notebook = notebook[:start] + cell + notebook[end:]
        return notebook
    inner, outer = (f"\n{step * 2}", f"\n{step}") if step and cells else ("", "")
    listed = f"[{inner}{f',{inner}'.join(cells)}{outer}]"
    return notebook[: array.start] + listed + notebook[array.end :]


def has_outputs(notebook: str) -> bool:
    return any(cell.get("outputs") or cell.get("attachments") for cell in cells_of(notebook) or ())


def describe_outputs(notebook: str) -> Iterator[str]:
    """A line for each cell that has been run, with the start of what it gave."""
    for number, cell in enumerate(cells_of(notebook) or (), 1):
        try:
            text = " ".join(map(_output_text, cell.get("outputs", ())))
        except (AttributeError, TypeError):
            continue
        if text := _TERMINAL_CODE.sub("", text).strip():
            more = "…" * (len(text) > _OUTPUT_CHARACTERS)
            yield f"[Saved output of cell {number}: {text[:_OUTPUT_CHARACTERS]!r}{more}]"


class _Style(NamedTuple):
    """How the notebook's JSON is laid out."""

    step: str
    ascii_only: bool

    def dump(self, value: object, depth: int) -> str:
        text = json.dumps(value, indent=self.step or None, ensure_ascii=self.ascii_only)
        return text.replace("\n", "\n" + self.step * depth)


def _changed_cell(written: str, kind: str, source: str, style: _Style) -> str:
    cell = json.loads(written)
    if kind != cell["cell_type"]:
        kept = {key: cell[key] for key in ("id", "metadata") if key in cell}
        return style.dump(_cell_of_kind(kept, kind, source), depth=2)
    if source == source_of(cell):
        return written
    start, end = _member(written, 0, "source")
    if "\r\n" in "".join(cell["source"]):
        source = source.replace("\n", "\r\n")
    value = source if isinstance(cell["source"], str) else _LINE.findall(source)
    return written[:start] + style.dump(value, depth=3) + written[end:]


def _cell_of_kind(kept: Cell, kind: str, source: str) -> Cell:
    cell = {"cell_type": kind, "metadata": {}, "source": _LINE.findall(source), **kept}
    results: Cell = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return dict(sorted((cell | results).items()))


def _output_text(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue')}"
    data = output.get("data", {})
    return "".join(output.get("text") or data.get("text/plain") or ", ".join(data))


def _values(text: str, opening: int) -> Iterator[_Span]:
    """Where each item of an array stands, or each key and value of an object."""
    decoder, at = json.JSONDecoder(), opening + 1
    while (gap := _BETWEEN_VALUES.match(text, at)) and text[gap.end()] not in "]}":
        at = decoder.raw_decode(text, gap.end())[1]
        yield _Span(gap.end(), at)


def _member(text: str, opening: int, key: str) -> _Span:
    spans = list(_values(text, opening))
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return {json.loads(text[start:end]): value for (start, end), value in pairs}[key]


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip())]
