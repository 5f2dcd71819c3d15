"""Join the parts of a request into topics: each with a place of its own, and all words about it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from agents.deck.pipeline.locate.described import in_scope, settings_named
from agents.deck.pipeline.outlines import CONTAINERS, VALUES
from agents.deck.pipeline.steps import Ambiguous
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_test, stems
from agents.deck.places import Place
from agents.deck.request import Mention, Part, Reading
from agents.deck.request.english import FURTHER_ORDER, REFERRING
from agents.deck.request.sentences import split_clauses
from agents.patterns import regex

Chosen = Mapping[str, Place]
"""The user's answer to the one question, by the words that were in doubt."""

_NOT_NEW = regex(r"^-|(?:Error|Exception)$")
"""Flags, and errors, which are mostly built in. One that is not gets defined once it is used."""
_TAG = regex(r"""(?<!\S)@(?:"[^"\n]+"|[\w./:-]*[/.:][\w./:-]*(?<![.:]))(?!\()""")


@dataclass
class Topic:
    number: int
    """That of the part which gives it its place."""
    parts: list[Part]
    symbols: list[Place] = field(default_factory=list)
    files: list[Place] = field(default_factory=list)
    new_files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    new_names: list[str] = field(default_factory=list)
    lead_in: str = ""
    """Earlier words that this topic's may lean on."""

    @property
    def words(self) -> str:
        """Without the tags, which a model would copy into the code."""
        joined = " ".join(part.text for part in self.parts)
        return _TAG.sub(lambda tag: tag[0].rpartition("::")[2].strip('@"'), joined).strip()

    @property
    def instruction(self) -> str:
        material = "".join(part.material for part in self.parts)
        return f"{self.lead_in} {self.words}\n{material}".strip()

    @property
    def mentions(self) -> list[Mention]:
        return [mention for part in self.parts for mention in part.mentions]

    @property
    def values(self) -> list[str]:
        return [mention.text for mention in self.mentions if mention.kind == "value"]

    @property
    def other_words(self) -> frozenset[str]:
        """The stems beside all that is mentioned."""
        named = [*(mention.text for mention in self.mentions), *map(str, self.symbols)]
        return stems(self.words) - stems(" ".join(named))

    @property
    def speaks_of_tests(self) -> bool:
        # Programmers use this word in most languages, and it only decides what is looked into.
        return any(word.startswith("test") for word in stems(self.words))

    @property
    def removes(self) -> bool:
        return any(mention.role == "remove" for mention in self.mentions)

    @property
    def new_definition(self) -> str:
        """The first new name that is written as a call or a constant."""
        return next((n for n in self.new_names if f"{n}(" in self.words or n.isupper()), "")

    @property
    def flags(self) -> list[Mention]:
        return [m for m in self.mentions if m.kind == "name" and m.text.startswith("--")]

    @property
    def scope(self) -> list[str]:
        return [*(file.path for file in self.files), *self.folders]

    @property
    def paths(self) -> set[str]:
        return {place.path for place in (*self.symbols, *self.files)}

    @property
    def is_placed(self) -> bool:
        return bool(self.symbols or self.files or self.new_files or self.new_names)


def topics_of(view: CodeView, reading: Reading, chosen: Chosen) -> list[Topic]:
    wanted = [(n, p) for n, p in enumerate(reading.parts) if p.kind in ("change", "context")]
    pieces = [(number, piece) for number, part in wanted for piece in _pieces(view, part)]
    found = [_topic(view, reading, number, part, chosen) for number, part in pieces]
    orders = [topic for topic in found if topic.parts[0].kind == "change"]
    wishing = {topic.parts[0].sentence for topic in found if topic.new_names}
    for topic in found if all(order.symbols for order in orders) else ():
        if topic not in orders and topic.parts[0].sentence not in wishing:
            # Where each order names its own target, what a remark names is only background.
            topic.symbols, topic.files = [], []
    topics: list[Topic] = []
    waiting: list[Part] = []
    for topic in found:
        last = topics[-1] if topics else None
        if last and last.symbols and _only_uses(view, topic):
            topic.symbols = last.symbols
        if last and _continues(view, topic, last):
            last.parts += topic.parts
            last.symbols += [place for place in topic.symbols if place not in last.symbols]
            last.new_names += [name for name in topic.new_names if name not in last.new_names]
            last.files += [file for file in topic.files if file not in last.files]
            last.new_files += topic.new_files
        elif topic.is_placed or topic.flags or (len(found) > 1 and _stands_alone(view, topic)):
            is_text = topic.files and not any(map(is_code, topic.paths))
            earlier = Topic(topic.number - 1, waiting)
            is_apart = is_plain_order(topic.parts[0]) or _sets_a_value(view, earlier)
            if is_text and is_apart and any(map(is_plain_order, waiting)):
                # The earlier order describes code, and this one a document that follows it.
                topics.append(earlier)
                waiting = []
            topic.parts[:0], waiting = waiting, []
            topics.append(topic)
        else:
            waiting += topic.parts
    if waiting:
        topics.append(Topic(wanted[0][0], waiting, folders=[f for t in found for f in t.folders]))
    for earlier, topic in pairwise(topics):
        is_near = earlier.paths & {place.path for place in topic.symbols}
        is_joined = earlier.parts[-1].sentence == topic.parts[0].sentence
        if (
            (is_joined and earlier.is_placed and topic.is_placed)
            or is_near
            or (topic.files and not topic.symbols)
        ):
            topic.lead_in = f"{earlier.lead_in} {earlier.words}".strip()
    return topics


