"""Each part needs evidence of its own: a name, a word or a hunk that is there for no other part."""

from collections.abc import Iterator

from agents.deck.obligations.edits import EditedFile, holds, is_prose, short_name
from agents.deck.obligations.evidence import Gap, PartEvidence
from agents.deck.obligations.values import has_value, literal_hunks
from agents.deck.request import Mention, Part, Site, english
from agents.deck.request.questions import ClosedQuestion
from agents.deck.request.sentences import split_clauses
from agents.frozen import frozen
from agents.workspace.checks.sources import is_test
from context_loom.words import split_words


def unserved(found: PartEvidence) -> Iterator[Gap]:
    part = found.part
    if found.is_about_failing_tests:
        return
    if not found.files and not found.is_anchored and (part.firm or part is found.orders[0]):
        if found.doubts.confirm(f"Does “{part.text}” ask for a change to the code itself?"):
            yield Gap(f"Only {', '.join(found.edit.files)} changed, and not the code.")
    elif len(found.orders) > 1 and not _Share(found, part).is_evident:
        if gap := next(_other_code(found), None):
            yield gap
        elif not _has_spare_hunk(found) and not _is_confirmed(found):
            yield Gap("Nothing in the change is for this part.")
    elif sum(len(file.hunks) for file in found.edit) == 1 and part.firm:
        # "Take None and reject negatives" is one part, since its second half names nothing.
        for clause in split_clauses(part.text)[1:]:
            words = set(split_words(clause)) - english.SMALL_WORDS
            is_order = clause.startswith("and ") and len(clause.split()) > 2
            if is_order and not words & _changed_words(found) and not _does(found):
                yield Gap(f"Nothing in the change is for “{clause.strip()}”.")


@frozen
class _Share:
    found: PartEvidence
    part: Part

    @property
    def is_evident(self) -> bool:
        changed = _changed_words(self.found)
        testing = english.TESTS.search(self.part.text) and any(map(is_test, self.found.edit.files))
        return bool(testing or self.words & changed) or any(map(self._is_own, self.part.mentions))

    @property
    def words(self) -> set[str]:
        """Those that no other part has."""
        theirs = {word for other in self._others for word in split_words(other.text)}
        own = {word for word in split_words(self.part.text) if len(word) > 2}
        tags = {
            word for m in self.part.mentions if m.kind == "file" for word in split_words(m.text)
        }
        return own - theirs - tags - english.SMALL_WORDS

    @property
    def _others(self) -> list[Part]:
        return [other for other in self.found.orders if other is not self.part]

    def _is_own(self, mention: Mention) -> bool:
        edit, theirs = self.found.edit, [m for other in self._others for m in other.mentions]
        if mention.role in ("keep", "source"):
            return False
        if mention.kind == "value":
            return any(has_value(hunk, mention.text) for hunk in _new_or_free(self.found, mention))
        first = next(p for p in self.found.orders if mention.text in (m.text for m in p.mentions))
        if first is not self.part:
            return False
        if mention.kind == "name":
            return self.found.spells(mention)
        if mention.kind == "symbol":
            return not mention.plain or self.found.touches(mention)
        # A file says little of a part if the others are at work there too.
        paths = {site.path for site in mention.places if edit.touches(site)}
        alone = len(edit.files) > 1 or self.part is self.found.orders[0]
        return bool(paths - {site.path for m in theirs for site in m.places}) and alone


def _changed_words(found: PartEvidence) -> set[str]:
    changed: set[str] = set()
    for file in found.edit:
        words = set(split_words(file.added)) ^ set(split_words(file.removed))
        if file.is_code and not english.DOCUMENTING.search(found.part.wording):
            # A comment that repeats the request does not carry it out.
            code = set(file.before.all_code) ^ set(file.after.all_code)
            words &= set(split_words(" ".join(code)))
        changed |= words
    return changed


def _new_or_free(found: PartEvidence, value: Mention) -> Iterator[str]:
    """A value that was on the changed lines already is no news, unless they changed for it."""
    yield from (file.added for file in found.edit if not has_value(file.removed, value.text))
    yield from (file.removed for file in found.edit if not has_value(file.added, value.text))
    yield from _free_hunks(found)


