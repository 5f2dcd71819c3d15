"""Read project files, and tell what people wrote from what tools produced."""

import codecs
import re
from collections.abc import Iterable
from io import BytesIO, FileIO
from pathlib import Path
from typing import BinaryIO

from context_loom.notebooks import cell_text
from context_loom.unsaved import known_unsaved

MAX_FILE_BYTES = 2_000_000

_NOT_SOURCE = tuple(
    """.mo .po .pot .png .jpg .jpeg .gif .ico .webp .svg .pdf .woff .woff2 .ttf .otf .eot
    .mp3 .mp4 .wav .zip .gz .bz2 .xz .jar .whl .gguf .safetensors
    .so .dll .dylib .exe .a .o .class .pyc .wasm .map .snap .min.js .min.css .pb.go _pb2.py
    .lock -lock.json -lock.yaml go.sum""".split()  # noqa: SIM905
)
_GENERATED = re.compile(
    r"^[ \t]*(?:[#*;]|//|/\*|<!?--|--).*(?:@generated|[Gg]enerated.*(?i:do not (?:edit|modify)))",
    re.MULTILINE,
)
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt")
_MINIFIED_LINE = 500
_BLOCK_BYTES = 1 << 16


def read_text(file: Path) -> str | None:
    """The text of a file, a notebook's by cell; None if it is binary, too large or unreadable."""
    try:
        with _open(file) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError:
        return None
    if len(data) > MAX_FILE_BYTES:
        return None
    text = decode(data)
    if "\0" in text:
        return None
    if ends_lines_with_cr(data):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return cell_text(file.name, text) or text


def ends_lines_with_cr(data: bytes) -> bool:
    """Whether most lines end in a lone carriage return, as on the classic Mac."""
    return data.count(b"\r") - data.count(b"\r\n") > data.count(b"\n")


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 where a byte order mark says so. Other bytes are replaced."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")


def split_lines(text: str) -> list[str]:
    """The lines without their endings."""
    return text.removesuffix("\n").removesuffix("\r").replace("\r\n", "\n").split("\n")


def may_be_source(path: str) -> bool:
    """False for a name that marks media, build output, a lock file or a translation catalogue."""
    return not (path.lower().endswith(_NOT_SOURCE) or _UNPRINTABLE.search(path))


def is_machine_made(path: str, text: str) -> bool:
    """Whether the text is minified, or opens with a comment that says it was generated."""
    minified = len(text) > _MINIFIED_LINE * (text.count("\n") + 2)
    return (minified and not path.lower().endswith(_PROSE)) or bool(_GENERATED.search(text[:500]))


def mentions(file: Path, identifier: str) -> bool:
    """Whether a text file of any size has the identifier as a whole word."""
    word = identifier.encode("utf-8", "replace")
    try:
        with _open(file) as stream:
            block = stream.read(_BLOCK_BYTES)
            is_text = b"\0" not in block
            while is_text and (block := block + stream.readline()):
                if word in block and re.search(rb"(?<!\w)%b(?!\w)" % re.escape(word), block):
                    return True
                block = stream.read(_BLOCK_BYTES)
    except OSError:
        pass
    return False


def mentioning(root: Path, paths: Iterable[str], identifier: str) -> list[str]:
    """The paths for which `mentions` holds. One plain read rules most of them out."""
    word, has_unsaved = identifier.encode("utf-8", "replace"), bool(known_unsaved())
    likely = (path for path in paths if has_unsaved or _may_hold(f"{root}/{path}", word))
    return [path for path in likely if mentions(root / path, identifier)]


def _may_hold(file: str, word: bytes) -> bool:
    try:
        with FileIO(file) as stream:
            start = stream.read(_BLOCK_BYTES)
            return b"\0" not in start and (word in start or bool(stream.read(1)))
    except OSError:
        return False


def _open(file: Path) -> BinaryIO:
    unsaved = known_unsaved()
    return BytesIO(unsaved[file]) if unsaved and file in unsaved else file.open("rb")
