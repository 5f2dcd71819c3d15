"""The places that a request means when it describes them and names none."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from agents.deck.pipeline.outlines import FUNCTIONS, VALUES
from agents.deck.pipeline.syntax import KEY, split_comments, statement_around
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_test, stems
from agents.deck.pipeline.write.calls import is_open
from agents.deck.places import Place
from agents.deck.request.sentences import ENCLOSED
from agents.patterns import regex
from context_loom.words import split_words

LEAD = 4
"""A definition stands out if Context Loom scores it this many times as high as the next."""
MOST_CANDIDATES = 6
MOST_HITS = 12
MOST_SETTINGS_FILES = 40
_OPTION_WORDS = ("add_argument", "option", "argv", "Parse")
_CALLEE = regex(r"(?<![\w$.:])(?<!def )(?<!function )([\w$.:]*\w)!?\(")
_FILE = regex(r"\S+/\S+|\S+\.[a-z]{1,4}\b(?![(_])")
_HAS_VALUE = regex(r"""=\s*[-\d"']""")
SETTINGS = (".toml", ".ini", ".cfg", ".yaml", ".yml", ".json", ".properties", ".conf")


def in_scope(path: str, scope: Sequence[str]) -> bool:
    """Tests are evidence, and are searched only where the user points at them."""
    if not scope:
        return not is_test(path)
    return any(named in (".", path) or path.startswith(f"{named}/") for named in scope)


def holding(view: CodeView, quoted: str, scope: Sequence[str]) -> list[Place]:
    """The definitions and lines that have a quoted text; nothing if it is too common to point."""
    word = max(re.findall(r"\w+", quoted), key=len, default="")
    exact = re.compile(rf"(?<!\w){re.escape(quoted)}(?!\w)")
    paths = [p for p in view.files_mentioning(word) if in_scope(p, scope)] if word else []
    found = [
        view.around(path, number)
        for path in paths[: MOST_HITS + 1]
        for number, line in enumerate(view.text(path).split("\n"), 1)
        if exact.search(line)
    ]
    return list(dict.fromkeys(found)) if len(found) <= MOST_HITS else []


def calling(view: CodeView, place: Place, fits: Callable[[str], object]) -> dict[Place, str]:
    """The statements there that call a function whose name, as it is written, `fits`."""
    text, within, found = view.text(place.path), view.span(place), {}
    for row, line in list(enumerate(split_comments(place.path, text.split("\n")), 1))[within]:
        callees = _CALLEE.findall(line.code) if not line.in_string else ()
        if callee := next(filter(fits, callees), ""):
            lines = statement_around(place.path, text, row) if is_open(line.code) else (row, row)
            found[Place(place.path, lines=lines)] = callee
    return found


def only_calling(view: CodeView, place: Place, wanted: frozenset[str]) -> dict[Place, str]:
    """The statements there that only call a function with one of the words, such as `print`."""
    found, text = calling(view, place, lambda name: wanted & stems(name)), view.text(place.path)
    return {
        call: callee
        for call, callee in found.items()
        if view.source(call).lstrip().startswith(callee)
        and call.lines == statement_around(place.path, text, view.span(call).start + 1)
    }


def modules_in(view: CodeView, words: str) -> list[Place]:
    """The source files that are named without their suffix: "in billing"."""
    said = identifiers(words)
    paths = (p for p in view.loom.files() if p.rpartition("/")[2].partition(".")[0] in said)
    return [Place(path) for path in paths if is_code(path) and not is_test(path)]


def option_parsers(view: CodeView, scope: Sequence[str]) -> list[Place]:
    """The functions that declare a command line's options."""
    paths = {path for word in _OPTION_WORDS for path in view.files_mentioning(word)}
    declares = re.compile(rf"\.(?:{'|'.join(_OPTION_WORDS)})\b")
    return [
        place
        for path in sorted(paths)
        if is_code(path) and in_scope(path, scope)
        for place in view.functions(path)
        if declares.search(view.source(place))
    ]


def settings_named(view: CodeView, words: str, scope: Sequence[str]) -> list[Place]:
    """The constants and keys whose names the words spell out best."""
    wanted, numbers = stems(ENCLOSED.sub("", words)), set(re.findall(r"\d+(?:\.\d+)*", words))

    def fit(name: str, section: str, line: str) -> tuple[float, int]:
        own = stems(name)
        shared = sum(any(word.startswith(part) for word in wanted) for part in own)
        # Its present value counts as one of its words.
        shared += bool(shared) and line.rpartition("=")[2].strip(" ;,") in numbers
        is_enough = shared >= len(own) > 0 or shared > 1
        return (shared + shared / len(own), len(stems(section) & wanted)) if is_enough else (0, 0)

    scores = {
        Place.of(found): fit(
            found.symbol.name, found.symbol.qualified.rpartition(".")[0], found.symbol.signature
        )
        for found in view.loom.all_definitions()
        if found.symbol.kind in VALUES and _HAS_VALUE.search(found.symbol.signature)
        if in_scope(found.path, scope)
    }
    scores |= {place: fit(key, section, "") for place, key, section in keyed_lines(view, scope)}
    best = max(scores.values(), default=(0, 0))
    found = [place for place, score in scores.items() if score == best > (0, 0)]
    depth = min((place.path.count("/") for place in found if not place.symbol), default=0)
    return [place for place in found if place.symbol or place.path.count("/") == depth]


