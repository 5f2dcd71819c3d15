"""The two colour schemes. Everything else names a style, never a colour."""

from dataclasses import dataclass
from functools import cached_property

from rich.console import Console
from rich.style import Style
from rich.syntax import ANSISyntaxTheme
from rich.theme import Theme as RichTheme
from textual.theme import Theme


@dataclass(frozen=True)
class Palette:
    name: str
    background: str
    surface: str
    line: str
    text: str
    muted: str
    accent: str
    good: str
    warning: str
    bad: str
    violet: str
    added: tuple[str, str]
    """The background of an added line, and of its changed words."""
    removed: tuple[str, str]

    @property
    def theme(self) -> Theme:
        return Theme(
            self.name,
            primary=self.accent,
            accent=self.accent,
            success=self.good,
            warning=self.warning,
            error=self.bad,
            foreground=self.text,
            background=self.background,
            surface=self.surface,
            panel=self.line,
            dark=self.name == "dark",
            variables={"muted": self.muted},
        )

    @cached_property
    def styles(self) -> RichTheme:
        headings = {f"markdown.h{level}": f"bold {self.accent}" for level in range(1, 7)}
        return RichTheme(
            {
                "muted": self.muted,
                "faint": self.line,
                "accent": self.accent,
                "heading": f"bold {self.accent}",
                "agent": f"bold {self.violet}",
                "good": self.good,
                "warning": self.warning,
                "bad": self.bad,
                "raised": f"on {self.surface}",
                "added": f"on {self.added[0]}",
                "added.word": f"bold on {self.added[1]}",
                "removed": f"on {self.removed[0]}",
                "removed.word": f"bold on {self.removed[1]}",
                "markdown.code": self.violet,
                "markdown.block_quote": self.muted,
                "markdown.hr": self.line,
                "markdown.item.bullet": self.accent,
                "markdown.item.number": self.accent,
                "markdown.link": self.accent,
                "markdown.link_url": self.muted,
                "markdown.table.border": self.line,
                "markdown.table.header": "bold",
                **headings,
            }
        )

    @cached_property
    def syntax(self) -> ANSISyntaxTheme:
        colours = {
            "Comment": self.muted,
            "Keyword": self.violet,
            "Operator.Word": self.violet,
            "Literal.String": self.good,
            "Literal.Number": self.warning,
            "Name.Builtin": self.accent,
            "Name.Class": self.warning,
            "Name.Decorator": self.warning,
            "Name.Function": self.accent,
            "Name.Tag": self.accent,
            "Generic.Heading": self.accent,
            "Generic.Inserted": self.good,
            "Generic.Deleted": self.bad,
        }
        return ANSISyntaxTheme({tuple(k.split(".")): Style(color=v) for k, v in colours.items()})

    @cached_property
    def console(self) -> Console:
        return Console(theme=self.styles, markup=False, emoji=False, highlight=False)


DARK = Palette(
    "dark",
    background="#14161b",
    surface="#1e2129",
    line="#3a404d",
    text="#dcdfe6",
    muted="#8b93a3",
    accent="#7fb2ff",
    good="#86d198",
    warning="#e8bb6b",
    bad="#f4868f",
    violet="#c6a6f7",
    added=("#162b1e", "#245236"),
    removed=("#351b20", "#682a33"),
)
LIGHT = Palette(
    "light",
    background="#fcfcfa",
    surface="#efefea",
    line="#c6c8cc",
    text="#23272f",
    muted="#646b78",
    accent="#1a5fc8",
    good="#17733a",
    warning="#915a00",
    bad="#bf2536",
    violet="#7640c4",
    added=("#e2f6e6", "#b0e8bd"),
    removed=("#fde9ea", "#f8c0c5"),
)
PALETTES = {palette.name: palette for palette in (DARK, LIGHT)}
