"""Turn prose and code into the words that searches compare."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

# Thai, Lao, kana, Han and Hangul attach words to each other, so they are cut into pairs.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out combining accents and the vowel signs of Indic scripts.
# These two take long to compile, and few processes need them.
_TOKEN = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]+"
_SCRIPT_RUN = f"([{_UNSPACED}]+)|([^{_UNSPACED}]+)"
_ASCII_BREAKS = "".join(c if c.isalnum() or c == "_" else " " for c in map(chr, range(128)))
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\x00-\x7f]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=...)(?:ations?|ating|at(?:e[sdr]?|ors?)|ions?|ings?|ed|e?s|e|ly)$")
_LONGEST_TOKEN = 80


def split_words(text: str) -> list[str]:
    """The words of a text in order: identifiers split, case and accents folded, endings cut."""
    return list(chain.from_iterable(map(_words_of, _tokens(text))))


@lru_cache(maxsize=1 << 12)
def words_of_name(name: str) -> tuple[str, ...]:
    """`split_words` for the short texts that come up again and again."""
    return tuple(split_words(name))


def compounds(text: str) -> list[str]:
    """Identifiers of several words, run together: `TaxRate` and `tax_rate` meet `taxrate`."""
    return list(filter(None, map(_compound_of, _tokens(text))))


def words_and_compounds(text: str) -> tuple[list[str], list[str]]:
    """`split_words` and `compounds` of a text, which is cut into tokens only once."""
    tokens = _tokens(text)
    words = list(chain.from_iterable(map(_words_of, tokens)))
    return words, list(filter(None, map(_compound_of, tokens)))


def neighbours(text: str) -> list[str]:
    """Each two words in a row as a compound, so that "tax rate" meets `TAX_RATE`."""
    parts = chain.from_iterable(map(_parts, _tokens(text)))
    return [_stem(first + second) for first, second in pairwise(parts)]


def _tokens(text: str) -> list[str]:
    # Nearly all code is ASCII, where this is several times quicker than the regex.
    return text.translate(_ASCII_BREAKS).split() if text.isascii() else re.findall(_TOKEN, text)


@lru_cache(maxsize=1 << 14)
def _words_of(token: str) -> tuple[str, ...]:
    return tuple(map(_stem, _parts(token)))


@lru_cache(maxsize=1 << 14)
def _compound_of(token: str) -> str:
    is_compound = token.isascii() and len(_words_of(token)) > 1
    return _stem(token.replace("_", "").lower()) if is_compound else ""


def _parts(token: str) -> list[str]:
    if token.isascii():
        return [] if len(token) > _LONGEST_TOKEN else [*map(str.lower, _PART.findall(token))]
    parts: list[str] = []
    for unspaced, spaced in re.findall(_SCRIPT_RUN, _without_accents(token)):
        parts += [unspaced[i : i + 2] for i in range(len(unspaced) - 1)] or unspaced
        parts += map(str.casefold, _PART.findall(spaced))
    return parts


def _without_accents(token: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", token.replace("ß", "ss")))
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    """Cut an ending, so that `parse`, `parses` and `parsing` meet."""
    if not word.isascii():
        # Without a grammar for each language, a fixed prefix is the most reliable stem.
        return word[:5]
    if word.endswith(("ss", "us")):
        return word
    stem = _ENDING.sub("", word)
    if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] in "bdgmnprt":
        return stem[:-1]
    return stem[:-1] + "i" if len(stem) > 3 and stem.endswith("y") else stem
