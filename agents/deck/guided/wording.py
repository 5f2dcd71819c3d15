"""What a request shows on its face: names, paths, literals, and hints of what it wants.

A hint only decides what the model is shown or asked. What the model writes is the edit.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from context_loom.words import split_words

MOST_NAMES = 200
LONGEST_READ = 2_000
"""Characters that are read for hints. What follows is pasted material."""
KINDS = r"(?:function|method|helper|class|constant|variable|property|test|func|fn|struct)"
GLUE = frozenset(
    split_words("""
    a about after all also an and any are as at be before but by can could do does each every for
    from has have here how i if in inside instead into is it its just me must my no not now of on
    one only or our out please should so some that the their them then there these they this to too
    up us we what when where which who why will with within would you
    """)
)
WHOLE = GLUE | frozenset(
    split_words("""
    function method helper class constant variable setting definition code def func fn struct
    whole entire unused old dead obsolete deprecated file module
    """)
)
"""Words that can stand beside a name without singling out a part of the thing."""
_SWEEPING = frozenset(
    split_words("""
    add write need missing file function method public doc docstring comment document jsdoc type
    hint annotate annotation
    """)
)
_PATH = re.compile(r"(?<![\w./@-])@?((?:[\w.-]+/)*[\w-]*(?:\.[\w-]+)*\.[A-Za-z]\w{0,9})(?![\w/(])")
_TAG = re.compile(
    r"""(?: (?:in|to|of|from))?(?:^|\s)@(?:"[^"\n]+"|[\w./:-]*[/.:][\w./:-]*(?<![.:]))(?!\()"""
)
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*(?!\w)", re.ASCII)
_LITERAL = re.compile(
    r"""(?<!\w)(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`|[‘“„«](.{1,200}?)[’”“»])(?!\w)"""
)
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)*")
_ENGLISH = re.compile(
    r"\b(?:the|to|is|it|and|of|for|that|should|from|when|with|if|as|has|needs|we|use|make|not"
    r"|fix|have|let|using|or|on|at|by|are|this|now|me|my|our)\b"
)
_REMOVAL = (
    r"delet|remov|drop|rid\b|unused|dead|obsolete|eras|elimin|scrap|kill|ditch|discard|purge|nuke"
    r"|no longer (?:need|use|call|requir|want)|(?:need|use|call).*any ?more|never (?:used|called)"
    r"|(?:take|throw|rip|cut|strip)\b.*\b(?:out|away)\b|nobody|can go"
    r"|(?:must|should|to) go\W*$|(?:not|\w+n't) need|unneeded|retire|toss|axe\b"
    r"|lösch|entfern|supprim|borra|rimuov|apag|verwijder|удал"
)
_NOT_NEGATED = r"(?<!n['’]t )(?<!not )(?<!never )(?<!without )"
_NEW_VALUE = re.compile(r"(?:\b(?:to|with|be|as|into|returns?|say|read)|=|->|→)\s*$", re.I)


@dataclass(frozen=True)
class Name:
    """A word of the request that could name something, with the text on each side of it."""

    text: str
    before: str
    after: str

    @property
    def last(self) -> str:
        return re.split(r"\.|::", self.text)[-1]

    @property
    def is_marked(self) -> bool:
        """Whether it is written as code is, so that it cannot be an ordinary word."""
        spelt = re.search(r"[_.:$]|[a-z][A-Z]|[A-Za-z]\d", self.text)
        return bool(spelt) or self.after.startswith(("(", "`"))

    def follows(self, pattern: str) -> bool:
        return bool(re.search(rf"(?:^|\W)(?:{pattern})[\s`'\"]*$", self.before, re.I))

    def precedes(self, pattern: str) -> bool:
        return bool(re.match(rf"(?:\(\))?[\s`'\"]*(?:{pattern})(?!\w)", self.after, re.I))

    @property
    def is_setting(self) -> bool:
        """Whether the request is about something inside it, as with `from total`."""
        inside = self.follows(rf"(?:in|inside|within|from|(?<!rid )of)(?: the)?(?: {KINDS})?")
        return inside or self.after.startswith(("'s", "’s"))

    @property
    def gains_docs(self) -> bool:
        """As with `add a docstring to total`."""
        return self.follows("(?:docstring|comment|hint)s? to")


