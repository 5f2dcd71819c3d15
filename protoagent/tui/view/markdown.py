"""Markdown, drawn in pieces, so that a growing answer redraws only its last one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from protoagent.tui.view.canvas import Canvas, Line, literal

PIECE_LINES = 30

_FENCE = re.compile(r"(`{3,}|~{3,})\s*([^`\s]*)[^`]*")
_ITEM = re.compile(r"([-*+]|\d+[.)]) ")
_IN_A_WORD = re.compile(r"[\w/.)\]]", re.ASCII)
# HTML, escapes and entities are off: they would drop `List<T>` and the backslash of `\.`,
# and an entity could spell a control character.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(["entity", "escape"])


@dataclass
class _Piece:
    language: str | None
    """None for prose."""
    spaced: bool = True
    lines: list[str] = field(default_factory=list)


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Prose(markdown.Markdown):
    elements: ClassVar = {**markdown.Markdown.elements, "heading_open": _Heading}

    def __init__(self, text: str, canvas: Canvas) -> None:
        super().__init__("", code_theme=f"ansi_{canvas.palette.name}", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in self.parsed:
            _keep_as_written(token.children or [])


def _keep_as_written(inline: list[Token]) -> None:
    """Line breaks stay, and so do the marks of unquoted code: `__init__`, `a*b*c`, `src/*.py`."""
    before, is_code = "", []
    for token in inline:
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.tag in ("em", "strong"):
            if opens := token.nesting > 0:
                is_code.append("_" in token.markup or bool(_IN_A_WORD.match(before[-1:])))
            if is_code[-1] if opens else is_code.pop():
                token.type, token.tag, token.content = "text", "", token.markup
        before = token.content


def draw_markdown(text: str, canvas: Canvas) -> Iterator[Line]:
    pieces = [piece for piece in _pieces(text) if piece.lines]
    for piece in pieces:
        if piece.spaced and piece is not pieces[0]:
            yield []
        yield from _draw("\n".join(piece.lines), piece.language, canvas)


def _pieces(text: str) -> list[_Piece]:
    pieces, fence, after_blank = [_Piece(None)], "", False
    for line in text.replace("\r\n", "\n").strip("\n").split("\n"):
        piece = pieces[-1]
        full = len(piece.lines) >= PIECE_LINES
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
            pieces.append(_Piece(None))
        elif fence:
            # A cut before a top-level line seldom falls inside a string or a comment.
            if (full and line[:1].strip()) or len(piece.lines) >= 2 * PIECE_LINES:
                pieces.append(_Piece(piece.language, spaced=False))
            pieces[-1].lines.append(line)
        elif opening := _FENCE.fullmatch(line):
            fence = opening[1]
            pieces.append(_Piece(opening[2] or "text"))
        elif after_blank and line[:1].strip():
            pieces.append(_Piece(None, lines=[line]))
        elif full and _ITEM.match(line):
            pieces.append(_Piece(None, spaced=False, lines=[line]))
        elif piece.lines or line.strip():
            piece.lines.append(line)
        after_blank = not line.strip()
    return pieces


@lru_cache(maxsize=512)
def _draw(text: str, language: str | None, canvas: Canvas) -> list[Line]:
    if language is None:
        rows = canvas.wrapped(_Prose(literal(text).plain, canvas))
        filled = [number for number, row in enumerate(rows) if any(s.text.strip() for s in row)]
        # Text that Markdown would hide, such as a link's definition, is shown as written.
        return rows[filled[0] : filled[-1] + 1] if filled else canvas.wrapped(literal(text.strip()))
    inner, rows = canvas.narrowed(1), []
    for line in canvas.coloured(text.split("\n"), language):
        line.style = "raised"
        rows += inner.folded(line)
    margin = Text(" ", "raised")
    return canvas.beside(margin, rows, margin)
