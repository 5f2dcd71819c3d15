"""What a request says: its words, the names it quotes, and the places it points at."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from context_loom.words import compounds, neighbours, split_words

MAX_QUERY_CHARACTERS = 40_000
MAX_TERMS = 250

# Rare in code, so that BM25 would take them for strong evidence.
FILLER = frozenset(
    split_words(
        """a about actually also am an and any anyone are as at be because been being believe
        but by can could d did do does doesn don even for from had happy has have hello here hi
        how however i if in instead into is isn it its just like ll m may maybe me might my no
        not of on or ought our please probably quite re really s seems shall should since so
        some something still such sure t than thanks that the their them then there these they
        think this those though to too us ve very want was we were what when where whether
        which while who why will with would you your"""
    )
)
# What an issue form adds below the title: comments, headings, tick boxes and lists of versions.
_FORM = re.compile(
    r"""<!--(?:(?!<!--)[\s\S])*?-->
    | \n[ \t]{0,8}(?:
        \#{2,4}\ .{0,40} | \*\*[^*\n]{1,40}\*\*:? | [-*]\ \[[xX\ ]\].*
        | (?:[-*]\ )?[\w.\-]{1,30}(?:\ [Vv]ersion)?
          (?::\ {0,30}|==|\ {1,40})(?:v?\d+\.\d[\w.+\-]*|None)
    )\ ?\r?$""",
    re.VERBOSE | re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LABEL = re.compile(r"^\W*(?:fix|feat|bug|chore)(?![./-]?\w)[]:\s]*", re.IGNORECASE)
_AREA = re.compile(r"\W?\w*\(([^()]+)\)!?:|([\w/ ,.-]{1,30}):")
_SHORTEST_REPORT = 200
_CODE_STARTS = ("\t", "    ", ">>>", "from ", "import ", "Traceback ")
_NAME = re.compile(r"[^\W\d]\w*")
_CODE_LIKE = re.compile(r"_|.[A-Z]|\d")
_PLACE = re.compile(r"(?<![\w-])(?:[\w-]+(?:(?:[./]|::)\.?[\w-]+)+|(?<=`)\w+-[\w-]+(?=`))")
_PYTHON_FRAME = re.compile(r'File "([^"\n]+)", line (\d{1,9})(?:, in (\w+))?')
_OTHER_FRAME = re.compile(r"(?<![\w./\\-])([\w./\\-]+\.\w+)(?::(\d{1,9})| in (\w+)\()")


class TraceFrame(NamedTuple):
    """A place in a stack trace or a compiler's message."""

    path: str
    line: int
    function: str


class Query(NamedTuple):
    """Terms and names map to their weights. The title is the first line."""

    title: str
    is_report: bool
    """Whether a body of some length follows the title, as in a bug report."""
    area: frozenset[str]
    """The words of a label before the title, as in `parser: ...` or `fix(parser): ...`."""
    terms: dict[str, float]
    prose_terms: dict[str, float]
    """Those of the sentences alone: a sample or a log names much that is beside the point."""
    quoted_terms: dict[str, float]
    """The words of the identifiers that stand in sentences."""
    title_terms: dict[str, float]
    title_starts: frozenset[str]
    """Each way in which a term of the title begins, from three letters to all of it."""
    pairs: dict[str, float]
    """Neighbouring words near the start, run together as an identifier would have them."""
    names: dict[str, float]
    title_names: dict[str, float]
    places: tuple[str, ...]
    frames: tuple[TraceFrame, ...]
    """Innermost first."""
    phrases: frozenset[tuple[str, ...]]
    title_phrases: frozenset[tuple[str, str]]
    """Each two words of the title that only filler parts, in either order."""
    prose_phrases: frozenset[tuple[str, str]]
    """The same for the sentences below the title, in their order."""


def parse_query(text: str) -> Query:
    """Read a request. Of a very long one, such as a pasted log, both ends are used."""
    if len(text) > MAX_QUERY_CHARACTERS:
        half = MAX_QUERY_CHARACTERS // 2
        text = f"{text[:half]}\n{text[-half:]}"
    text = _FORM.sub("", _COLOUR.sub("", text).strip()).strip()
    text = _LABEL.sub("", text) or text
    title = text.partition("\n")[0][:300]
    area = _AREA.match(title)
    title_terms, title_names = _terms(title), _names(title)
    said = _telling_words(title)
    sentences = "\n".join(filter(_is_sentence, text.removeprefix(title).split("\n")))
    prose = f"{title}\n{sentences}"
    terms, prose_terms = _terms(text), _terms(prose)
    for own in (terms, prose_terms):
        own |= {term: own.get(term, 1) + 1 for term in title_terms}
    return Query(
        title=title,
        is_report=len(text) > len(title) + _SHORTEST_REPORT,
        area=frozenset(split_words(area[1] or area[2]) if area else ()),
        terms=terms,
        prose_terms=prose_terms,
        quoted_terms=_terms(" ".join(n for n, weight in _names(prose).items() if weight == 1)),
        title_terms=title_terms,
        title_starts=frozenset(t[:n] for t in title_terms for n in range(3, len(t) + 1)),
        pairs={pair: 1.0 for pair in neighbours(text[:1500]) if pair not in terms},
        names=title_names | _names(text),
        title_names=title_names,
        places=tuple(dict.fromkeys(_PLACE.findall(text.replace("\\", "/")))),
        frames=tuple(_frames(text))[:MAX_TERMS],
        phrases=frozenset(phrases(split_words(text))),
        title_phrases=frozenset([*pairwise(said), *pairwise(reversed(said))]),
        prose_phrases=frozenset(pairwise(_telling_words(sentences))),
    )


def phrases(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Every run of four words."""
    return zip(words, words[1:], words[2:], words[3:], strict=False)


def _is_sentence(line: str) -> bool:
    words = line.split()
    plain = sum([word.isalpha() or not word.isascii() for word in words])
    return plain >= max(2, len(words) / 2) and not line.startswith(_CODE_STARTS)


def _telling_words(text: str) -> list[str]:
    return [word for word in split_words(text) if word not in FILLER]


def _terms(text: str) -> dict[str, float]:
    counts = Counter(_telling_words(text) or split_words(text))
    counts.update(compounds(text))
    return {term: 1 + math.log(count) for term, count in counts.most_common(MAX_TERMS)}


def _names(text: str) -> dict[str, float]:
    """Each word that could be an identifier. One written as code counts for more."""
    names: dict[str, float] = {}
    for match in _NAME.finditer(text):
        name, before, after = match[0], text[match.start() - 1 : match.start()], match.end()
        as_code = before in ("`", ".") or text.startswith(("(", "`"), after)
        if as_code or _CODE_LIKE.search(name):
            names[name] = 1.0
        elif not FILLER.issuperset(split_words(name)):
            names.setdefault(name, 0.6 if name[0].isupper() and before else 0.25)
    return dict(Counter(names).most_common(MAX_TERMS))


def _frames(text: str) -> Iterator[TraceFrame]:
    others = _OTHER_FRAME.findall(text)
    # Python prints the innermost call last; most other languages print it first.
    python = _PYTHON_FRAME.findall(text) + [frame for frame in others if frame[0].endswith(".py")]
    rest = [frame for frame in others if not frame[0].endswith(".py")]
    for path, line, function in (*reversed(python), *rest):
        yield TraceFrame(path.replace("\\", "/"), int(line or 0), function)
