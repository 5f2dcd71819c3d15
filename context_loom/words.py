"""Turn prose and code into the words that searches compare."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

# Thai, Lao, kana, Han and Hangul attach words to each other, so they are cut into pairs.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out combining accents and the vowel signs of Indic scripts.
_TOKEN = re.compile(r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]+")
_SCRIPT_RUN = re.compile(f"([{_UNSPACED}]+)|([^{_UNSPACED}]+)")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\x00-\x7f]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=...)(?:ations?|ating|at(?:e[sdr]?|ors?)|ions?|ings?|ed|e?s|e|ly)$")
_LONGEST_TOKEN = 80


def split_words(text: str) -> list[str]:
    """The words of a text in order: identifiers split, case and accents folded, endings cut."""
    return list(chain.from_iterable(map(_words_of, _TOKEN.findall(text))))


def compounds(text: str) -> list[str]:
    """The identifiers made of several words, spelt alike for `tax_rate` and `TaxRate`."""
    return ["_".join(words) for words in map(_words_of, _TOKEN.findall(text)) if len(words) > 1]


@lru_cache(maxsize=1 << 16)
def _words_of(token: str) -> tuple[str, ...]:
    if len(token) > _LONGEST_TOKEN and token.isascii():
        return ()
    words: list[str] = []
    for unspaced, spaced in _SCRIPT_RUN.findall(_without_accents(token)):
        words += [unspaced[i : i + 2] for i in range(len(unspaced) - 1)] or unspaced
        words += [_stem(part.casefold()) for part in _PART.findall(spaced)]
    return tuple(words)


def _without_accents(token: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", token)))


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
