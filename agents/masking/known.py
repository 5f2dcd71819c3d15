"""Find known secrets in text, whole or cut short, in a time that their number hardly changes."""

from collections.abc import Iterator

from agents.masking.shapes import Span, looks_random
from agents.patterns import regex

SHORTEST_VALUE = 6
SHORTEST_PIECE = 8
MAX_INDEXED_CHARACTERS = 100_000
"""To bound memory, a piece of any later value is found only if it holds one of the value's ends."""

# Any piece of SHORTEST_PIECE characters holds one of the grams that are sampled from the text.
_GRAM, _STRIDE = 6, 3
_SHARED = 8
"""The most values under one gram. Thousands of tokens in a log may all start alike."""
_CUT = regex(r"[\n…]|\.\.")
_PLAIN_WORD = regex(r"[A-Za-z][a-z]{0,10}|\d{1,7}")


def stands_alone(value: str) -> bool:
    """Whether a secret can be known wherever it stands, and not only as a setting's value."""
    return len(value) >= SHORTEST_VALUE and not _PLAIN_WORD.fullmatch(value)


class KnownValues:
    def __init__(self) -> None:
        self.values: set[str] = set()
        self._unsampled: list[str] = []
        """Values that sampling could step over, so each is searched for."""
        self._grams: dict[str, list[tuple[str, int]]] = {}
        self._indexed = 0

    def add(self, value: str) -> None:
        if value in self.values:
            return
        self.values.add(value)
        self._indexed += len(value)
        starts = [*range(len(value) - _GRAM + 1)]
        if self._indexed > MAX_INDEXED_CHARACTERS:
            starts = starts[:_STRIDE] + starts[-_STRIDE:]
        free = {at for at in starts if len(self._grams.get(value[at : at + _GRAM], ())) < _SHARED}
        for gram, at in {value[at : at + _GRAM]: at for at in sorted(free)}.items():
            self._grams.setdefault(gram, []).append((value, at))
        if not any(free.issuperset(range(at, at + _STRIDE)) for at in free):
            self._unsampled.append(value)

    def spans(self, text: str) -> Iterator[Span]:
        grams, candidates = self._grams, set(self._unsampled)
        samples = range(0, len(text) - _GRAM + 1, _STRIDE) if grams else ()
        reached: dict[str, int] = {}
        for at in [at for at in samples if text[at : at + _GRAM] in grams]:
            for value, offset in grams[text[at : at + _GRAM]]:
                if at + _GRAM > reached.get(value, 0):
                    candidates.add(value)
                    start, end = _common(text, at, value, offset)
                    reached[value] = end
                    if _is_piece(text, start, end):
                        yield start, end
        for value in candidates:
            at = text.find(value)
            while at >= 0:
                yield at, at + len(value)
                at = text.find(value, at + len(value))


def _common(text: str, at: int, value: str, offset: int) -> Span:
    """The stretch of text around `at` that agrees with the value around `offset`."""
    shift, start, end = at - offset, offset, offset + _GRAM
    while start > 0 and start + shift > 0 and text[start + shift - 1] == value[start - 1]:
        start -= 1
    while end < len(value) and end + shift < len(text) and text[end + shift] == value[end]:
        end += 1
    return start + shift, end + shift


def _is_piece(text: str, start: int, end: int) -> bool:
    """A password may hold an ordinary word, which must stay readable everywhere else."""
    piece = text[start:end]
    if len(piece) < SHORTEST_PIECE:
        return False
    if looks_random(piece) or len(piece) >= 24:
        return True
    around = text[max(start - 2, 0) : start] + " " + text[end : end + 2]
    at_cut = start == 0 or end == len(text) or bool(_CUT.search(around))
    has_both = any(c.isdigit() for c in piece) and any(c.isalpha() for c in piece)
    return at_cut and (has_both or len(piece) >= 16)
