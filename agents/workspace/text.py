"""A file's bytes as text for a model, and the way back that leaves other bytes alone."""

import codecs
from functools import cached_property

from agents.core.errors import ToolError
from agents.workspace.alignment import differences, split_lines

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def is_binary(data: bytes | None) -> bool:
    return data is not None and (b"\0" in data or data.startswith(_WIDE_MARKS))


def plain(text: str) -> str:
    """A model's text in the form of `TextFile.text`."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def encode(path: str, text: str, encoding: str = "utf-8") -> bytes:
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError as error:
        why = "it is no character" if encoding == "utf-8" else "the file is not UTF-8"
        character = ascii(text[error.start])
        raise ToolError(f"Cannot write {character} to {path}: {why}. Use an escape.") from None
    if is_binary(data):
        raise ToolError(f"Cannot write a NUL character to {path}. Use an escape.")
    return data


class TextFile:
    """`text` has no BOM and only line feeds. A line that is not UTF-8 is read as Latin-1."""

    def __init__(self, path: str, data: bytes) -> None:
        if is_binary(data):
            kind = "UTF-16 or UTF-32 text" if data.startswith(_WIDE_MARKS) else "a binary file"
            raise ToolError(f"{path} is {kind}, which cannot be read or edited safely.")
        self._path = path
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._rows = split_lines(data.removeprefix(self._mark))
        self.text = "".join(row.decode(_encoding(row)) for row in self._rows).replace("\r\n", "\n")

    def replaced(self, start: int, end: int, new: str) -> bytes:
        """The file's bytes with `text[start:end]` replaced. Lines that stay keep their bytes."""
        text = self.text
        first = text.count("\n", 0, start)
        left = text.rfind("\n", 0, start) + 1
        whole_lines = text.endswith("\n", left, end) and (text[left:start] + new)[-1:] in "\n"
        right = end if whole_lines else text.find("\n", end) + 1 or len(text)
        before = _lines(text[left:right])
        after = _lines(text[left:start] + new + text[end:right])
        rows, done = [self._mark], 0
        for block in differences(before, after):
            begin, stop = first + block.start, first + block.end
            rows += self._rows[done:begin]
            replaced = self._rows[begin:stop] or self._rows[max(begin - 1, 0) :][:1]
            rows += self._encoded(after[block.new_start : block.new_end], replaced)
            done = stop
        return b"".join(rows + self._rows[done:])

    def _encoded(self, lines: list[str], replaced: list[bytes]) -> list[bytes]:
        """New lines take the ending and the encoding of the lines whose place they take."""
        encoding = _encoding_of_most(replaced) or self._usual_encoding
        endings = [_ending(row) for row in replaced if row.endswith(b"\n")] or [self._last_ending]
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
        return next((_ending(row) for row in reversed(self._rows) if row.endswith(b"\n")), "\n")


def _lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])


def _ending(row: bytes) -> str:
    return "\r\n" if row.endswith(b"\r\n") else "\n"


def _encoding(row: bytes) -> str:
    try:
        row.decode()
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8"


def _encoding_of_most(rows: list[bytes]) -> str | None:
    encodings = [_encoding(row) for row in rows if not row.isascii()]
    return max(("utf-8", "latin-1"), key=encodings.count) if encodings else None
