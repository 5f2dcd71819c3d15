"""Everything that the index keeps about one file."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from context_loom.index.chunks import cut
from context_loom.parsing import Outline, Symbol, outline
from context_loom.sources import is_machine_made, read_text, split_lines
from context_loom.words import compounds, split_words, words_and_compounds

# A generated module can have 300,000 terms, which take ten times less memory as JSON.
_TERMS_PER_PART = 10_000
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
    symbols: tuple[Symbol, ...] = ()
    chunks: tuple[tuple[int, int, int | None, str], ...] = ()
    imports: str = "[]"
    postings: tuple[str, ...] = ()
    """JSON objects of terms with a character for each occurrence: in text, `chr(chunk's number)`.

    A term may be in several of them.
    """
    terms: str = "[]"


def read_document(root: Path, path: str) -> Document:
    """Parse, cut and count one file. Its chunks are numbered from 1."""
    text = read_text(root / path)
    if text is None or is_machine_made(path, text):
        return Document()
    found = outline(path, text)
    lines = split_lines(text)
    chunks, lengths = [], array("I")

    def text_terms() -> Iterator[tuple[str, list[str]]]:
        for number, chunk in enumerate(cut(lines, found.symbols), 1):
            words, joined = words_and_compounds("\n".join(lines[chunk.start - 1 : chunk.end]))
            chunks.append((*chunk, " ".join(words)))
            lengths.append(len(words))
            yield chr(number), words + joined

    labels = ((".", [label]) for label in _labels(path, found))
    postings, terms = zip(*_in_parts(chain(text_terms(), labels)), strict=True)
    return Document(
        sum(lengths),
        lengths.tobytes(),
        found.symbols,
        tuple(chunks),
        json.dumps([(each.module, each.start, each.end) for each in found.imports]),
        postings,
        f"[{','.join(filter(None, terms))}]",
    )


def _in_parts(marked: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[str, str]]:
    """Postings as a JSON object, and its terms as the items of a JSON list, a part at a time."""
    postings: defaultdict[str, list[str]] = defaultdict(list)

    def part() -> tuple[str, str]:
        marks = {term: "".join(own) for term, own in postings.items()}
        postings.clear()
        terms = json.dumps(list(marks), ensure_ascii=False)
        return json.dumps(marks, ensure_ascii=False), terms[1:-1]

    for mark, terms in marked:
        for term in terms:
            postings[term].append(mark)
        if len(postings) >= _TERMS_PER_PART:
            yield part()
    yield part()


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