def the_one(words: str, places: Sequence[Place], chosen: Chosen, *, is_sure: bool = True) -> Place:
    """Raises Ambiguous to have the user asked."""
    if words not in chosen and (len(places) > 1 or not is_sure):
        raise Ambiguous(words, places[:8])
    return chosen.get(words, places[0])


def is_plain_order(part: Part) -> bool:
    return part.firm and part.kind == "change"


def _sets_a_value(view: CodeView, topic: Topic) -> bool:
    is_order = topic.values and any(part.kind == "change" for part in topic.parts)
    return bool(is_order and settings_named(view, topic.words, ()))


def _only_uses(view: CodeView, topic: Topic) -> bool:
    """A constant that gets no value or name is what the code before it is to use."""
    are_values = {view.kind(place) for place in topic.symbols} <= set(VALUES)
    is_changed = topic.values or topic.new_names or topic.new_files or topic.removes
    return bool(topic.symbols and are_values and not is_changed and REFERRING.search(topic.words))


def _stands_alone(view: CodeView, topic: Topic) -> bool:
    """It sets a value, or is an order with nothing to refer back and a definition that fits."""
    part = topic.parts[0]
    is_own = is_plain_order(part) and part.likely and not REFERRING.search(part.text)
    return bool(is_own) or _sets_a_value(view, topic)


def _pieces(view: CodeView, part: Part) -> list[Part]:
    """A clause that gives a setting a value stands apart from one about a definition."""
    clauses = split_clauses(part.text)
    for cut in range(1, len(clauses)):
        halves = []
        for text in ("".join(clauses[:cut]), "".join(clauses[cut:])):
            mentions = tuple(mention for mention in part.mentions if mention.text in text)
            halves.append(part.model_copy(update={"text": text.strip(), "mentions": mentions}))
        for one, other in (halves, halves[::-1]):
            is_set = {mention.kind for mention in one.mentions} == {"value"}
            is_apart = is_set and any(mention.kind == "symbol" for mention in other.mentions)
            settings = settings_named(view, one.text, ()) if is_apart else []
            if any(len(stems(setting.name)) > 1 for setting in settings):
                return halves
    return [part]


def _continues(view: CodeView, topic: Topic, last: Topic) -> bool:
    """Whether a part only says more about the topic before it."""
    if topic.symbols:
        # In a list, nothing but a conjunction stands between two names.
        ends = any(last.words.rstrip(" ,`()").endswith(place.name) for place in last.symbols)
        starts = topic.symbols[0].name in identifiers(" ".join(topic.words.split()[:2]))
        return topic.symbols == last.symbols or (ends and starts and not topic.parts[0].firm)
    if topic.new_files:
        return bool(last.symbols) and not topic.new_names and not last.new_files
    if topic.files:
        part = topic.parts[0]
        # Unless the clause is plainly an order, a document in it may only be cited.
        is_aside = not part.firm and part.sentence == last.parts[-1].sentence and bool(last.symbols)
        is_home = last.new_names and not last.paths and part.sentence == last.parts[-1].sentence
        return (
            bool(is_home)
            or topic.paths <= last.paths
            or (is_aside and not any(map(is_code, topic.paths)))
        )
    if topic.new_names:
        return not any(f"{name}(" in topic.words for name in topic.new_names) or bool(last.files)
    used = identifiers("\n".join(view.source(place) for place in last.symbols))
    settings = settings_named(view, topic.words, ()) if topic.values else []
    if settings:
        return any(place.name in used for place in settings)
    known = used | {place.name for place in last.symbols}
    is_near = any(site.symbol.rpartition(".")[2] in known for site in topic.parts[0].likely)
    is_further = not last.is_placed or (last.symbols and FURTHER_ORDER.match(topic.words))
    return is_near or not (is_further and _stands_alone(view, topic))


