"""The places that one clause names, or else points at."""

import re
from collections.abc import Mapping, Sequence

from agents.deck.pipeline.locate import described
from agents.deck.pipeline.steps import Ambiguous
from agents.deck.pipeline.topic import TAG, Topic
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_test, stems
from agents.deck.places import Place
from agents.deck.request import Mention, Part, Reading
from agents.deck.request.english import role_of
from agents.patterns import regex

Chosen = Mapping[str, Place]
"""The user's answer to the one question, by the words that were in doubt."""

MOST_OTHER_WORDS = 6
"""A setting is changed by a few words and one or two values. More describe a behaviour."""
_ASIDE = ("keep", "source")
_VERSION = regex(r"\d+\.\d+\.\d+")
_NOT_NEW = regex(r"^-|(?:Error|Exception)$")
"""Flags, and errors, which are mostly built in. One that is not gets defined once it is used."""


def the_one(words: str, places: Sequence[Place], chosen: Chosen, *, is_sure: bool = True) -> Place:
    """Raises Ambiguous to have the user asked."""
    if words not in chosen and (len(places) > 1 or not is_sure):
        raise Ambiguous(words, places[:8])
    return chosen.get(words, places[0])


def named_in(view: CodeView, reading: Reading, number: int, clause: Part, chosen: Chosen) -> Topic:
    topic = Topic(number, [clause])
    for mention in (m for m in clause.mentions if m.role not in _ASIDE or not m.exists):
        paths = [site.path for site in mention.places]
        if mention.kind == "file" and mention.exists:
            depth = min(path.count("/") for path in paths)
            places = [Place(path) for path in paths if path.count("/") == depth]
            lines = Place.parse(mention.text).lines
            topic.files.append(Place(the_one(mention.text, places, chosen).path, lines=lines))
        elif mention.kind == "file":
            topic.new_files += paths
        elif mention.kind == "folder":
            topic.folders += paths
        elif mention.kind == "name" and not (mention.exists or _NOT_NEW.search(mention.text)):
            topic.new_names.append(mention.text)
        elif mention.kind == "symbol" and (not mention.plain or _is_a_name(mention, reading)):
            places = _narrowed(view, mention, reading)
            # Of tests with one name, the check shows which is meant.
            places = places[:1] if is_test(places[0].path) else places
            topic.places.append(the_one(mention.text, places, chosen))
    code = "".join(view.text(p.path) for p in (*topic.places, *topic.files) if is_code(p.path))
    # A path that the code quotes is a value there.
    topic.files = [
        f for f in topic.files if is_code(f.path) or f'"{f.path}"' not in code.replace("'", '"')
    ]
    tagged = (Place.parse(tag.replace('"', "")) for tag in TAG.findall(clause.material))
    topic.files += [p for p in tagged if not p.symbol and view.workspace.exists(p.path)]
    return topic


def _narrowed(view: CodeView, mention: Mention, reading: Reading) -> list[Place]:
    """Where a name is defined, narrowed by the files and classes that the request names too."""
    places = list(dict.fromkeys(Place(site.path, site.symbol) for site in mention.places))
    scope = [s.path for m in reading.mentions if m.kind in ("file", "folder") for s in m.places]
    owners = {m.text for m in reading.mentions if m.kind == "symbol"}
    for fits in (
        lambda place: bool(scope) and described.in_scope(place.path, scope),
        lambda place: place.symbol.rpartition(".")[0] in owners,
        lambda place: not is_test(place.path),
        lambda place: view.kind(place) not in ("impl", "field", "variable"),
    ):
        places = list(filter(fits, places)) or places
    return places


def _is_a_name(mention: Mention, reading: Reading) -> bool:
    """An ordinary word with a capital is, unless every noun has one, as in German."""
    request = " ".join(part.text for part in reading.parts)
    capitals = set(re.findall(r"[a-z,] ([A-Z][a-z]+)\b", request))
    is_noun = mention.text.istitle() and len(capitals - {m.text for m in reading.mentions}) > 1
    return not (mention.text.islower() or is_noun)


def described_in(view: CodeView, topic: Topic, last: Topic, chosen: Chosen) -> None:
    """Give a clause the places that its options, values or ordinary words point at."""
    flags = [m for m in topic.mentions if m.kind == "name" and m.text.startswith("--")]
    is_code_only = all(map(is_code, topic.scope))
    # An option belongs where the others are declared. What a new one names, it only uses.
    if is_code_only and any(not (flag.exists and topic.places) for flag in flags):
        parsers = described.option_parsers(view, topic.scope)
        if len(parsers := [p for p in parsers if p in topic.places] or parsers) == 1:
            topic.places = parsers
    if topic.places or topic.new_definition or any(file.lines for file in topic.files):
        return
    scope = topic.scope or ([] if last.places or last.new_names else last.scope)
    # A quoted text without another to take its place is mostly an example.
    topic.places = by_values(view, topic, scope, chosen, least_quoted=2)
    if topic.places:
        topic.clauses[0] = topic.clauses[0].model_copy(update={"kind": "change"})
    elif is_code_only:
        # A record is spoken of in the plural, or in small letters.
        has_field = topic.new_names or re.search(r"\b(?:field|attribute)\b", topic.words)
        names = {word.removesuffix("s").capitalize() for word in identifiers(topic.words)}
        records = [p for name in sorted(names) if has_field for p in view.definitions(name)]
        # The words inside a new name spell out no old one.
        words = topic.words
        for coined in (m.text for m in topic.mentions if m.kind == "name" and not m.exists):
            words = words.replace(coined, "")
        found = described.spelt_out(view, words, scope, is_exact=not topic.may_be_an_order)
        found += [place for place in records if view.kind(place) == "class"]
        topic.places = [place for place in found if role_of(place.name, topic.words) not in _ASIDE][
            :1
        ]
    topic.is_described = bool(topic.places)


def by_values(
    view: CodeView, topic: Topic, scope: Sequence[str], chosen: Chosen, *, least_quoted: int = 1
) -> list[Place]:
    """The setting that is given a value, or the places where the first quoted text stands."""
    may_be_set = topic.values or any(path.endswith(described.SETTINGS) for path in scope)
    words = topic.words + " version" * any(map(_VERSION.fullmatch, topic.values))
    if settings := described.settings_named(view, words, scope) if may_be_set else []:
        rest = topic.other_words - stems(settings[0].symbol or view.source(settings[0]))
        if scope or (len(topic.values) <= 2 and len(rest) <= MOST_OTHER_WORDS):
            # The same text in several places, as a version often is, is one setting.
            values = {
                re.split("[=:]", view.source(p), maxsplit=1)[-1].strip(" ,'\"") for p in settings
            }
            is_one = len(values) == 1 and len(min(values)) > 4
            return settings if is_one else [the_one(topic.words, settings, chosen)]
    quoted = [value for value in topic.values if not re.fullmatch(r"[\d.,e-]+", value)]
    if quoted or least_quoted > 1:
        return described.holding(view, quoted[0], scope) if len(quoted) >= least_quoted else []
    # A word in capitals is as good as quoted, if the code has it as a whole string.
    strings = (f"{q}{word}{q}" for word in re.findall(r"\b[A-Z]{2,}\b", topic.words) for q in "\"'")
    found = next(filter(None, (described.holding(view, each, scope) for each in strings)), [])
    return found if len(found) == 1 else []
