"""Hold a change to one part of the request: each thing that the part mentions is accounted for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from agents.deck.obligations.doubts import Doubts
from agents.deck.obligations.edits import Edit, EditedFile, holds, is_prose, short_name
from agents.deck.obligations.project import ChangedProject
from agents.deck.obligations.values import has_value, sets_only_literals
from agents.deck.request import Mention, Part, Reading, Site, english
from agents.deck.request.mentions import is_test
from agents.deck.request.parts import MentionRole
from context_loom.words import split_words

LONG_REQUEST = 6
"""Sentences. In a request this long, most names are background."""


@dataclass(frozen=True)
class Gap:
    """Something that a part asks for and the change lacks."""

    reason: str
    site: Site | None = None


@dataclass
class PartJudge:
    part: Part
    reading: Reading
    edit: Edit
    project: ChangedProject
    doubts: Doubts

    def gaps(self) -> Iterator[Gap]:
        rules = {
            "symbol": self._symbol,
            "file": self._file,
            "folder": self._file,
            "name": self._name,
            "value": self._value,
        }
        for mention in self.part.mentions:
            judged = self.part.kind == "change" or (mention.kind == "symbol" and not mention.plain)
            if judged and mention.role not in ("keep", "source"):
                yield from rules[mention.kind](mention)
        if self.part.kind == "change" and english.WRITING_TESTS.search(self.part.text):
            tested = (
                is_test(f.path) or re.search("(?i)test|assert|>>>", f.added) for f in self.edit
            )
            if not any(tested):
                yield Gap("No test has been written.")
        if self.part.kind == "change" and not self._anchored:
            yield from self._unanchored()

    def evidence(self) -> str:
        sites = [s for m in self.part.mentions for s in m.places if self.edit.touches(s)]
        paths = [s.path for s in sites] or [file.path for file in self._files or self.edit]
        return f"changed {', '.join(list(dict.fromkeys(paths))[:4])}"

    def _symbol(self, mention: Mention) -> Iterator[Gap]:
        name, site = mention.text, self._site(mention)
        if mention.role == "remove" or self._was_copied(mention):
            yield from self._gone(mention)
        elif self._touched(mention):
            if self._only_commented(mention):
                yield Gap(f"Only comments have changed in `{name}`.", site)
        elif not self._involves(mention) and not self._is_chance(mention):
            role = self.doubts.role(self.part, mention, self._presumed(mention))
            if role in ("target", "remove"):
                yield Gap(f"`{name}` in {site.path} has not changed.", site)

    def _gone(self, mention: Mention) -> Iterator[Gap]:
        site = self._site(mention)
        if not any(map(self.edit.removes, mention.places)):
            yield Gap(f"`{mention.text}` is still in {site.path}.", site)

    def _was_copied(self, mention: Mention) -> bool:
        """Its code is now under a new name or in a new place, as after half a rename or move."""
        site = self._site(mention)
        if self.edit.removes(site) or not self.edit.new_definitions or self.part.kind != "change":
            return False
        twin = self.edit.twin_of(mention.text, self.project.before(site.path).code(site.symbol))
        if twin is None or english.COPYING.search(self._sentence):
            return False
        new_name = short_name(twin.symbol)
        meant = new_name == mention.text or holds(self._sentence, new_name)
        return meant and self.doubts.role(self.part, mention, "remove") == "remove"

    def _only_commented(self, mention: Mention) -> bool:
        files = [(self.edit.files[s.path], s) for s in mention.places if self.edit.touches(s)]
        if any(file.before.code(s.symbol) != file.after.code(s.symbol) for file, s in files):
            return False
        # A change of layout alone, such as indentation, leaves the tokens as they were too.
        if all(file.added.split() == file.removed.split() for file, _ in files):
            return False
        request = " ".join(part.text for part in self.reading.parts)
        return (
            self.part.firm
            and not english.DOCUMENTING.search(request)
            and not any(
                m.kind == "value" and has_value(self._removed, m.text) for m in self.part.mentions
            )
            and not self._involves(mention)
            and self.doubts.confirm(f"Does “{self.part.text}” ask for more than a comment?")
        )

    def _involves(self, mention: Mention) -> bool:
        """The change uses the definition, or alters code that calls it or that it calls."""
        taken = self._taken(mention)
        for file in self._files:
            if holds(self._without(file, taken), mention.text):
                return True
        changed = {short_name(n) for f in self._files for n in f.innermost if n not in taken}
        return any(self.project.reaches(site, changed) for site in mention.places[:8])

    def _without(self, file: EditedFile, taken: set[str]) -> str:
        """The changed lines, and the changed definitions that nothing else has a claim on."""
        free = [file.after.definitions.get(n, "") for n in file.innermost if n not in taken]
        own = {line for name in taken for line in file.before.definitions.get(name, "").split("\n")}
        lines = (line for line in f"{file.added}\n{file.removed}".split("\n") if line not in own)
        spoken = [file.added, file.removed] if len(self._orders) == 1 else list(lines)
        # A file's other definitions and comments may spell the name where it is defined.
        return (
            "\n".join([*free, *spoken])
            if file.touched or not file.is_code
            else file.added + file.removed
        )

    def _is_chance(self, mention: Mention) -> bool:
        """An ordinary word counts only in a part that nothing else in the change speaks for."""
        if not mention.plain:
            # In "make a as strict as b", b is not what is to change. In "a and b" it is.
            before, _, after = self.part.text.partition(mention.text)
            first = mention is self.part.mentions[0] or re.match(r"\W*(?:,| and)", after)
            aside = not (first or english.LISTING.search(before)) and english.is_english(before)
            return aside and any(self._touched(m) for m in self.part.mentions if m.kind == "symbol")
        return self._anchored or len(self._orders) == 1 or self._has_own_hunk or not self.part.firm

    def _presumed(self, mention: Mention) -> MentionRole:
        if self._about_failing_tests or self._siblings_changed(mention):
            return "source"
        if self.part.kind == "context":
            pointed_at = not any(order.mentions for order in self._orders)
            subject = (
                self.part.text.lstrip("`").partition(" ")[0].strip("`()").endswith(mention.text)
            )
            faulty = subject and pointed_at and not english.SOUND.search(self.part.text)
            return "target" if faulty else "source"
        long = self.reading.parts[-1].sentence >= LONG_REQUEST
        return "source" if long and not self.part.firm else "target"

    def _siblings_changed(self, mention: Mention) -> bool:
        """The part names the file too, and all around the definition has changed: an exception."""
        return bool(mention.kind == "symbol" and self.edit_is_broad(mention))

    def edit_is_broad(self, mention: Mention) -> bool:
        site = self._site(mention)
        file = self.edit.files.get(site.path)
        named = {m.text for m in self.reading.mentions}
        others = [
            name
            for name in (file.innermost if file else ())
            if file
            and short_name(name) not in named
            and not holds(file.before.definitions.get(name, mention.text), mention.text)
        ]
        wide = any(m.kind in ("file", "folder") or len(m.places) > 1 for m in self.part.mentions)
        return len(others) >= 2 and wide

    def _file(self, mention: Mention) -> Iterator[Gap]:
        site, name = self._site(mention), mention.text.rpartition("/")[2]
        if mention.role == "remove" and mention.exists:
            yield from self._gone(mention)
            return
        created = not mention.exists and any(f"/{f.path}".endswith(f"/{name}") for f in self.edit)
        spelt = name and any(name in f.added + f.removed for f in self.edit if f.is_code)
        if self._touched(mention) or created or spelt or mention.kind == "folder":
            return
        written = is_prose(site.path) or self.project.is_source(site.path)
        presumed = self._presumed(mention) if written or not self._anchored else "source"
        ordered = english.PLACING.search(self.part.text.partition(mention.text)[0])
        if mention.exists and self._anchored and not (is_prose(site.path) and ordered):
            presumed = "source" if not ordered else presumed
        if self.project.uses(site.path, self.edit) and not (self.part.firm and ordered):
            return
        if self.doubts.role(self.part, mention, presumed) in ("target", "remove"):
            state = "has not changed" if mention.exists else "has not been created"
            yield Gap(f"{site.path} {state}.", site)

    def _name(self, mention: Mention) -> Iterator[Gap]:
        name = mention.text
        if mention.role == "remove":
            if mention.exists and name not in self._removed:
                yield Gap(f"`{name}` has not been removed.")
        elif self._spelt(mention):
            yield from self._unused(mention)
        elif not mention.exists and self._presumed(mention) == "target":
            # An error's name in a complaint is what must stop happening.
            complaint = english.COMPLAINT.search(self.part.text.partition(name)[0]) or (
                not self.part.firm and english.is_english(self.part.text)
            )
            if not complaint and self.doubts.confirm(f"Must `{name}` appear in the changed code?"):
                yield Gap(f"`{name}` is nowhere in the changed code.")

    def _unused(self, mention: Mention) -> Iterator[Gap]:
        """A new definition is used where the same sentence says."""
        name = mention.text
        new = [site for site in self.edit.new_definitions if short_name(site.symbol) == name]
        if not new or mention.exists:
            return
        file = self.edit.files[new[0].path]
        own = file.after.definitions[new[0].symbol]
        code = file.after.code(new[0].symbol)
        if code[-2:-1] == ["="] and len(code[-1]) > 5 and code[-1][0] in "\"'":
            left = sum(token == code[-1] for _, token in file.after.tokens) > 1
            if left and self.doubts.confirm(f"Must `{name}` take the place of {code[-1]}?"):
                yield Gap(
                    f"{code[-1]} is still spelt out in {file.path}, where `{name}` is meant.",
                    Site(path=file.path),
                )
        clauses = [part for part in self._orders if 0 <= part.sentence - self.part.sentence <= 1]
        for part in clauses:
            told = (
                english.USING.search(part.text)
                if english.is_english(part.text)
                else part.sentence == self.part.sentence
            )
            for user in part.mentions if told else ():
                sites = [s for s in user.places if s.symbol and self.edit.touches(s)]
                texts = [
                    self.edit.files[s.path].after.definitions.get(s.symbol, name) for s in sites
                ]
                unused = texts and not any(holds(text, name) for text in texts)
                if (
                    unused
                    and not holds(own, user.text)
                    and self.doubts.confirm(f"Must `{user.text}` use `{name}`?")
                ):
                    yield Gap(f"`{user.text}` does not use `{name}`.", sites[0])

    def _value(self, mention: Mention) -> Iterator[Gap]:
        value = mention.text
        if self._spelt(mention) or self._presumed(mention) != "target":
            return
        values = [m for m in self.part.mentions if m.kind == "value"]
        # In a report, or beside other values, a value is usually an example.
        stated = english.SETTING.search(self.part.text.partition(value)[0])
        if english.is_english(self.part.text) and not (stated and self.part.firm):
            return
        if mention is not values[-1] and not stated:
            return
        other_value = sets_only_literals(self.edit)
        no_trace = len(self._orders) > 1 and not self._anchored and not self._has_own_hunk
        if (other_value or no_trace) and self.doubts.confirm(
            f"Must the value {value} be written in the changed code, just so?"
        ):
            yield Gap(f"The value {value} is nowhere in the change.")

    def _unanchored(self) -> Iterator[Gap]:
        """A part that names nothing changed rides on the others' hunks, if they may be its own."""
        if self._has_own_hunk or self._about_failing_tests:
            return
        if not self._files and (self.part.firm or self.part is self._orders[0]):
            if self.doubts.confirm(f"Does “{self.part.text}” ask for a change to the code itself?"):
                yield Gap(f"Only {', '.join(self.edit.files)} changed, and not the code.")
        elif self.part.firm and english.FURTHER.match(self.part.text) and len(self._orders) > 1:
            question = f"Is “{self.part.text}” about other code than the rest of the request?"
            if self.doubts.confirm(question):
                yield Gap("Nothing in the change is for this part.")

    def _touched(self, mention: Mention) -> bool:
        return any(map(self.edit.touches, mention.places))

    def _spelt(self, mention: Mention) -> bool:
        """In the changed lines or definitions that count for this part."""
        if mention.kind == "value":
            return any(has_value(text, mention.text) for text in self._texts)
        wanted = re.sub(r"[-_]", "", mention.text).casefold()
        return any(wanted in re.sub(r"[-_]", "", text).casefold() for text in self._texts)

    def _site(self, mention: Mention) -> Site:
        """Of several namesakes, the one that the change or the request points at."""
        paths = {s.path for m in self.reading.mentions if m.kind == "file" for s in m.places}
        return min(
            mention.places,
            key=lambda s: (not self.edit.touches(s), s.path not in paths, is_test(s.path)),
        )

    def _taken(self, besides: Mention | None = None) -> set[str]:
        """The changed definitions that are there for something else that the request names."""
        parts = self._orders if self.part.kind == "change" else ()
        return {
            site.symbol
            for part in parts
            for mention in part.mentions
            if mention is not besides and (part is not self.part or not mention.plain)
            for site in mention.places
            if site.symbol and self.edit.touches(site)
        }

    @cached_property
    def _anchored(self) -> bool:
        """Something that the part names is in the change."""
        mentions = (m for m in self.part.mentions if m.role not in ("keep", "source"))
        return any(self._touched(m) if m.places else self._spelt(m) for m in mentions)

    @cached_property
    def _has_own_hunk(self) -> bool:
        """Some of the change shares words with this part, or is there for no other part."""
        words = {w for w in split_words(self.part.text) if len(w) > 2} - english.SMALL_WORDS
        others = [part for part in self._orders if part is not self.part]
        mentions = [mention for part in others for mention in part.mentions]
        values = [m.text for m in mentions if m.kind in ("value", "name")]
        taken = self._taken()
        for file in self._files:
            changed = set(split_words(file.added)) ^ set(split_words(file.removed))
            free = [n for n in file.innermost if n not in taken and short_name(n) not in values]
            hunks = ["\n".join(new) for _, new in file.hunks]
            explained = all(any(has_value(hunk, value) for value in values) for hunk in hunks)
            named = any(site == Site(path=file.path) for m in mentions for site in m.places)
            if words & changed or ((free or not (file.touched or named)) and not explained):
                return True
        return False

    @cached_property
    def _files(self) -> list[EditedFile]:
        """Documents and tests are evidence only for a part that is about them."""
        named = [site.path for m in self.part.mentions if self._is_target(m) for site in m.places]
        documents = any(
            is_prose(site.path) and part is not self.part
            for part in self.reading.parts
            for mention in part.mentions
            for site in mention.places
        )
        about_code = documents or any(
            m.kind == "symbol" and not m.plain for m in self.reading.mentions
        )
        prose = english.DOCUMENTING.search(self.part.text) or not about_code
        tests = (
            any(english.TESTS.search(part.text) for part in self.reading.parts) or not about_code
        )
        return [
            file
            for file in self.edit
            if file.path in named
            or (prose if is_prose(file.path) else tests or not is_test(file.path))
        ]

    def _is_target(self, mention: Mention) -> bool:
        """Beside a definition, a document may be cited as the source of what is wanted."""
        if mention.role:
            return mention.role in ("target", "remove")
        cited = any(is_prose(site.path) for site in mention.places) and self._touched(mention)
        symbols = [m for m in self.part.mentions if m.kind == "symbol" and not m.plain]
        if not cited or not symbols or any(map(self._touched, symbols)):
            return True
        placed = english.PLACING.search(self.part.text.partition(mention.text)[0])
        if english.DOCUMENTING.search(self.part.text) or (
            placed and not english.WISH.search(self.part.text)
        ):
            return True
        return self.doubts.role(self.part, mention, "source") == "target"

    @cached_property
    def _texts(self) -> list[str]:
        return [
            text
            for file in self._files
            for text in (
                file.path,
                file.added,
                file.removed,
                *(file.after.definitions.get(n, "") for n in file.innermost),
            )
        ]

    @cached_property
    def _removed(self) -> str:
        return "\n".join(file.removed for file in self.edit)

    @cached_property
    def _orders(self) -> list[Part]:
        return [part for part in self.reading.parts if part.kind == "change"]

    @cached_property
    def _sentence(self) -> str:
        return " ".join(p.text for p in self.reading.parts if p.sentence == self.part.sentence)

    @property
    def _about_failing_tests(self) -> bool:
        """There the checks decide."""
        return self.reading.fixes_tests and bool(english.TESTS.search(self._sentence))