def _topic(view: CodeView, reading: Reading, number: int, part: Part, chosen: Chosen) -> Topic:
    topic = Topic(number, [part])
    for mention in (m for m in part.mentions if m.role not in ("keep", "source")):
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
        elif mention.kind == "symbol":
            places = _places(view, mention, reading)
            if not mention.plain or _is_meant(view, mention, part, reading, places):
                # Of tests with one name, the check shows which is meant.
                places = places[:1] if is_test(places[0].path) else places
                topic.symbols.append(the_one(mention.text, places, chosen))
    code = "".join(view.text(path) for path in topic.paths if is_code(path))
    # A path that the code quotes is a value there.
    topic.files = [
        f for f in topic.files if is_code(f.path) or f'"{f.path}"' not in code.replace("'", '"')
    ]
    tagged = (Place.parse(tag.replace('"', "")) for tag in _TAG.findall(part.material))
    topic.files += [p for p in tagged if not p.symbol and view.workspace.exists(p.path)]
    if not topic.is_placed and re.search(r"\b(?:field|attribute)\b", part.text):
        # A record is spoken of in the plural, or in small letters.
        names = {word.removesuffix("s").capitalize() for word in identifiers(part.text)}
        found = [p for name in names for p in view.definitions(name) if view.kind(p) == "class"]
        topic.symbols = found if len(found) == 1 else []
    return topic


def _places(view: CodeView, mention: Mention, reading: Reading) -> list[Place]:
    """Where a name is defined, narrowed by the files and classes that the request names too."""
    places = list(dict.fromkeys(Place(site.path, site.symbol) for site in mention.places))
    scope = [s.path for m in reading.mentions if m.kind in ("file", "folder") for s in m.places]
    owners = {m.text for m in reading.mentions if m.kind == "symbol"}
    for fits in (
        lambda place: bool(scope) and in_scope(place.path, scope),
        lambda place: place.symbol.rpartition(".")[0] in owners,
        lambda place: not is_test(place.path),
        lambda place: view.kind(place) not in ("impl", "field", "variable"),
    ):
        places = list(filter(fits, places)) or places
    return places


def _is_meant(
    view: CodeView, mention: Mention, part: Part, reading: Reading, places: Sequence[Place]
) -> bool:
    """Whether an ordinary word, such as `page`, stands for the definition of that name."""
    kind = view.kind(places[0])
    if not mention.text.islower():
        # Where every noun has a capital, as in German, one shows nothing.
        sentence = " ".join(each.text for each in reading.parts if each.sentence == part.sentence)
        capitals = set(re.findall(r"[a-z,] ([A-Z][a-z]+)\b", sentence))
        is_noun = mention.text.istitle() and len(capitals - {m.text for m in reading.mentions}) > 1
        is_start = part.text.startswith(mention.text) and kind not in (*CONTAINERS, *VALUES)
        return not (is_noun or is_start)
    scope = [s.path for m in part.mentions if m.kind in ("file", "folder") for s in m.places]
    if scope:
        return any(in_scope(place.path, scope) for place in places)
    symbols = (m for m in reading.mentions if m.kind == "symbol")
    sure = [m for m in symbols if not (m.plain and m.text.islower())]
    others = [Place(site.path, site.symbol) for other in sure for site in other.places[:1]]
    if any(f"{place.symbol}".startswith(f"{o.symbol}.") for place in places for o in others):
        return True
    if any(mention.text in identifiers(view.source(other)) for other in others):
        return False
    if beside := [other for other in sure if other in part.mentions]:
        clause = next(words for words in split_clauses(part.text) if mention.text in words)
        at_joint = mention.text in (*clause.split()[:2], clause.strip(" ,.").split()[-1])
        return at_joint and not any(other.text in clause for other in beside)
    best = [found for found, _ in view.loom.rank_symbols(part.text, 8) if not is_test(found.path)]
    return bool(best) and best[0].symbol.name == mention.text
