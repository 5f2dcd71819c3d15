"""The places that a request means when it describes them and names none."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from agents.deck.pipeline.outlines import FUNCTIONS, VALUES
from agents.deck.pipeline.syntax import KEY, nodes
from agents.deck.pipeline.view import CodeView, is_code, is_test, stems
from agents.deck.places import Place
from agents.patterns import regex
from context_loom.words import split_words

MOST_CANDIDATES = 4
MOST_HITS = 12
MOST_SETTINGS_FILES = 40
_OPTION_WORDS = ("add_argument", "option", "argv", "Parse")
_HAS_VALUE = regex(r"""=\s*[-\d"']""")
_SETTINGS = (".toml", ".ini", ".cfg", ".yaml", ".yml", ".json", ".properties", ".conf")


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


def calling(view: CodeView, place: Place, wanted: frozenset[str]) -> dict[Place, str]:
    """The statements there that only call a function with one of the words, such as `print`."""
    lines, within, found = view.text(place.path).split("\n"), view.span(place), {}
    for node in (n for n in nodes(place.path, lines) if n.type == "expression_statement"):
        first, last = node.start_point[0], node.end_point[0]
        callee = re.match(r"\s*([\w.:]+)!?\(", lines[first])
        is_alone = callee and callee.start(1) == node.start_point[1]
        if (
            callee
            and is_alone
            and within.start <= first < within.stop
            and wanted & stems(callee[1])
        ):
            found[Place(place.path, lines=(first + 1, last + 1))] = callee[1]
    return found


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
    wanted = stems(words)

    def fit(name: str, section: str) -> tuple[float, int]:
        own = stems(name)
        shared = sum(any(word.startswith(part) for word in wanted) for part in own)
        is_enough = shared == len(own) > 0 or shared > 1
        return (shared + shared / len(own), len(stems(section) & wanted)) if is_enough else (0, 0)

    scores = {
        Place.of(found): fit(found.symbol.name, found.symbol.qualified)
        for found in view.loom.all_definitions()
        if found.symbol.kind in VALUES and _HAS_VALUE.search(found.symbol.signature)
        if in_scope(found.path, scope)
    }
    scores |= {place: fit(key, section) for place, key, section in keyed_lines(view, scope)}
    best = max(scores.values(), default=(0, 0))
    found = [place for place, score in scores.items() if score == best > (0, 0)]
    depth = min((place.path.count("/") for place in found if not place.symbol), default=0)
    return [place for place in found if place.symbol or place.path.count("/") == depth]


def keyed_lines(view: CodeView, scope: Sequence[str]) -> Iterator[tuple[Place, str, str]]:
    """Each line of a settings file that gives a value, with its key and its section."""
    paths = (p for p in view.loom.files() if p.endswith(_SETTINGS) and "lock" not in p)
    paths = (path for path in paths if in_scope(path, scope))
    for path in sorted(paths, key=lambda path: path.count("/"))[:MOST_SETTINGS_FILES]:
        section = PurePosixPath(path).stem
        for number, line in enumerate(view.text_or_nothing(path).split("\n")[:500], 1):
            key = KEY.match(line)
            if line.startswith("[") or (key and line[key.end() :].strip() in ("", "{")):
                section = line
            elif key:
                yield Place(path, lines=(number, number)), key[1], section


def named_by(view: CodeView, words: str, scope: Sequence[str], places: list[Place]) -> Place | None:
    """The definition whose name has most of the words, if any has. `places` are the likely ones."""
    # A description says what a function does before what it should do, and its name does too.
    said = split_words(words)
    opening = said[1 : len(said) // 2 + 1]
    fits: dict[int, list[Place]] = {}
    for found in view.loom.all_definitions() if len(places) > 1 else ():
        symbol, own = found.symbol, split_words(found.symbol.name)
        is_wanted = symbol.kind in FUNCTIONS and in_scope(found.path, scope) and len(own) > 1
        if is_wanted and own[0] in opening and stems(symbol.signature) - {own[0]} & set(opening):
            fits.setdefault(opening.index(own[0]), []).append(Place.of(found))
    first = fits[min(fits)] if fits else []
    best = max(places, key=lambda place: len(stems(place.name) & stems(words)))
    return first[0] if len(first) == 1 else best if stems(best.name) & stems(words) else None


def likely(
    view: CodeView, words: str, scope: Sequence[str] = (), *, lead: float = 4
) -> list[Place]:
    """The definitions that the words fit, best first, down to a `lead`th of the best score."""
    ranked = view.loom.rank_symbols(words, 24, paths=scope)
    ranked = [(d, score) for d, score in ranked if is_code(d.path) and in_scope(d.path, scope)]
    names = {Place.of(found): stems(found.symbol.name) for found, _ in ranked}
    spelt = [place for place, own in names.items() if len(own) > 1 and own <= stems(words)]
    if len(spelt) == 1 and spelt[0] in list(names)[:2]:
        return spelt
    ranked = [pair for pair in ranked if pair[0].symbol.kind in FUNCTIONS] or ranked
    close = [Place.of(found) for found, score in ranked if score * lead > ranked[0][1]]
    return list(dict.fromkeys([*spelt, *close]))[:MOST_CANDIDATES]


def spelt_out(view: CodeView, words: str) -> list[Place]:
    """The likely definitions whose own names share a word with these."""
    return [place for place in likely(view, words) if stems(place.name) & stems(words)]


def with_callees(view: CodeView, words: str, places: list[Place]) -> list[Place]:
    """A symptom is told in the words of a caller, and its cause often lies one call deeper."""
    called = (name for place in places for name in re.findall(r"(\w+)\(", view.source(place)))
    callees = [p for name in dict.fromkeys(called) for p in view.definitions(name)[:1]]
    functions = (place for place in callees if view.kind(place) in FUNCTIONS)
    fitting = [place for place in functions if stems(words) & stems(view.source(place))]
    return list(dict.fromkeys([*places, *fitting]))[: MOST_CANDIDATES + 2]
