"""Definitions, branches and words that a change drops unasked."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from agents.deck.obligations.edits import EditedFile, FileVersion, holds, short_name
from agents.deck.request import english
from agents.frozen import frozen
from agents.patterns import regex
from context_loom.parsing import Symbol, syntax_trees
from context_loom.sources import decode
from context_loom.words import split_words

if TYPE_CHECKING:
    from tree_sitter import Node

_BRANCH = regex(r"(?:if|elif)_(?:statement|clause|expression)|\w*_case|case_\w+|match_arm")
_LITERAL = regex(r"""["'`].+|\d[\d._]*""", re.S)
_ALIKE = 0.75


@frozen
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
    file = EditedFile(path, FileVersion(path, before), FileVersion(path, after), True)
    return dropped_from(file, request, elsewhere)


def dropped_from(file: EditedFile, request: str, elsewhere: str) -> list[Dropped]:
    """`dropped_code` for a file that has been read already."""
    if not file.is_code:
        return []
    now = f"{file.after.text}\n{elsewhere}"
    asked = {word for word in split_words(request) if len(word) > 2} - english.SMALL_WORDS
    lost = [*_definitions(file, now, request, asked), *_branches(file, now, request, asked)]
    if english.PRUNING.search(request):
        lost = [Dropped(each.symbol, each.lines, False) for each in lost]
    return [*lost, *_wording(file, now, asked)]


def _wording(file: EditedFile, now: str, asked: set[str]) -> Iterator[Dropped]:
    """Words that fall out of one string in passing, while the change is about something else."""
    pairs = [
        (old.strip(), new.strip())
        for old_lines, new_lines in file.hunks
        for old, new in zip(old_lines[::-1], new_lines[::-1], strict=False)
    ]
    cuts = [(old, cut) for old, new in pairs if (cut := _cut_from_string(old, new))]
    if len(cuts) != 1 or file.removed.count("\n") + file.added.count("\n") < 2:
        return
    line, cut = cuts[0]
    owners = [name for name in file.innermost if line in file.before.definitions.get(name, "")]
    is_code = owners and any(cut in token for token in file.before.code(owners[0]))
    if is_code and cut.strip() not in now and asked.isdisjoint(split_words(cut)):
        yield Dropped(owners[0], line, True)


def _cut_from_string(old: str, new: str) -> str:
    """The plain words whose loss is all that tells the lines apart."""
    start = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
    cut = old[start : start + max(len(old) - len(new), 0)]
    is_words = re.fullmatch(r"[^\W\d_]*(?: +[^\W\d_]{3,})+ *", cut)
    return cut if is_words and old[:start] + old[start + len(cut) :] == new else ""


def _definitions(file: EditedFile, now: str, request: str, asked: set[str]) -> Iterator[Dropped]:
    gone = [s for s in file.before.symbols if s.qualified not in file.after.definitions]
    if not gone:
        return
    kept = {line.strip() for line in now.split("\n")}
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


@frozen
class _Branch:
    owner: Symbol
    head: str
    condition: str
    lines: range


def _branches(file: EditedFile, now: str, request: str, asked: set[str]) -> Iterator[Dropped]:
    added = [line.strip() for line in file.added.split("\n") if line.strip()]
    lost: list[tuple[_Branch, bool]] = []
    for branch in _changed_branches(file):
        tokens = {token for line, token in file.before.tokens if line in branch.lines}
        literals = (t for t in tokens if _LITERAL.fullmatch(t) and t in branch.condition)
        tested = {literal.strip("\"'`") for literal in literals} - {"0", "1"}
        words = set(split_words(branch.condition)) - set(split_words(branch.owner.signature))
        if words & asked or any(holds(f"{request}\n{file.added}", value) for value in tested):
            continue
        new_text = file.after.definitions[branch.owner.qualified]
        body = [file.before.lines[line - 1].strip() for line in branch.lines[1:]]
        body = [line for line in body if re.search(r"\w", line)]
        moved = branch.condition.strip("()") in new_text + file.added
        if moved or (body and all(holds(new_text, line) for line in body)):
            continue
        alike = any(SequenceMatcher(None, branch.head, a).ratio() > _ALIKE for a in added[:200])
        if alike and (not tested or set(body).issubset(map(str.strip, now.split("\n")))):
            continue
        names = {token for token in tokens if len(token) > 2} - {"return", "elif", "else", "case"}
        names -= set(re.findall(r"\w+", branch.owner.signature))
        reused = 2 * sum(holds(file.added, name) for name in names) >= max(len(names), 1)
        lost.append((branch, alike or (reused and not tested)))
    lost_lines = {line for branch, _ in lost for line in branch.lines}
    for branch, reworked in lost:
        sure = bool(added) and not reworked and _rest_is_kept(file, branch.owner, lost_lines)
        yield Dropped(branch.owner.qualified, branch.head, sure)


def _changed_branches(file: EditedFile) -> Iterator[_Branch]:
    """Those whose first line is gone, in definitions that are still there."""
    for node in _branch_nodes(file):
        first = node.start_point[0] + 1
        head = file.before.lines[first - 1].strip()
        owners = [s for s in file.before.symbols if s.start <= first <= s.end]
        if owners and owners[-1].qualified in file.after.definitions:
            condition = node.child_by_field_name("condition")
            last = (node.child_by_field_name("consequence") or node).end_point[0] + 1
            lines = range(first, min(last, len(file.before.lines)) + 1)
            yield _Branch(
                owners[-1], head, decode(condition.text or b"") if condition else head, lines
            )


def _branch_nodes(file: EditedFile) -> Iterator["Node"]:
    """The branches that start at a removed line. Only the nodes around those lines are visited."""
    removed = {line.strip() for line in file.removed.split("\n")} - {""}
    rows = [row for row, line in enumerate(file.before.lines) if line.strip() in removed]
    for own_lines, tree in syntax_trees(file.path, file.before.text) if rows else ():
        pending = [tree.root_node]
        while pending:
            node = pending.pop()
            first, last = node.start_point[0], node.end_point[0]
            following = bisect_left(rows, first)
            if following < len(rows) and rows[following] <= last:
                pending += reversed(node.children)
                starts_there = rows[following] == first and first + 1 in own_lines
                if starts_there and _BRANCH.fullmatch(node.type):
                    yield node


def _rest_is_kept(file: EditedFile, symbol: Symbol, lost: set[int]) -> bool:
    coded = {line for line, _ in file.before.tokens} - lost
    rest = [
        file.before.lines[n - 1].strip()
        for n in range(symbol.start + 1, symbol.end + 1)
        if n in coded
    ]
    rest = [line for line in rest if re.search(r"\w", line) and not line.startswith("else")]
    kept = {line.strip() for line in file.after.definitions[symbol.qualified].split("\n")}
    return bool(rest) and all(line in kept for line in rest)
