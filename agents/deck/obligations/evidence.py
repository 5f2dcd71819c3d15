"""What in a change speaks for one part of the request."""

import re
from dataclasses import dataclass
from functools import cached_property

from agents.deck.obligations.doubts import Doubts
from agents.deck.obligations.edits import Edit, EditedFile, holds, is_prose, short_name
from agents.deck.obligations.project import ChangedProject
from agents.deck.obligations.values import has_value
from agents.deck.request import Mention, Part, Reading, Site, english
from agents.deck.request.parts import MentionRole
from agents.frozen import frozen
from agents.workspace.checks.sources import is_test
from context_loom.words import split_words

LONG_REQUEST = 6
"""Sentences. In a request this long, most names are background."""


@frozen
class Gap:
    """Something that a part asks for and the change lacks."""

    reason: str
    site: Site | None = None


@dataclass
class PartEvidence:
    part: Part
    reading: Reading
    edit: Edit
    project: ChangedProject
    doubts: Doubts

    @property
    def summary(self) -> str:
        sites = [s for m in self.part.mentions for s in m.places if self.edit.touches(s)]
        paths = [s.path for s in sites] or [file.path for file in self.files or self.edit]
        return f"changed {', '.join(list(dict.fromkeys(paths))[:4])}"

    @cached_property
    def orders(self) -> list[Part]:
        return [part for part in self.reading.parts if part.kind == "change"]

    @cached_property
    def sentence(self) -> str:
        return " ".join(p.text for p in self.reading.parts if p.sentence == self.part.sentence)

    @property
    def is_about_failing_tests(self) -> bool:
        """There the checks decide."""
        return self.reading.fixes_tests and bool(english.TESTS.search(self.sentence))

    @cached_property
    def files(self) -> list[EditedFile]:
        """Those that count. Documents and tests count only for a part that is about them."""
        named = [site.path for m in self.part.mentions if self._is_target(m) for site in m.places]
        about_code = any(map(self._claims_documents, self.reading.parts)) or any(
            m.kind == "symbol" and not m.plain for m in self.reading.mentions
        )
        prose = not about_code or english.DOCUMENTING.search(self.part.wording)
        tests = not about_code or any(english.TESTS.search(p.text) for p in self.reading.parts)
        cited = [s.path for m in self.reading.mentions if m.role == "source" for s in m.places]
        return [
            file
            for file in self.edit
            if file.path in named
            or (
                prose and file.path not in cited
                if is_prose(file.path)
                else tests or not is_test(file.path)
            )
        ]

    @cached_property
    def is_anchored(self) -> bool:
        """Something that the part names is in the change."""
        mentions = (m for m in self.part.mentions if m.role not in ("keep", "source"))
        return any(self.touches(m) if m.places else self.spells(m) for m in mentions)

    @cached_property
    def has_own_hunk(self) -> bool:
        """Some of the change shares words with this part, or is there for no other part."""
        words = {w for w in split_words(self.part.text) if len(w) > 2} - english.SMALL_WORDS
        others = [m for part in self.orders if part is not self.part for m in part.mentions]
        values = [m.text for m in others if m.kind in ("value", "name")]
        taken = self._taken()
        for file in self.files:
            changed = set(split_words(file.added)) ^ set(split_words(file.removed))
            free = [n for n in file.innermost if n not in taken and short_name(n) not in values]
            hunks = ["\n".join(new) for _, new in file.hunks]
            explained = all(any(has_value(hunk, value) for value in values) for hunk in hunks)
            named = any(site == Site(path=file.path) for m in others for site in m.places)
            if words & changed or ((free or not (file.touched or named)) and not explained):
                return True
        return False

    def lead_up(self, mention: Mention) -> str:
        return self.part.text.partition(mention.text)[0]

    def touches(self, mention: Mention) -> bool:
        return any(map(self.edit.touches, mention.places))

    def spells(self, mention: Mention) -> bool:
        """A name or value is in the changed lines or definitions. `--dry-run` meets `dry_run`."""
        if mention.kind == "value":
            return any(has_value(text, mention.text) for text in self._texts)
        return any(_folded(mention.text) in _folded(text) for text in self._texts)

    def involves(self, mention: Mention) -> bool:
        """The change uses the definition, or alters code that calls it or that it calls."""
        taken = self._taken(mention)
        for file in self.files:
            free = [file.after.definitions.get(n, "") for n in file.innermost if n not in taken]
            lines = set(file.added.split("\n")) ^ set(file.removed.split("\n"))
            # On a line that another part changed, a name that was there already is no news.
            was_there = any(holds(file.before.definitions.get(n, ""), mention.text) for n in taken)
            texts = free if was_there and len(self.orders) > 1 else [*free, *lines]
            if any(holds(text, mention.text) for text in texts):
                return True
        changed = {short_name(n) for f in self.files for n in f.innermost if n not in taken}
        return any(self.project.reaches(site, changed) for site in mention.places[:8])

    def changes_all_around(self, mention: Mention) -> bool:
        """The definition's neighbours have changed, so it may be named as an exception."""
        file = self.edit.files.get(self.site(mention).path)
        if not file or mention.kind != "symbol":
            return False
        named = {m.text for m in self.reading.mentions}
        unrelated = [
            name
            for name in file.innermost
            if short_name(name) not in named
            and not holds(file.before.definitions.get(name, mention.text), mention.text)
        ]
        wide = any(m.kind in ("file", "folder") for m in self.part.mentions)
        return len(unrelated) >= (2 if wide else 3)

    def singles_out(self, mention: Mention) -> bool:
        """Every function in the file has changed, so why name one but to except it?"""
        file = self.edit.files[self.site(mention).path]
        functions = {s.qualified for s in file.before.symbols if s.kind == "function"}
        everywhere = len(functions) > 2 and functions.issubset(file.touched)
        return everywhere and not english.is_english(self.part.text)

    def may_except(self, mention: Mention) -> bool:
        """Outside English, "change a and b" and "change a, and not b" look alike in the code."""
        named = {m.text for m in self.reading.mentions if m.kind == "symbol" and self.touches(m)}
        request = " ".join(part.text for part in self.reading.parts)
        if mention.text not in named or len(named) < 2 or not english.is_foreign(request):
            return False
        listed = " or ".join(f"`{name}`" for name in sorted(named))
        return self.doubts.confirm(f"Does the request forbid changing {listed}?", presumed=False)

    def site(self, mention: Mention) -> Site:
        """Of several namesakes, the one that the change or the request points at."""
        paths = {s.path for m in self.reading.mentions if m.kind == "file" for s in m.places}
        return min(
            mention.places,
            key=lambda s: (not self.edit.touches(s), s.path not in paths, is_test(s.path)),
        )

    def presumed_role(self, mention: Mention) -> MentionRole:
        """For something that the change does not account for."""
        if self.is_about_failing_tests or (mention.places and self.changes_all_around(mention)):
            return "source"
        if self.part.kind == "context":
            # "total is wrong. Fix it."
            return "source" if any(order.mentions for order in self.orders) else "target"
        long = self.reading.parts[-1].sentence >= LONG_REQUEST
        return "source" if long and not self.part.firm else "target"

    def _taken(self, besides: Mention | None = None) -> set[str]:
        """The changed definitions that are there for something else that the request names."""
        return {
            site.symbol
            for part in (self.orders if self.part.kind == "change" else ())
            for mention in part.mentions
            if mention is not besides and (part is not self.part or not mention.plain)
            for site in mention.places
            if site.symbol and self.edit.touches(site)
        }

    def _claims_documents(self, other: Part) -> bool:
        """In "fix the title and the date in the README" the file is for both clauses."""
        names = [m for m in other.mentions if any(is_prose(site.path) for site in m.places)]
        shared = other.sentence == self.part.sentence and english.SHARED_PLACE.match(other.text)
        claims = other.kind == "change" and other is not self.part and not shared
        return claims and bool(names)

    def _is_target(self, mention: Mention) -> bool:
        """Beside a definition, a document may be cited as the source of what is wanted."""
        if mention.role:
            return mention.role in ("target", "remove")
        cited = any(is_prose(site.path) for site in mention.places) and self.touches(mention)
        symbols = [m for m in self.part.mentions if m.kind == "symbol" and not m.plain]
        if not cited or not symbols or any(map(self.touches, symbols)):
            return True
        placed = english.PLACING.search(self.lead_up(mention))
        if english.DOCUMENTING.search(self.part.wording) or (
            placed and not english.WISH.search(self.part.text)
        ):
            return True
        return self.doubts.role(self.part, mention, "source") == "target"

    @cached_property
    def _texts(self) -> list[str]:
        texts = []
        for file in self.files:
            texts += [file.path, file.added, file.removed]
            texts += (file.after.definitions.get(name, "") for name in file.innermost)
        return texts


def _folded(text: str) -> str:
    return re.sub(r"[-_]", "", text).casefold()
