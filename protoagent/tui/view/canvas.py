"""Turning text into the rows of a terminal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from rich.cells import chop_cells
from rich.console import RenderableType
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from protoagent.services.display import visible
from protoagent.tui.view.palette import Palette

Line = list[Segment]
"""One row of the terminal."""

LONGEST_COLOURED_LINE = 2_000
"""Characters. Lexers can take quadratic time on minified code."""


def literal(text: str, style: str = "") -> Text:
    """Text from a user, a file or a model: never markup, and never a control sequence."""
    return Text(visible(text.replace("\r\n", "\n")).expandtabs(4), style)


def one_line(text: str, style: str = "") -> Text:
    line = literal(" ".join(text[:500].split()), style)
    line.no_wrap, line.overflow = True, "ellipsis"
    return line


def grid(rows: Iterable[Iterable[str | Text]], *styles: str) -> Table:
    """Rows in aligned columns, one for each style."""
    table = Table.grid(padding=(0, 2))
    for style in styles:
        table.add_column(style=style, overflow="fold")
    for row in rows:
        table.add_row(*(literal(cell) if isinstance(cell, str) else cell for cell in row))
    return table


@dataclass(frozen=True)
class Canvas:
    width: int
    palette: Palette

    def narrowed(self, cells: int) -> "Canvas":
        return replace(self, width=max(self.width - cells, 4))

    def wrapped(self, content: RenderableType, style: str = "") -> list[Line]:
        console = self.palette.console
        options = console.options.update_width(self.width)
        return console.render_lines(content, options, style=console.get_style(style or "none"))

    def row(self, text: Text) -> Line:
        """One row, cut short if need be."""
        text = text.copy()
        text.truncate(self.width, overflow="ellipsis", pad=True)
        return self.segments(text)

    def folded(self, line: Text) -> Iterator[Line]:
        """A line of code, broken at the edge so that every space and character shows."""
        if line.cell_len <= self.width:
            yield self.row(line)
            return
        pieces = chop_cells(line.plain, self.width)
        yield from map(self.row, line.divide([*accumulate(map(len, pieces[:-1]))]))

    def segments(self, text: Text) -> Line:
        console = self.palette.console
        # Rich drops the base style of a text without spans, unless it is itself a span.
        return list(Text.assemble(text).render(console))

    def beside(self, first: Text, rows: Iterable[Line], rest: Text | None = None) -> list[Line]:
        """The rows behind a margin: `first` on the first of them, then `rest` or blanks."""
        opening = self.segments(first)
        following = self.segments(rest or Text(" " * first.cell_len))
        return [(following if n else opening) + row for n, row in enumerate(rows)]

    def coloured(self, lines: list[str], language: str) -> list[Text]:
        """Lines of code with their syntax colours."""
        plain = [literal(line).plain for line in lines]
        if not plain or max(map(len, plain)) > LONGEST_COLOURED_LINE:
            return [Text(line) for line in plain]
        code = Text("\n".join(plain))
        for span in Syntax("", language, theme=self.palette.syntax).highlight(code.plain).spans:
            # A lexer adds a last line break, and `stylize` cuts off what lies past the end.
            code.stylize(span.style, span.start, span.end)
        return list(code.split("\n", allow_blank=True))
