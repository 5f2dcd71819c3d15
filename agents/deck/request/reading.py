"""Read a request into parts, with no model."""

import re
from itertools import pairwise

from agents.deck.request import english
from agents.deck.request.mentions import MentionFinder
from agents.deck.request.parts import Mention, Part, PartKind, Reading
from agents.deck.request.sentences import split_clauses, split_sentences
from agents.workspace.checks.sources import is_test
from context_loom import Loom
from context_loom.words import split_words

MOST_SENTENCES = 60
"""Past this many, the middle of a request is pasted material."""
MOST_CLAUSES = 12
FEW_CHARACTERS = 40
_SHORTEST_CLAUSE = 3


def read_request(request: str, loom: Loom, *, is_step: bool = False) -> Reading:
    """`is_step`: these words are one of several orders, as in a plan."""
    with loom.one_look():
        return _read(request, MentionFinder(loom), is_step)


def _read(request: str, finder: MentionFinder, is_step: bool) -> Reading:
    sentences = split_sentences(request)
    if len(sentences) > MOST_SENTENCES:
        middle = slice(MOST_SENTENCES // 2, -MOST_SENTENCES // 2)
        sentences[middle.start - 1].pasted += (
            line for each in sentences[middle] for line in (each.text, *each.pasted)
        )
        del sentences[middle]
    parts: list[Part] = []
    for number, sentence in enumerate(sentences):
        parts += (_part(words, number, finder) for words in _clauses(sentence.text, finder))
        parts[-1] = parts[-1].model_copy(update={"material": "\n".join(sentence.pasted)})
    parts = [_in_context(part, parts) for part in parts]
    parts[1:] = [_as_exception(part, before) for before, part in pairwise(parts)]
    if is_step or sum(part.kind == "change" for part in parts) > 1:
        parts = [_with_described(part, finder) for part in parts]
    about_tests = [part for part in parts if _is_about_tests(part)]
    fixes = any(_reports_failure(part) for part in about_tests)
    changes = any(_alters_tests(part) for part in about_tests if part.kind == "change")
    bare = len(request) <= FEW_CHARACTERS and not any(part.firm or part.mentions for part in parts)
    return Reading(
        parts=tuple(parts),
        fixes_tests=fixes and not changes,
        only_about_tests=bare and bool(about_tests),
        changes_tests=changes,
    )


def may_want_a_change(request: str) -> bool:
    """False only for plain questions. It needs no index."""
    clauses = (c for sentence in split_sentences(request) for c in split_clauses(sentence.text))
    kinds = {english.kind_of(clause) for clause in clauses}
    return "change" in kinds or "answer" not in kinds


def _is_about_tests(part: Part) -> bool:
    named = any(is_test(s.path) for m in part.mentions if not m.plain for s in m.places)
    return named or bool(english.TESTS.search(part.text) or english.BUILD.search(part.text))


def _reports_failure(part: Part) -> bool:
    if english.WRITING_TESTS.search(part.text):
        return False
    said = english.STAYING.sub("", part.text)
    mended = said == part.text and english.opens_with_order(said, "fix")
    mended = mended and all(
        is_test(site.path) for m in part.mentions if not m.plain for site in m.places
    )
    return mended or bool(english.FAILING.search(f"{said} {part.material}"))


def _alters_tests(part: Part) -> bool:
    named = (m for m in part.mentions if not m.plain and m.role not in ("keep", "source"))
    aimed = any(is_test(site.path) for mention in named for site in mention.places)
    adds = english.WRITING_TESTS.search(part.text) or english.opens_with_order(part.text, "add")
    mends = _reports_failure(part) or english.opens_with_order(part.text, "fix")
    return english.alters_tests(part.text) or (aimed and not adds and not mends)


def _as_exception(part: Part, before: Part) -> Part:
    """After "every function", a few words that name one and order nothing can only except it."""
    is_bare = len(part.wording.split()) <= _SHORTEST_CLAUSE and not part.firm
    if not (is_bare and english.EVERY.search(before.text)) or part.text.startswith(
        ("and ", "incl")
    ):
        return part
    keep = {"role": "keep"}
    kept = (m.model_copy(update=keep) if m.kind == "symbol" else m for m in part.mentions)
    return part.model_copy(update={"mentions": tuple(kept)})


def _with_described(part: Part, finder: MentionFinder) -> Part:
    if part.kind != "change" or any(mention.places for mention in part.mentions):
        return part
    mentions = part.mentions + finder.described(part.text)
    likely = finder.likely(english.after_verb(part.text))
    return part.model_copy(update={"mentions": mentions, "likely": likely})


def _clauses(sentence: str, finder: MentionFinder) -> list[str]:
    """A clause stands alone if it gives an order, or names something of its own."""
    first, *rest = split_clauses(sentence)
    rest[MOST_CLAUSES:] = filter(None, ["".join(rest[MOST_CLAUSES:])])
    clauses = [first]
    for piece in rest:
        last = clauses[-1]
        kind, earlier = english.kind_of(piece), english.kind_of(last)
        named = {m.text for m in _mentions(last, finder) if m.kind != "value"}
        own = any(m.kind != "value" and m.text not in named for m in _mentions(piece, finder))
        own = own or (earlier == "change" and _speaks_of_other_code(piece, last, finder))
        long = len(piece.split()) >= _SHORTEST_CLAUSE or not piece.isascii()
        ordered = english.opens_with_order(piece) or kind in ("run", "answer", "context")
        if earlier == "answer":
            alone = ordered and english.orders_after_question(piece)
        else:
            alone = (ordered and bool(earlier or named)) or (
                own and long and bool(named or earlier)
            )
            # "Version 2.0, and f should round" sets a value before it names anything.
            is_further = (
                own and kind == "change" and piece.startswith("and ") and last.endswith(", ")
            )
            alone = alone or (is_further and _gives_only_values(_mentions(last, finder)))
        if alone:
            clauses.append(piece)
        else:
            clauses[-1] += piece
    return [clause.strip() for clause in clauses]


def _gives_only_values(mentions: tuple[Mention, ...]) -> bool:
    return {mention.kind for mention in mentions} == {"value"}


def _speaks_of_other_code(piece: str, before: str, finder: MentionFinder) -> bool:
    """As "and strip captions" does of `caption`."""
    words = set(split_words(english.after_verb(piece))) - set(split_words(before))
    names = (site.symbol.rpartition(".")[2] for site in finder.likely(english.after_verb(piece)))
    return piece.startswith("and ") and any(set(split_words(name)) <= words for name in names)


def _mentions(words: str, finder: MentionFinder) -> tuple[Mention, ...]:
    def is_only_a_word(mention: Mention) -> bool:
        once = len(re.findall(rf"\b{re.escape(mention.text)}\b", words, re.IGNORECASE)) == 1
        opens = once and english.opens_with_order(words, mention.text)
        return mention.plain and (opens or mention.text in english.JOINING_WORDS)

    def settled(mention: Mention) -> Mention:
        role = english.role_of(mention.text, words) if mention.kind != "value" else None
        plain = mention.plain and not _is_pointed_at(mention.text, words)
        if (
            plain
            and role != "source"
            and not re.search(rf"{mention.text} (?:function|method)", words)
        ):
            role = None
        return mention.model_copy(update={"role": role, "plain": plain})

    return tuple(settled(m) for m in finder.find(words) if not is_only_a_word(m))


def _is_pointed_at(word: str, words: str) -> bool:
    """Whether an ordinary word stands where only a name would."""
    # Terse English may look foreign too, so in ASCII the word has to follow a conjunction.
    opens = split_clauses(f"x {words}")[0] == "x " and words.split()[1:2] == [word]
    foreign = word.islower() and english.is_foreign(words) and (opens or not words.isascii())
    return foreign or english.stands_as_name(word, words)


def _part(words: str, sentence: int, finder: MentionFinder) -> Part:
    kind = english.kind_of(words)
    presumed: PartKind = "answer" if re.search(r"[?？؟]\W*(?:@\S+\s*)*$", words) else "change"
    return Part(
        text=words,
        kind=kind or presumed,
        firm=bool(english.SHELL_OBJECT.search(words)) if kind == "run" else kind is not None,
        mentions=_mentions(words, finder),
        sentence=sentence,
    )


def _in_context(part: Part, parts: list[Part]) -> Part:
    """Beside an order or a question, a statement is background. A wish is then in doubt."""
    sentence = [other for other in parts if other.sentence == part.sentence]
    mentions = [mention for other in sentence for mention in other.mentions]
    polite = english.POLITE.match(sentence[0].text)
    is_order = polite and mentions and english.opens_with_order(sentence[0].text[polite.end() :])
    creates = polite and any(m.kind == "file" and not m.exists for m in mentions)
    if not part.firm and (is_order or creates):
        # "Can we put it in a new c.py?" is no question.
        return part.model_copy(update={"kind": "change", "firm": part is sentence[0]})
    if part.kind != "change":
        return part
    if part.firm:
        questioned = any(other.kind == "answer" for other in parts) or part.text.endswith("?")
        doubtful = questioned and english.is_only_a_wish(part.text)
        return part.model_copy(update={"firm": not doubtful})
    asked = any(other.firm and other.kind != "context" for other in parts)
    background = english.is_statement(part.text) or part.text.endswith(":") or part.text[:1] == "#"
    is_listed = part is not sentence[-1] and _gives_only_values(part.mentions)
    background = background and not (is_listed and sentence[-1].text.startswith("and "))
    if english.WANTING.search(part.text) and any(p.firm and p.kind == "change" for p in parts):
        return part
    return part.model_copy(update={"kind": "context"}) if asked and background else part
