"""The rules that hold a change to one part: each thing that the part mentions is accounted for."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from agents.deck.obligations.edits import holds, is_prose, short_name
from agents.deck.obligations.evidence import Gap, PartEvidence
from agents.deck.obligations.shares import unserved
from agents.deck.obligations.values import has_value, literal_hunks
from agents.deck.request import Mention, Site, english
from agents.deck.request.sentences import split_clauses
from agents.workspace.checks.sources import is_test
from context_loom.parsing import language_of
from context_loom.words import split_words


def find_gaps(found: PartEvidence) -> list[Gap]:
    gaps = list(_specific_gaps(found))
    return gaps if gaps or found.part.kind != "change" else list(unserved(found))


def _specific_gaps(found: PartEvidence) -> Iterator[Gap]:
    part = found.part
    rules = {"symbol": _symbol, "file": _file, "name": _name, "value": _value}
    for mention in part.mentions:
        # Background is held only to its subject: "total is wrong".
        subject = mention.kind == "symbol" and " " not in found.lead_up(mention)
        subject = subject and not mention.plain and not english.SOUND.search(part.text)
        judged = part.kind == "change" or subject
        if judged and mention.kind in rules and mention.role not in ("keep", "source"):
            yield from rules[mention.kind](found, mention)
    if part.kind == "change":
        yield from _tests(found)
        yield from _calls_removed(found)
        yield from _each_documented(found)
        yield from _beyond_renaming(found)


def _symbol(found: PartEvidence, mention: Mention) -> Iterator[Gap]:
    name, site = mention.text, found.site(mention)
    if mention.role == "remove" or _was_copied(found, mention) or _was_disused(found, mention):
        yield from _gone(found, mention)
    elif found.touches(mention):
        if _only_comments_changed(found):
            yield Gap(f"Only comments have changed in `{name}`.", site)
    elif not found.involves(mention) and not _is_aside(found, mention):
        role = found.presumed_role(mention)
        # Of the names that are presumed to be background, only a subject is worth a question.
        if role == "target" or " " not in found.lead_up(mention):
            role = found.doubts.role(found.part, mention, role)
        if (mention.role or role) in ("target", "remove"):
            yield Gap(f"`{name}` in {site.path} has not changed.", site)


def _gone(found: PartEvidence, mention: Mention) -> Iterator[Gap]:
    site = found.site(mention)
    if not any(map(found.edit.removes, mention.places)):
        where = f"in {site.path}" if site.symbol else "there"
        yield Gap(f"`{mention.text}` is still {where}.", site)


def _was_copied(found: PartEvidence, mention: Mention) -> bool:
    """Its code is now also under a new name or in a new place: half a rename or a move."""
    site, edit = found.site(mention), found.edit
    if edit.removes(site) or not edit.new_definitions:
        return False
    twin = edit.twin_of(mention.text, found.project.before(site.path).code(site.symbol))
    if twin is None or english.COPYING.search(found.sentence):
        return False
    meant = holds(found.sentence, short_name(twin.symbol))
    return meant and found.doubts.role(found.part, mention, "remove") == "remove"


def _was_disused(found: PartEvidence, mention: Mention) -> bool:
    """It has been emptied, or only its uses are gone: half a removal, in any language."""
    site, name = found.site(mention), mention.text
    alone = all(m is mention or m.kind == "file" for m in found.part.mentions)
    if mention.role or not alone or found.edit.removes(site) or english.is_english(found.part.text):
        return False
    if found.touches(mention):
        file = found.edit.files[site.path]
        emptied, was_empty = (v.is_stub(site.symbol) for v in (file.after, file.before))
        disused = emptied and not was_empty
    else:
        lost = holds(found.edit.removed, name) and not any(holds(f.added, name) for f in found.edit)
        disused = lost and not found.edit.new_definitions
    return disused and found.doubts.role(found.part, mention, "remove") == "remove"


def _only_comments_changed(found: PartEvidence) -> bool:
    part, edit = found.part, found.edit
    if part.kind != "change" or any(
        english.DOCUMENTING.search(p.wording) for p in found.reading.parts
    ):
        return False
    if any(file.before.all_code != file.after.all_code for file in edit if not is_prose(file.path)):
        return False
    # Indentation is no token, and a quoted word may well be in a comment.
    layout = all(file.added.split() == file.removed.split() for file in edit)
    quoted = any(m.kind == "value" and has_value(edit.removed, m.text) for m in part.mentions)
    question = f"Does “{part.text}” ask for more than a comment?"
    # Only in English is it known that no comment was asked for.
    presumed = part.firm or (not english.is_foreign(part.text) and len(part.text.split()) > 3)
    return not (layout or quoted) and found.doubts.confirm(question, presumed=presumed)


def _is_aside(found: PartEvidence, mention: Mention) -> bool:
    part = found.part
    if mention.plain:
        # An ordinary word counts only in a part that nothing else in the change speaks for.
        return found.is_anchored or len(found.orders) == 1 or found.has_own_hunk or not part.firm
    # In "make a stricter than b", b is not what is to change. In "a and b" it is.
    before, _, after = part.text.partition(mention.text)
    listed = english.LISTING.search(before) or re.match(r"\W*(?:,| and)", after)
    if mention is part.mentions[0] or listed or not english.is_english(before):
        return False
    return any(found.touches(other) for other in part.mentions if other.kind == "symbol")


def _file(found: PartEvidence, mention: Mention) -> Iterator[Gap]:
    site, name, edit = found.site(mention), mention.text.rpartition("/")[2], found.edit
    if mention.role == "remove" and mention.exists:
        yield from _gone(found, mention)
        return
    new_files = (PurePosixPath(file.path) for file in edit if not file.before.text)
    created = any(name in (path.name, path.stem) for path in new_files)
    placed = bool(english.PLACING.search(found.lead_up(mention)))
    is_data = not is_prose(site.path) and not language_of(site.path)
    spelt = any(name in file.added + file.removed for file in edit if file.is_code)
    if found.touches(mention) or created or (spelt and (is_data or not placed or mention.exists)):
        return
    if found.project.uses(site.path) and not (found.part.firm and placed):
        return
    unordered = not mention.exists and not found.part.firm and english.is_english(found.part.text)
    aside = not placed and (is_data or unordered or (found.is_anchored and mention.exists))
    presumed = "source" if aside else found.presumed_role(mention)
    if aside and english.is_english(found.part.text):
        return
    if found.doubts.role(found.part, mention, presumed) in ("target", "remove"):
        state = "has not changed" if mention.exists else "has not been created"
        yield Gap(f"{site.path} {state}.", site)


def _name(found: PartEvidence, mention: Mention) -> Iterator[Gap]:
    name, part = mention.text, found.part
    if mention.role == "remove":
        if mention.exists and name not in found.edit.removed:
            yield Gap(f"`{name}` has not been removed.")
    elif found.spells(mention):
        yield from _unused(found, mention)
    elif not mention.exists and found.presumed_role(mention) == "target":
        # In a complaint, the name may be that of an error which has to stop.
        reported = not part.firm and english.is_statement(part.text)
        complaint = reported or english.COMPLAINT.search(found.lead_up(mention))
        if not complaint and found.doubts.confirm(f"Must `{name}` appear in the changed code?"):
            yield Gap(f"`{name}` is nowhere in the changed code.")


def _unused(found: PartEvidence, mention: Mention) -> Iterator[Gap]:
    """A new definition is used where the request says, and a new constant replaces its text."""
    name, edit = mention.text, found.edit
    new = next((s for s in edit.new_definitions if short_name(s.symbol) == name), None)
    if new is None or mention.exists or is_test(new.path):
        return
    file = edit.files[new.path]
    own, code = file.after.definitions[new.symbol], file.after.code(new.symbol)
    value = code[code.index("=") + 1] if "=" in code[:-1][:4] else ""
    repeated = len(value) > 5 and value[0] in "\"'" and file.after.all_code.count(value) > 1
    if repeated and found.doubts.confirm(f"Must `{name}` take the place of {value}?"):
        yield Gap(f"{value} is still spelt out where `{name}` is meant.", Site(path=new.path))
    for part in found.orders:
        distance = part.sentence - found.part.sentence
        told = english.USING.search(part.text) if english.is_english(part.text) else not distance
        for user in part.mentions if told and distance in (0, 1) else ():
            sites = [site for site in user.places if site.symbol and edit.touches(site)]
            texts = [edit.files[s.path].after.definitions.get(s.symbol, name) for s in sites]
            unused = texts and not holds(own, user.text) and not holds("\n".join(texts), name)
            if unused and found.doubts.confirm(f"Must `{user.text}` use `{name}`?"):
                yield Gap(f"`{user.text}` does not use `{name}`.", sites[0])


def _value(found: PartEvidence, mention: Mention) -> Iterator[Gap]:
    value, part = mention.text, found.part
    if found.spells(mention) or found.presumed_role(mention) != "target":
        return
    if any(
        is_test(file.path) and has_value(file.added + file.removed, value) for file in found.edit
    ):
        return
    # In a report, or before other values, a value is usually an example.
    if english.is_english(part.text) and (part.firm or english.is_statement(part.text)):
        stated = part.firm and bool(english.SETTING.search(found.lead_up(mention)))
    else:
        stated = mention is [m for m in part.mentions if m.kind == "value"][-1]
    no_trace = len(found.orders) > 1 and not found.is_anchored and not found.has_own_hunk
    question = f"Must the value {value} be written in the changed code, just so?"
    if stated and (any(literal_hunks(found.edit)) or no_trace) and found.doubts.confirm(question):
        yield Gap(f"The value {value} is nowhere in the change.")


def _tests(found: PartEvidence) -> Iterator[Gap]:
    tests = (is_test(f.path) or re.search("(?i)test|assert|>>>", f.added) for f in found.edit)
    if english.WRITING_TESTS.search(found.part.text) and not any(tests):
        yield Gap("No test has been written.")


def _calls_removed(found: PartEvidence) -> Iterator[Gap]:
    """After "drop the sleep" there are fewer calls of it, and after "swap the prints" none."""
    named = [site for m in found.part.mentions if not m.plain for site in m.places]
    sites = [site for site in named if site.symbol] or named
    sites = sites or [Site(path=f.path, symbol=name) for f in found.files for name in f.innermost]
    for word in english.removed_words(found.part.text):
        name = word.removesuffix("s")
        before, after = (
            sum(version(site.path).count_calls(name, site.symbol) for site in sites)
            for version in (found.project.before, found.project.after)
        )
        left = after and (after >= before or (word != name and named))
        if before and left and found.doubts.confirm(f"Must the calls of `{name}` go?"):
            yield Gap(f"`{name}` is still called.", sites[0])


def _each_documented(found: PartEvidence) -> Iterator[Gap]:
    """Where a change only documents a file's functions, it leaves out only the exceptions."""
    named = {mention.text for mention in found.reading.mentions}
    excepts = any(
        m.role == "keep" or found.changes_all_around(m) for m in found.part.mentions if m.places
    )
    if not (excepts or english.EVERY.search(found.part.text)):
        return
    for file in found.files:
        if not file.touched or file.before.all_code != file.after.all_code:
            continue
        for symbol in file.after.symbols:
            wanted = symbol.kind == "function" and symbol.name == symbol.qualified
            bare = not re.search(
                r'''"""|\'\'\'|^\s*(?:#|//|/\*)''', file.after.definitions[symbol.qualified]
            )
            if wanted and bare and symbol.name not in named and symbol.name[0] != "_":
                yield Gap(
                    f"`{symbol.name}` has been left out.", Site(path=file.path, symbol=symbol.name)
                )


def _beyond_renaming(found: PartEvidence) -> Iterator[Gap]:
    """A change that only renames cannot serve the clauses that speak of something else."""
    edit, part = found.edit, found.part
    names = {short_name(site.symbol) for site in edit.new_definitions}
    names &= {mention.text for mention in found.reading.mentions}
    code = [(f.before.all_code, f.after.all_code) for f in edit if f.is_code] if names else []
    if any(len(old) != len(new) for old, new in code):
        return
    swaps = {(a, b) for old, new in code for a, b in zip(old, new, strict=True) if a != b}
    if not swaps or not all(any(holds(new, name) for name in names) for _, new in swaps):
        return
    spoken = names | {old for old, _ in swaps}
    for number, clause in enumerate(split_clauses(part.text)):
        opening = not number and (part is found.reading.parts[0] or english.is_statement(clause))
        served = any(holds(clause, name) for name in spoken) or english.UPKEEP.search(clause)
        question = f"Does “{clause.strip()}” ask for more than to use the new name everywhere?"
        if not (opening or served or len(split_words(clause)) < 3) and found.doubts.confirm(
            question
        ):
            reason = f"The change only renames. It does nothing for “{clause.strip()}”."
            yield Gap(reason, edit.new_definitions[0])
