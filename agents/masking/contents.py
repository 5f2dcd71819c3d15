"""Find the secrets in a file's bytes, quickly enough to go through a whole project."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agents.frozen import frozen
from agents.masking.known import KnownValues, stands_alone
from agents.masking.shapes import Span, looks_random, secret_spans
from agents.patterns import regex

_COMPRESSED = regex(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|PK\x03\x04|\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd|wOF[F2]\0"
    rb"|RIFF....WEBP|\0...ftyp|\x1aE\xdf\xa3",
    re.DOTALL,
)
_FEW_VALUES = 150
"""Up to here, a search for each value is quicker than one pass with an index."""


def is_compressed(data: bytes) -> bool:
    """Whether the start of a file shows a format in which no secret can be recognised."""
    return bool(_COMPRESSED.match(data))


@frozen
class Content:
    """A file as text, from which the same bytes can be made again."""

    text: str
    encoding: str

    @classmethod
    def of(cls, data: bytes) -> "Content":
        wide = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2])
        if wide and len(data) % 2 == 0:
            return cls(data.decode(wide, "surrogatepass"), wide)
        encoding = "latin-1" if b"\0" in data[:4096] else "utf-8"
        return cls(data.decode(encoding, "surrogateescape"), encoding)

    @property
    def is_binary(self) -> bool:
        return self.encoding == "latin-1"

    def encoded(self, text: str) -> bytes:
        errors = "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"
        return text.encode(self.encoding, errors)


@frozen
class ContentScanner:
    """Its findings depend on the content and its two fields alone, so they can be remembered."""

    values: frozenset[str]
    """Those of secret variables and closed files."""
    words: frozenset[str]
    """Such of them as count only where they stand as a setting's value."""

    def spans(self, content: Content, *, private: bool) -> list[Span]:
        text = content.text
        spans = list(secret_spans(text, self.words, private=private and not content.is_binary))
        if content.is_binary:
            # A program's strings run into each other, and many then have a token's shape.
            spans = [(start, end) for start, end in spans if looks_random(text[start:end])]
        found = frozenset(filter(stands_alone, {text[start:end] for start, end in spans}))
        return [*spans, *occurrences(found, text), *occurrences(self.values, text)]


def occurrences(values: frozenset[str], text: str) -> Iterator[Span]:
    if len(values) > _FEW_VALUES:
        yield from _indexed(values).spans(text)
        return
    for value in values:
        at = -len(value)
        while (at := text.find(value, at + len(value))) >= 0:
            yield at, at + len(value)


@lru_cache(maxsize=2)
def _indexed(values: frozenset[str]) -> KnownValues:
    known = KnownValues()
    for value in sorted(values):
        known.add(value)
    return known
