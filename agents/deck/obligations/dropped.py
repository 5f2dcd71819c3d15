"""Definitions and branches that a change drops, though the request does not speak of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from agents.deck.obligations.edits import EditedFile, Source, holds, short_name
from agents.deck.request import english
from context_loom.parsing import syntax_tree
from context_loom.sources import decode
from context_loom.words import split_words

_BRANCH = re.compile(r"(?:if|elif)_(?:statement|clause|expression)|\w*_case|case_\w+|match_arm")
_LITERAL = re.compile(r"""["'`].+|\d[\d._]*""", re.S)
_ALIKE = 0.75


@dataclass(frozen=True)
class Dropped:
    symbol: str
    lines: str
    """The first line of what is lost."""
    sure: bool
    """All around it is kept and something else is added, so this is no rewrite and no removal."""


def dropped_code(
    path: str, before: str, after: str, request: str, elsewhere: str = ""
) -> list[Dropped]:
    """`elsewhere` is the text that the change adds to other files, where code may have moved."""
    file = EditedFile(path, Source(path, before), Source(path, after), True)
    if not file.is_code:
        return []
    now = f"{after}\n{elsewhere}"
    asked = {word for word in split_words(request) if len(word) > 2} - english.SMALL_WORDS
    lost = [*_definitions(file, now, request, asked), *_branches(file, now, request, asked)]
    if english.PRUNING.search(request):
        return [Dropped(each.symbol, each.lines, False) for each in lost]
    return lost


def _definitions(file: EditedFile, now: str, request: str, asked: set[str]) -> Iterator[Dropped]:
    kept = {line.strip() for line in now.split("\n")}
    gone = [s for s in file.before.symbols if s.qualified not in file.after.definitions]
    names = {symbol.qualified for symbol in gone}
    rest = [name for name in file.before.definitions if name not in names]
    survivors = "".join(file.before.definitions[n] for n in rest if n in file.touched)
    for symbol in gone:
        owner = symbol.qualified.rpartition(".")[0]
        if symbol.kind not in ("function", "method", "class") or owner in names:
            continue
        body = [line.strip() for line in file.before.lines[symbol.start : symbol.end]]
        renamed = 2 * sum(line in kept for line in body if line) > sum(map(bool, body))
        named = holds(request, symbol.name) or set(split_words(symbol.name)) <= asked
        if not (renamed or named or holds(now, symbol.name)):
            # A helper goes with the code that used it, and a new definition may take its place.
            replaced = any(name not in file.before.definitions for name in file.touched)
            helper = holds(survivors, symbol.name) or any(
                holds(file.before.definitions[other.qualified], symbol.name)
                for other in gone
                if holds(request, other.name)
            )
            bystander = any(holds(request, short_name(name)) for name in file.touched)
            sure = bool(file.added.strip()) and not helper and (bystander or not replaced)
            yield Dropped(symbol.qualified, symbol.signature, sure)


def _branches(file: EditedFile, now: str, request: str, asked: set[str]) -> Iterator[Dropped]:
    tree = syntax_tree(file.path, file.before.text)
    removed = {line.strip() for line in file.removed.split("\n")}
    added = [line.strip() for line in file.added.split("\n") if line.strip()]
    present = {line.strip() for line in now.split("\n")}
    found: dict[str, list[tuple[str, range, bool]]] = {}
    pending = [tree.root_node] if tree else []
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        first = node.start_point[0] + 1
        head = file.before.lines[first - 1].strip() if _BRANCH.fullmatch(node.type) else ""
        owners = [s for s in file.before.symbols if s.start <= first <= s.end] if head else []
        if not owners or head not in removed or owners[-1].qualified not in file.after.definitions:
            continue
        owner = owners[-1].qualified
        condition = node.child_by_field_name("condition")
        test = decode(condition.text or b"") if condition else head
        own = node.child_by_field_name("consequence") or node
        span = range(first, own.end_point[0] + 2)
        literals = [t for n, t in file.before.tokens if n in span and _LITERAL.fullmatch(t)]
        tested = [t.strip("\"'`") for t in literals if t in test and t not in ("0", "1")]
        new_text = file.after.definitions[owner]
        if test.strip("()") in new_text + file.added or any(holds(file.added, t) for t in tested):
            continue
        body = [line.strip() for line in file.before.lines[first : span.stop - 1]]
        body = [line for line in body if re.search(r"\w", line)]
        reworded = any(SequenceMatcher(None, head, line).ratio() > _ALIKE for line in added[:200])
        if (reworded and not tested) or (body and all(holds(new_text, line) for line in body)):
            continue
        if reworded and not any(line not in present for line in body):
            continue
        words = set(split_words(test)) - set(split_words(owners[-1].signature))
        if words & asked or any(holds(request, literal) for literal in tested):
            continue
        found.setdefault(owner, []).append((head, span, not reworded))
    for owner, branches in found.items():
        sure = bool(added) and _rest_is_kept(file, owner, {n for _, s, _ in branches for n in s})
        yield from (Dropped(owner, head, sure and gone) for head, _, gone in branches)


def _rest_is_kept(file: EditedFile, owner: str, lost: set[int]) -> bool:
    symbol = next(s for s in file.before.symbols if s.qualified == owner)
    coded = {line for line, _ in file.before.tokens} - lost
    rest = [
        file.before.lines[n - 1].strip()
        for n in range(symbol.start + 1, symbol.end + 1)
        if n in coded
    ]
    rest = [line for line in rest if re.search(r"\w", line) and not line.startswith("else")]
    kept = {line.strip() for line in file.after.definitions[owner].split("\n")}
    return bool(rest) and all(line in kept for line in rest)