def keyed_lines(view: CodeView, scope: Sequence[str]) -> Iterator[tuple[Place, str, str]]:
    """Each line of a settings file that gives a value, with its key and its section."""
    paths = (p for p in view.loom.files() if p.endswith(SETTINGS) and "lock" not in p)
    paths = (path for path in paths if in_scope(path, scope))
    for path in sorted(paths, key=lambda path: path.count("/"))[:MOST_SETTINGS_FILES]:
        section = PurePosixPath(path).stem
        for number, line in enumerate(view.text_or_nothing(path).split("\n")[:500], 1):
            key = KEY.match(line)
            if line.startswith("[") or (key and line[key.end() :].strip() in ("", "{")):
                section = line
            elif key:
                yield Place(path, lines=(number, number)), key[1], section


def likely(view: CodeView, words: str, scope: Sequence[str] = ()) -> dict[Place, float]:
    """The definitions that the words fit, with Context Loom's scores, best first."""
    ranked = view.loom.rank_symbols(words, 24, paths=scope)
    ranked = [(d, score) for d, score in ranked if is_code(d.path) and in_scope(d.path, scope)]
    ranked = [pair for pair in ranked if pair[0].symbol.kind in FUNCTIONS] or ranked
    return {Place.of(found): score for found, score in ranked}


def _said_of(name: str, words: str) -> list[bool]:
    """For each word of a name, whether it is said: "planner" says `plan`, and "slug" `slugify`."""
    said = stems(words)
    return [
        any(word.startswith(own) or (len(word) > 3 and own.startswith(word)) for word in said)
        for own in stems(name)
    ]


def spelt_out(
    view: CodeView, words: str, scope: Sequence[str] = (), *, is_exact: bool = False
) -> list[Place]:
    """The likely definitions whose whole names are said, the longest first."""
    exact, words = identifiers(words), _FILE.sub("", words)
    for module in modules_in(view, words):
        stem = PurePosixPath(module.path).stem
        words = words if view.definitions(stem) else re.sub(rf"\b{re.escape(stem)}\b", "", words)
    fits, in_a_row = {}, f" {' '.join(split_words(words))} "
    for rank, place in enumerate(likely(view, words, scope)):
        said, own = _said_of(place.name, words), split_words(place.name)
        is_in_a_row = len(own) > 1 and f" {' '.join(own)} " in in_a_row
        # One word may be a name by chance, unless nothing else fits the rest as well.
        is_said = said and all(said) and (len(said) > 1 or not rank)
        if is_in_a_row or (is_said and (place.name in exact or not is_exact)):
            fits[place] = len(own) if is_in_a_row else len(said) - 0.5
    return sorted(fits, key=lambda place: -fits[place])


def alluded_to(view: CodeView, words: str) -> list[Place]:
    """The best of the likely definitions whose names share a word with these, and the settings."""
    scores = likely(view, words)
    close = (place for place in scores if LEAD * scores[place] > max(scores.values()))
    named = [place for place in close if stems(place.name) & stems(words)]
    return (spelt_out(view, words) or named)[:1] + settings_named(view, words, ())[:2]


def first_named(words: str, places: Iterable[Place]) -> list[Place]:
    """Those with one of the words in their names. What a function does is told first."""
    said = split_words(words)[1:]
    rows = {p: [said.index(word) for word in split_words(p.name) if word in said] for p in places}
    named = (place for place in rows if any(len(said[row]) > 2 for row in rows[place]))
    return sorted(named, key=lambda place: (-len(rows[place]), min(rows[place])))


def with_callees(view: CodeView, words: str, places: list[Place]) -> list[Place]:
    """A symptom is told in the words of a caller, and its cause often lies one call deeper."""
    called = (name for place in places for name in re.findall(r"(\w+)\(", view.source(place)))
    callees = [p for name in dict.fromkeys(called) for p in view.definitions(name)[:1]]
    functions = (place for place in callees if view.kind(place) in FUNCTIONS)
    fitting = [place for place in functions if stems(words) & stems(view.source(place))]
    return list(dict.fromkeys([*places, *fitting]))[:MOST_CANDIDATES]