def _free_hunks(found: PartEvidence) -> Iterator[str]:
    """Those outside the definitions and documents that the request names."""
    named = [m for part in found.orders for m in part.mentions]
    sites = {site for mention in named for site in mention.places}
    names = {mention.text for mention in named if mention.kind == "name"}
    for file in found.files:
        if is_prose(file.path) and Site(path=file.path) in sites:
            continue
        taken = [
            name
            for name in file.touched
            if Site(path=file.path, symbol=name) in sites or short_name(name) in names
        ]
        theirs = _lines_of(file, taken)
        for old, new in file.hunks:
            if any(line.strip() and line not in theirs for line in (*old, *new)):
                yield "\n".join([*old, *new])


def _lines_of(file: EditedFile, names: list[str]) -> set[str]:
    texts = (v.definitions.get(name, "") for v in (file.before, file.after) for name in names)
    return {line for text in texts for line in text.split("\n")}


def _has_spare_hunk(found: PartEvidence) -> bool:
    """There is a free hunk for each part that has no definition or document to itself."""
    placed = (
        any(
            m.kind in ("symbol", "file")
            and any(found.edit.touches(s) and (s.symbol or is_prose(s.path)) for s in m.places)
            for m in part.mentions
        )
        or any(holds(part.text, short_name(site.symbol)) for site in found.edit.new_definitions)
        for part in found.orders
        if part is not found.part
    )
    return len(list(_free_hunks(found))) > sum(not is_placed for is_placed in placed)


def _other_code(found: PartEvidence) -> Iterator[Gap]:
    """The part seems to be about code that the change has not come near."""
    part, edit, words = found.part, found.edit, _Share(found, found.part).words
    near = [file.after.definitions.get(n, "") for file in edit for n in file.innermost]
    near += (file.added + file.removed for file in edit)
    is_far = words.isdisjoint(split_words("\n".join(near))) and not found.is_anchored
    for site in part.likely[:1] if is_far and not any(map(edit.touches, part.likely)) else ():
        name = short_name(site.symbol)
        is_whole = set(split_words(name)) <= words
        text = found.project.before(site.path).definitions.get(site.symbol, "")
        fits = is_whole or len(words & set(split_words(text))) > 1 or english.WISH.search(part.text)
        changed = {short_name(n) for file in edit for n in file.innermost}
        if not fits or found.project.reaches(site, changed) or found.has_own_hunk:
            continue
        if found.doubts.confirm(f"Does “{part.text}” ask for a change in `{name}`?"):
            yield Gap(f"`{name}` in {site.path} has not changed.", site)
    if english.CALLERS.search(part.text) and not any(_free_hunks(found)):
        user = found.project.untouched_user()
        if user and found.doubts.confirm(f"Does “{part.text}” ask for a change in {user.path}?"):
            yield Gap(f"The call in {user.path} has not changed.", user)
    elif part.firm and english.FURTHER.match(part.text) and is_far and not found.has_own_hunk:
        question = f"Is “{part.text}” about other code than the rest of the request?"
        if found.doubts.confirm(question):
            yield Gap("Nothing in the change is for this part.")


def _is_confirmed(found: PartEvidence) -> bool:
    """The other parts' hunks may serve this one too. Only a reader of the code can tell."""
    part = found.part
    is_fragment = not part.firm and any(
        other.sentence == part.sentence for other in found.orders if other is not part
    )
    only_refers = part.mentions and all(m.role in ("keep", "source") for m in part.mentions)
    if part.text.endswith((":", "：")) and not part.firm:
        return True
    if is_fragment and (only_refers or english.is_english(found.sentence)):
        return True
    return _does(found)


def _does(found: PartEvidence) -> bool:
    shown = "\n".join(
        f"{file.path}, before:\n{_text(file, after=False)}\nafter:\n{_text(file, after=True)}"
        for file in found.edit
    )
    # Words that are only presumed to be an order may be background, or thanks.
    options = ("yes", "no") if found.part.firm else ("yes", "no", "it asks for no change")
    # A value that another part sets can hardly carry out an order of its own as well.
    is_own_order = found.part.firm and not english.GOING_ON.match(found.part.text)
    if is_own_order and all(literal_hunks(found.edit)) and not found.has_own_hunk:
        options = ("no", "yes")
    text = f"Does the new code do all this: “{found.part.text}”?"
    return (
        found.doubts.settle(ClosedQuestion(text, options, shown, hard=not found.part.firm)) != "no"
    )


def _text(file: EditedFile, *, after: bool) -> str:
    """The changed definitions, and the changed lines outside them."""
    source, lines = (file.after, file.added) if after else (file.before, file.removed)
    whole = "".join(source.definitions.get(name, "") for name in file.innermost)
    return "".join(f"{line}\n" for line in lines.split("\n") if line not in whole) + whole