@dataclass(frozen=True)
class Wording:
    text: str

    @cached_property
    def prose(self) -> str:
        """The request without its file tags."""
        return _TAG.sub("", self.text)

    @cached_property
    def names(self) -> list[Name]:
        text = self.prose
        matches = list(_NAME.finditer(text))[:MOST_NAMES]
        return [Name(m[0], text[: m.start()][-60:], text[m.end() : m.end() + 60]) for m in matches]

    @cached_property
    def identifiers(self) -> frozenset[str]:
        return identifiers(self.prose)

    @cached_property
    def words(self) -> frozenset[str]:
        """The stems that carry meaning."""
        return frozenset(split_words(self.prose)) - GLUE

    @cached_property
    def paths(self) -> list[str]:
        """All that is shaped like a file's path, which `Cart.total` is too."""
        return list(dict.fromkeys(_PATH.findall(self.text)))

    @property
    def literals(self) -> list[str]:
        return [match[match.lastindex or 0] for match in _LITERAL.finditer(self.prose)]

    @property
    def sought(self) -> list[str]:
        """The quoted texts that are meant to be in the project already."""
        old = (match for match in _LITERAL.finditer(self.prose) if not self._is_new(match))
        return [match[match.lastindex or 0] for match in old]

    @property
    def numbers(self) -> list[str]:
        return _NUMBER.findall(self.prose)

    @property
    def new_numbers(self) -> list[str]:
        """Those that something is to become."""
        return [match[0] for match in _NUMBER.finditer(self.prose) if self._is_new(match)]

    def _is_new(self, value: re.Match[str]) -> bool:
        return bool(_NEW_VALUE.search(self.prose[max(value.start() - 12, 0) : value.start()]))

    def hints(self, pattern: str) -> bool:
        """Whether a word starts this way, outside the names that are written as code."""
        return bool(re.search(rf"\b(?:{pattern})", self._plain, re.I))

    @cached_property
    def _plain(self) -> str:
        return re.sub(r"[\w.]*(?:_|\w\.\w|(?-i:[a-z][A-Z]))[\w.]*", "x", self.prose[:LONGEST_READ])

    def relates_to(self, text: str) -> bool:
        return not self.words.isdisjoint(split_words(text))

    @property
    def is_foreign(self) -> bool:
        """Whether the hints, which are English, may be of no use."""
        bare = _LITERAL.sub("", self.prose).lower()
        plain = _ENGLISH.search(bare)
        return not (plain or self.adds or self.removes or self.renames)

    @property
    def adds(self) -> bool:
        return self.hints(
            r"(?:add|append|insert|create|write|implement|define|give|new|needs? an?)\b"
        )

    @property
    def adds_definition(self) -> bool:
        return self.adds and self.hints(rf"an?(?: \w+){{0,2}} {KINDS}\b(?! doc)")

    @property
    def creates(self) -> bool:
        return self.hints("create|new (?:file|module)")

    @property
    def removes(self) -> bool:
        return self.hints(f"{_NOT_NEGATED}(?:{_REMOVAL})")

    @property
    def has_condition(self) -> bool:
        return self.hints(r"(?:when|if|unless)\b")

    @property
    def renames(self) -> bool:
        return self.hints("renam")

    @property
    def is_about_files(self) -> bool:
        """Whether it holds paths and no more than a verb that deletes or moves them."""
        rest = self.words - WHOLE - set(split_words(" ".join([*self.paths, "get"])))
        within = re.search(r"\b(?:in|inside|from|(?<!rid )of)\b", self.text, re.I)
        moves = self.renames or self.hints(r"move\b")
        return bool(self.paths) and (self.removes or moves) and not within and len(rest) <= 1

    @property
    def touches_docs(self) -> bool:
        return self.documents or self.hints(r"docs?\b|[ck]omm?ent|dokument|typo|spell|descri|todo")

    @property
    def documents(self) -> bool:
        return self.hints(r"doc[ -]?(?:string|comment)|(?:un)?document(?:ed|ation)?\b|j\w*doc\b")

    @property
    def annotates(self) -> bool:
        return self.hints(r"type[ -]?hint|annotat|types\b.*\bsignature") and not self.removes

    @property
    def is_sweeping(self) -> bool:
        """Whether it is about all functions: it says so, or says nothing to single one out."""
        everywhere = self.hints(r"(?:every|each|all)(?: \w+){0,3} (?:function|method)")
        rest = self.words - _SWEEPING - set(split_words(" ".join(self.paths)))
        plural = self.annotates or self.hints(r"doc[ -]?(?:string|comment)s|document\b|jsdoc")
        return everywhere or (plural and not rest)

    @property
    def asks_for_more(self) -> bool:
        """Whether documentation or annotations are only a part of what is wanted."""
        second = self.hints(r"(?:and|then|also) (?:make|add|fix|raise|rename|remove|handle|use)\b")
        return second or (self.documents and self.annotates)

    @property
    def touches_types(self) -> bool:
        return self.hints("typ|tipo|annot|hint|signature")


def identifiers(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z_$][\w$]*", text, re.ASCII))
