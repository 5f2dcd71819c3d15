"""A file's bytes as text for a model, and the way back that leaves other bytes alone."""

import codecs
import re
from functools import cached_property

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.alignment import differences, split_lines
from context_loom.sources import ends_lines_with_cr

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Python's and Ruby's comment, XML's declaration, HTML's meta element and CSS's rule.
_DECLARATION = regex(
    r"""(?:\A(?:\#.*\n|\n)?[ \t]*\#.*?coding[:=][ \t]*
        | \A<\?xml[^>]*encoding=["']
        | \A\s*<(?s:.*?)(?i:<meta[^>]*charset=)["']?
        | \A@charset\ ")([-\w.]+)""",
    re.VERBOSE,
)
_DECLARED_WITHIN = 1_024
_ASCII = "".join(map(chr, range(32, 127))) + "\t\r\n"


def is_binary(data: bytes | None) -> bool:
    return data is not None and (b"\0" in data or data.startswith(_WIDE_MARKS))


def plain(text: str) -> str:
    """A model's text in the form of `TextFile.text`."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def declared_encoding(text: str) -> str | None:
    """The encoding that the text's opening names, if it is one that extends ASCII."""
    if not (found := _DECLARATION.match(text[:_DECLARED_WITHIN])):
        return None
    try:
        extends_ascii = _ASCII.encode(found[1]) == _ASCII.encode()
    except (LookupError, ValueError):
        return None
    return codecs.lookup(found[1]).name if extends_ascii else None


def encode(path: str, text: str, encoding: str = "utf-8") -> bytes:
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError as error:
        why = "it is no character" if encoding == "utf-8" else f"it is {encoding}, not UTF-8"
        character = ascii(text[error.start])
        raise ToolError(f"Cannot write {character} to {path}: {why}. Use an escape.") from None
    if is_binary(data):
        raise ToolError(f"Cannot write a NUL character to {path}. Use an escape.")
    return data


class TextFile:
    """`text` has no BOM and only line feeds.

    A line is read in the encoding that the file declares, or else UTF-8; failing that, as Latin-1.
    """

    def __init__(self, path: str, data: bytes) -> None:
        if is_binary(data):
            kind = "UTF-16 or UTF-32 text" if data.startswith(_WIDE_MARKS) else "a binary file"
            raise ToolError(f"{path} is {kind}, which cannot be read or edited safely.")
        self._path = path
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        data = data.removeprefix(self._mark)
        with_cr = ends_lines_with_cr(data)
        self._rows = data.splitlines(keepends=True) if with_cr else split_lines(data)
        opening = b"\n".join(data[:_DECLARED_WITHIN].splitlines()).decode("latin-1")
        self._declared = None if self._mark else declared_encoding(opening)
        is_plain = self._declared is None and data.isascii()
        text = data.decode() if is_plain else "".join(map(self._decoded, self._rows))
        text = text.replace("\r\n", "\n")
        self.text = text.replace("\r", "\n") if with_cr else text

    def replaced(self, start: int, end: int, new: str) -> bytes:
        """The file's bytes with `text[start:end]` replaced. Lines that stay keep their bytes."""
        text = self.text
        first = text.count("\n", 0, start)
        left = text.rfind("\n", 0, start) + 1
        whole_lines = text.endswith("\n", left, end) and (text[left:start] + new)[-1:] in "\n"
        right = end if whole_lines else text.find("\n", end) + 1 or len(text)
        before = _lines(text[left:right])
        after = _lines(text[left:start] + new + text[end:right])
        declared = None if self._mark else declared_encoding(text[:start] + new + text[end:])
        kept = self._rows if declared == self._declared else self._readable_as(declared or "utf-8")
        rows, done = [self._mark], 0
        for block in differences(before, after):
            begin, stop = first + block.start, first + block.end
            rows += kept[done:begin]
            replaced = self._rows[begin:stop] or self._rows[max(begin - 1, 0) :][:1]
            rows += self._encoded(after[block.new_start : block.new_end], replaced, declared)
            done = stop
        return b"".join(rows + kept[done:])

    def _decoded(self, row: bytes) -> str:
        return row.decode(_encoding(row, self._declared or "utf-8"))

    def _readable_as(self, encoding: str) -> list[bytes]:
        """The lines under a new declaration. Only those that it cannot read are converted."""
        return [
            row
            if _encoding(row, encoding) == encoding
            else encode(self._path, self._decoded(row), encoding)
            for row in self._rows
        ]

    def _encoded(
        self, lines: list[str], replaced: list[bytes], declared: str | None
    ) -> list[bytes]:
        """New lines take the ending and the encoding of the lines whose place they take."""
        encoding = declared or ("utf-8" if self._declared else None)
        encoding = encoding or _encoding_of_most(replaced) or self._usual_encoding
        endings = list(filter(None, map(_ending, replaced))) or [self._last_ending]
        endings += endings[-1:] * len(lines)
        return [
            encode(self._path, line.replace("\n", ending), encoding)
            for line, ending in zip(lines, endings, strict=False)
        ]

    @cached_property
    def _usual_encoding(self) -> str:
        return _encoding_of_most(self._rows) or "utf-8"

    @cached_property
    def _last_ending(self) -> str:
        return next(filter(None, map(_ending, reversed(self._rows))), "\n")


def _lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def _ending(row: bytes) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if row.endswith(end.encode())), "")


def _encoding(row: bytes, expected: str = "utf-8") -> str:
    try:
        row.decode(expected)
    except UnicodeDecodeError:
        return "latin-1"
    return expected


def _encoding_of_most(rows: list[bytes]) -> str | None:
    encodings = [_encoding(row) for row in rows if not row.isascii()]
    return max(("utf-8", "latin-1"), key=encodings.count) if encodings else None
