"""Everything that the index keeps about one file."""

import json
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from context_loom.index.chunks import cut
from context_loom.parsing import Outline, outline
from context_loom.sources import is_machine_made, read_text, split_lines
from context_loom.words import compounds, split_words, words_and_compounds

# A chunk is known by one character, and the surrogates from U+D800 on cannot be stored.
_MAX_CHUNKS = 50_000
_PACKAGE_FILE = re.compile(r"/(?:__init__\.pyi?|index\.[cm]?[jt]sx?|mod\.rs)$")
_SUFFIX = re.compile(r"(?<=[^/])\.\w+$")


class Field(StrEnum):
    """Where a term was found. The value is the prefix under which it is stored."""

    TEXT = ""
    PATH = "p:"
    NAME = "n:"
    DEFINES = "d:"
    USES = "u:"


class Document(NamedTuple):
    """One file in the form in which it is stored. The default is that of a skipped file."""

    length: int = 0
    chunk_lengths: bytes = b""
    symbols: tuple[tuple[str, str, str, int, int, str], ...] = ()
    chunks: tuple[tuple[int, int, int | None, str], ...] = ()
    imports: str = "[]"
    terms: str = "[]"
    postings: str = "{}"
    """In JSON, each term with a character for each occurrence: in text, `chr(chunk's number)`."""


def read_document(root: Path, path: str) -> Document:
    """Parse, cut and count one file. Its chunks are numbered from 1."""
    text = read_text(root / path)
    if text is None or is_machine_made(path, text):
        return Document()
    found = outline(path, text)
    lines = split_lines(text)
    postings: defaultdict[str, list[str]] = defaultdict(list)
    chunks, lengths = [], array("I")
    for number, chunk in zip(range(1, _MAX_CHUNKS), cut(lines, found.symbols), strict=False):
        words, joined = words_and_compounds("\n".join(lines[chunk.start - 1 : chunk.end]))
        chunks.append((*chunk, " ".join(words)))
        lengths.append(len(words))
        mark = chr(number)
        for term in words + joined:
            postings[term].append(mark)
    # Each list is let go as it is joined: a generated module can have 100,000 terms.
    marks = {term: "".join(postings.pop(term)) for term in list(postings)}
    marks.update((label, "." * count) for label, count in Counter(_labels(path, found)).items())
    return Document(
        sum(lengths),
        lengths.tobytes(),
        tuple((s.name, s.qualified, s.kind, s.start, s.end, s.signature) for s in found.symbols),
        tuple(chunks),
        json.dumps([(each.module, each.start, each.end) for each in found.imports]),
        json.dumps(list(marks), ensure_ascii=False),
        json.dumps(marks, ensure_ascii=False),
    )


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
