"""Everything that the index keeps about one file."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from context_loom.index.chunks import Chunk, cut
from context_loom.parsing import Outline, outline
from context_loom.sources import split_lines
from context_loom.words import compounds, split_words

_MAX_CHUNKS = 1 << 16
_PACKAGE_FILE = re.compile(r"/(?:__init__\.pyi?|index\.[cm]?[jt]sx?|mod\.rs)$")
_SUFFIX = re.compile(r"(?<=[^/])\.\w+$")


class Field(StrEnum):
    """Where a term was found. The value is the prefix under which it is stored."""

    TEXT = ""
    PATH = "p:"
    NAME = "n:"
    DEFINES = "d:"
    USES = "u:"


@dataclass(frozen=True)
class Document:
    """A posting is a term, its count, and for text the chunk of each occurrence."""

    outline: Outline = field(default_factory=Outline)
    chunks: tuple[Chunk, ...] = ()
    chunk_words: tuple[list[str], ...] = ()
    postings: tuple[tuple[str, int, bytes], ...] = ()


def analyse(path: str, text: str) -> Document:
    """Parse, cut and count one file."""
    found = outline(path, text)
    lines = split_lines(text)
    chunks = tuple(cut(lines, found.symbols))[:_MAX_CHUNKS]
    places: defaultdict[str, list[int]] = defaultdict(list)
    chunk_words = []
    for number, chunk in enumerate(chunks):
        body = "\n".join(lines[chunk.start - 1 : chunk.end])
        chunk_words.append(split_words(body))
        for term in chunk_words[-1] + compounds(body):
            places[term].append(number)
    postings = [(term, len(at), array("H", at).tobytes()) for term, at in places.items()]
    postings += [(term, count, b"") for term, count in Counter(_labels(path, found)).items()]
    return Document(found, chunks, tuple(chunk_words), tuple(postings))


def module_path(path: str) -> str:
    """A path as an import spells it: `shop/cart.py` and `shop/cart/index.js` give `shop/cart`."""
    return _PACKAGE_FILE.sub("", path) if _PACKAGE_FILE.search(path) else _SUFFIX.sub("", path)


def _labels(path: str, found: Outline) -> Iterator[str]:
    module = module_path(path).replace("-", "_")
    yield from (Field.PATH + term for term in split_words(module) + compounds(module))
    for symbol in found.symbols:
        yield from (Field.NAME + t for t in split_words(symbol.name) + compounds(symbol.name))
        if symbol.kind not in ("heading", "table", "impl"):
            yield Field.DEFINES + symbol.name
    yield from (Field.USES + name for name in found.references)
