"""The places that a request means when it describes them and names none."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from agents.deck.pipeline.locate.passages import statement_around
from agents.deck.pipeline.view import FUNCTIONS, VALUES, CodeView, is_code, is_test, stems
from agents.deck.pipeline.write.lines import KEY
from agents.deck.places import Place
from context_loom.words import split_words

MOST_CANDIDATES = 4
MOST_HITS = 12
MOST_SETTINGS_FILES = 40
CLEAR_LEAD = 4
"""How many times the runner-up's score makes the best match certain."""
_OPTION_WORDS = ("add_argument", "option", "argv", "Parse")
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


def calling(view: CodeView, words: str, path: str) -> tuple[str, list[Place]]:
    """An outside function that the words mention, such as `print`, and the file's calls of it."""
    wanted, text = stems(words), view.text(path)
    own = {symbol.name for symbol in view.symbols(path)}
    called = list(re.finditer(r"(?m)^[ \t]*([\w.]+)!?\(", text))
    name = next((m[1] for m in called if m[1] not in own and wanted >= stems(m[1]) > set()), "")
    rows = (text.count("\n", 0, match.start()) + 1 for match in called if match[1] == name)
    return name, [Place(path, lines=statement_around(path, text, row)) for row in rows]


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

    scores = {place: fit(name, section) for place, name, section in _settings(view, scope)}
    best = max(scores.values(), default=(0, 0))
    found = [place for place, score in scores.items() if score == best > (0, 0)]
    depth = min((place.path.count("/") for place in found if not place.symbol), default=0)
    return [place for place in found if place.symbol or place.path.count("/") == depth]


def _settings(view: CodeView, scope: Sequence[str]) -> Iterator[tuple[Place, str, str]]:
    for found in view.loom.all_definitions():
        symbol = found.symbol
        is_set = symbol.kind in VALUES and re.search(r"""=\s*[-\d"']""", symbol.signature)
        if is_set and in_scope(found.path, scope):
            yield Place(found.path, symbol.qualified), symbol.name, symbol.qualified
    yield from keyed_lines(view, scope)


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


def named_first(view: CodeView, words: str, scope: Sequence[str]) -> Place | None:
    """A description says what a function does before what it should do, and its name does too."""
    said = split_words(words)
    opening = said[1 : len(said) // 2 + 1]
    fits: dict[int, list[Place]] = {}
    for found in view.loom.all_definitions():
        symbol, own = found.symbol, split_words(found.symbol.name)
        is_wanted = symbol.kind in FUNCTIONS and in_scope(found.path, scope) and len(own) > 1
        if is_wanted and own[0] in opening and stems(symbol.signature) - {own[0]} & set(opening):
            fits.setdefault(opening.index(own[0]), []).append(Place(found.path, symbol.qualified))
    first = fits[min(fits)] if fits else []
    return first[0] if len(first) == 1 else None


def likely(view: CodeView, words: str, scope: Sequence[str]) -> list[Place]:
    """The definitions that the words fit, best first; a single one if it leads well."""
    ranked = {
        Place(found.path, found.symbol.qualified): (found.symbol, score)
        for found, score in view.loom.rank_symbols(words, 24, paths=scope)
        if is_code(found.path) and in_scope(found.path, scope)
    }
    functions = [place for place, (symbol, _) in ranked.items() if symbol.kind in FUNCTIONS]
    places = functions or list(ranked)
    spelt = [p for p in ranked if len(own := stems(ranked[p][0].name)) > 1 and own <= stems(words)]
    if len(spelt) == 1 and spelt[0] in list(ranked)[:2]:
        return spelt
    close = [place for place in places if ranked[place][1] * CLEAR_LEAD > ranked[places[0]][1]]
    return list(dict.fromkeys([*spelt, *close]))[:MOST_CANDIDATES]
