"""Group a request's clauses into topics: a new one starts where a clause brings a new target."""

from collections.abc import Iterator
from itertools import pairwise

from agents.deck.pipeline.locate.clauses import Chosen, described_in, named_in
from agents.deck.pipeline.locate.spans import is_single
from agents.deck.pipeline.outlines import VALUES
from agents.deck.pipeline.topic import Topic
from agents.deck.pipeline.view import CodeView, identifiers, is_code, stems
from agents.deck.request import Part, Reading
from agents.deck.request.english import GOING_ON, REFERRING
from agents.deck.request.sentences import split_clauses

FEW_WORDS = 4


def topics_of(view: CodeView, reading: Reading, chosen: Chosen) -> list[Topic]:
    clauses = [named_in(view, reading, *clause, chosen) for clause in _clauses(reading)]
    # A file of one function leaves nothing to describe.
    is_whole = any(is_code(f.path) and is_single(view, f.path) for c in clauses for f in c.files)
    topics: list[Topic] = []
    for index, clause in enumerate(clauses):
        last = topics[-1] if topics else Topic(clause.number, [])
        if not is_whole:
            described_in(view, clause, last, chosen)
        is_sequel = last.is_placed and _is_sequel(view, clause, last)
        if last.is_placed and _only_serves(view, clause, last, is_sequel=is_sequel):
            clause.places = []
        if not (topics and _is_apart(view, clause, last)):
            last.absorb(clause)
            topics[-1:] = [last]
            continue
        is_aside = (
            clause.follows(last) and not clause.is_conjoined
            if clause.files
            else clause.is_described
        )
        is_plain = clause.is_an_order or clause.values or clause.new_names or is_sequel
        clause.is_remark = not is_plain and (is_aside or not clause.may_be_an_order)
        # What opens the clause's sentence, and is about nothing of its own, belongs with it.
        opening = [each for each in clauses[:index] if clause.follows(each)]
        if len(opening) < len(last.clauses) and not any(each.is_placed for each in opening):
            kept = len(last.clauses) - len(opening)
            last.clauses, clause.clauses[:0] = last.clauses[:kept], last.clauses[kept:]
        topics.append(clause)
    return _leaning(topics)


def _clauses(reading: Reading) -> Iterator[tuple[int, Part]]:
    """A plain question counts only where an order follows, which may refer to it."""
    orders = [n for n, part in enumerate(reading.parts) if part.kind == "change"]
    for number, part in enumerate(reading.parts):
        is_relevant = part.kind == "answer" and number + 1 in orders
        if part.firm and part.kind in ("run", "answer") and not is_relevant:
            continue
        for index, text in enumerate(texts := split_clauses(part.text), 1):
            own = {
                "text": text.strip(),
                "mentions": tuple(mention for mention in part.mentions if mention.text in text),
                "material": part.material * (index == len(texts)),
                "firm": part.firm and index == 1,
                "kind": "change" if part.kind != "context" and not part.firm else part.kind,
            }
            yield number, part.model_copy(update=own)


def _is_sequel(view: CodeView, clause: Topic, last: Topic) -> bool:
    """It takes up what the earlier words bring: "Orders need a rush flag. Rush doubles the fee"."""
    if not clause.places or (last.new_names and REFERRING.search(clause.words)):
        return bool(clause.places)
    shared = identifiers(last.words.lower()) & identifiers(clause.words.lower())
    return any(not view.files_mentioning(word) for word in shared if stems(word))


def _only_serves(view: CodeView, clause: Topic, last: Topic, *, is_sequel: bool) -> bool:
    """What is said in passing of the earlier target's neighbours does not make them targets."""
    if _is_listed(clause, last):
        return False
    if clause.is_described and not (clause.is_an_order or is_sequel):
        ours, theirs = (identifiers("\n".join(map(view.source, t.places))) for t in (clause, last))
        is_used = any(place.name in theirs for place in clause.places)
        if is_used or not clause.may_be_an_order or any(p.name in ours for p in last.places):
            return True
    # A constant that gets no value or name is what the code before it is to use.
    are_values = {view.kind(place) for place in clause.places} <= set(VALUES)
    is_changed = clause.values or clause.new_names or clause.new_files or clause.files
    is_aside = clause.follows(last) or (clause.is_described and not clause.is_an_order)
    return are_values and bool(last.places) and is_aside and not (is_changed or clause.removes)


def _is_listed(clause: Topic, last: Topic) -> bool:
    """In a list, nothing but a conjunction stands between two names."""
    before, after = last.words.rstrip(" ,`()"), identifiers(" ".join(clause.words.split()[:2]))
    ends = any(place.name and before.endswith(place.name) for place in last.places)
    shares_a_verb = not (clause.is_an_order and last.is_an_order)
    return ends and shares_a_verb and any(p.name in after for p in clause.places)


def _is_apart(view: CodeView, clause: Topic, last: Topic) -> bool:
    is_joined = clause.follows(last)
    if not (last.may_be_an_order or last.new_names):
        # A remark leads up to an order. If that has a target of its own, the remark has none.
        if clause.places and clause.may_be_an_order and not _is_listed(clause, last):
            last.places, last.files = [], []
        return False
    if texts := [file for file in clause.files if not is_code(file.path)]:
        return (last.is_placed or last.is_an_order) and not set(texts) <= set(last.files)
    if clause.places and last.places:
        return not (set(clause.places) <= set(last.places) or _is_listed(clause, last))
    if clause.places:
        is_within = {place.path for place in clause.places} <= set(last.scope)
        # A value that is set is all there is to its step, so what comes before it is another.
        is_set = clause.is_described and clause.values and clause.is_conjoined
        is_own = last.new_files or is_set or (last.is_an_order and not is_joined)
        return bool(last.new_definition) or (not is_within and bool(is_own or last.files))
    kinds = {view.kind(place) for place in last.places}
    is_setting = last.values and kinds and kinds <= {*VALUES, ""}
    if is_setting and clause.is_an_order and not (is_joined or GOING_ON.match(clause.words)):
        return True
    is_elsewhere = last.files and clause.files and not set(clause.files) <= set(last.files)
    is_new = clause.new_definition or clause.new_files or is_elsewhere
    is_taken = last.new_definition or last.new_files or (last.is_an_order and last.is_placed)
    is_home = is_joined and not (clause.new_definition or last.files)
    return bool(is_new and is_taken and not is_home and (clause.is_an_order or not is_joined))


def _leaning(topics: list[Topic]) -> list[Topic]:
    """A later topic is told the words before it, unless it is plainly about something else."""
    for earlier, topic in pairwise(topics):
        is_text = not all(is_code(place.path) for place in (*topic.files, *topic.places))
        stands_alone = topic.is_an_order and not topic.follows(earlier)
        is_short = not (topic.values or earlier.is_described or stands_alone)
        is_short = is_short and len(topic.other_words) < FEW_WORDS // 2
        if is_short or (is_text and topic.files) or stems(earlier.words) & stems(topic.words):
            topic.lead_in = f"{earlier.lead_in} {earlier.words}".strip()
    return topics
