"""Work a model's code into the file, whether it is the span, the whole file or new helpers."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.view import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    identifiers,
    members,
    outermost,
    outline_of,
    span,
)
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.pieces import Piece, pieces_of
from agents.deck.pipeline.write.placing import Edit, insertion, spliced
from agents.deck.pipeline.write.preserving import preserved
from agents.deck.pipeline.write.shapes import dedented, reindent, renamed, split_comments
from context_loom import Symbol
from context_loom.parsing import Import


def grafted(job: Job, code: str, *, literal: bool) -> str:
    """The file with the reply in it. Unless `literal`, what the reply leaves out stays."""
    if _is_whole_file(job, code) or (literal and job.is_whole_file and _holds_functions(job, code)):
        old = job.text.rstrip("\n").split("\n")
        new = dedented(code.split("\n")).split("\n")
        new = reindent(new if literal else _without_examples(job, new), old, job.text)
        ending = job.text[len(job.text.rstrip("\n")) :]
        return "\n".join(preserved(job, old, new, literal=literal)) + ending
    pieces = _under_old_name(job, pieces_of(job.path, code))
    edits: list[Edit] = []
    fresh: list[tuple[Piece, Symbol | None]] = []
    _sort_out(job, pieces, None, edits, fresh, literal)
    wanted = _wanted(job, [piece for piece, _ in fresh], edits)
    edits += [insertion(job, piece, owner) for piece, owner in fresh if piece in wanted]
    if not edits:
        name = job.step.name or (job.symbol.name if job.symbol else "the code")
        raise Rejected(f"It did not hold `{name}`.", f"Write the whole of `{name}`.")
    return spliced(job.lines, edits)


def statement_rows(path: str, lines: Sequence[str]) -> list[int]:
    """The lines of code that are outside every definition and import."""
    found = outline_of(path, "\n".join(lines))
    parts: list[Symbol | Import] = [*found.symbols, *found.imports]
    taken = {row for part in parts for row in range(part.start - 1, part.end)}
    code = enumerate(split_comments(path, lines))
    return [n for n, line in code if n not in taken and line.code.strip() and not line.in_string]


def _holds_functions(job: Job, code: str) -> bool:
    written = {symbol.name for symbol in outline_of(job.path, code).symbols}
    return all(s.name in written for s in outermost(job.symbols) if s.kind not in VALUES)


def _is_whole_file(job: Job, code: str) -> bool:
    """Whether the reply has a version of all that the file holds."""
    lines, written = code.split("\n"), {s.name for s in outline_of(job.path, code).symbols}
    if not job.is_whole_file:
        unseen = {x.strip() for x in job.lines[: job.span.start] + job.lines[job.span.stop :]} - {
            ""
        }
        if 2 * len(unseen & {line.strip() for line in lines}) <= len(unseen):
            return False
    elif job.step.kind == "add":
        return False
    outer = outermost(job.symbols)
    for symbol in (
        *outer,
        *(m for s in outer if s.kind in CONTAINERS for m in members(s, job.symbols)),
    ):
        was_used = job.text.count(symbol.name) > 1 or symbol.name in job.asked_names
        is_given_up = symbol.kind in VALUES and was_used and symbol.name not in identifiers(code)
        # A method cannot stay once the reply's constructor has given up what it works on.
        state = set(re.findall(r"self\.(\w+) [-+]?=", "\n".join(job.lines[span(symbol)])))
        is_given_up |= "__init__" in written and bool(state & _set_up(job) - identifiers(code))
        if symbol.name not in written and not is_given_up:
            return False
    return 2 * len(statement_rows(job.path, lines)) >= len(statement_rows(job.path, job.lines))


def _set_up(job: Job) -> frozenset[str]:
    constructors = (job.lines[span(s)] for s in job.symbols if s.name == "__init__")
    return identifiers("\n".join(line for lines in constructors for line in lines))


def _without_examples(job: Job, new: list[str]) -> list[str]:
    """Models like to try their code out below it."""
    old_end = max((s.end for s in job.symbols if s.kind not in VALUES), default=0)
    found = outline_of(job.path, "\n".join(new)).symbols
    end = max((s.end for s in found if s.kind not in VALUES), default=0)
    if not (old_end and end) or "".join(job.lines[old_end:]).strip():
        return new
    needed = identifiers("\n".join(new[:end])) | job.asked_names
    kept = [s.end for s in found if s.start > end and s.name in needed and not s.name.islower()]
    return new[: max([end, *kept])]


def _under_old_name(job: Job, pieces: list[Piece]) -> list[Piece]:
    """The reply's version of the one function may come under a name that nobody asked for."""
    shown = [s for s in outermost(job.symbols) if s.kind in FUNCTIONS and job.is_whole_file]
    target = job.symbol or (shown[0] if len(shown) == 1 else None)
    taken = job.asked_names | {symbol.name for symbol in job.symbols}
    functions = [piece for piece in pieces if piece.kind in FUNCTIONS]
    if job.step.kind == "add" or not target or target.kind not in FUNCTIONS or len(functions) != 1:
        return pieces
    (own,) = functions
    if own.name in taken or target.name in own.uses or job.step.alternatives:
        return pieces
    lines = renamed(job.path, own.lines, own.name, target.name)
    return [replace(own, name=target.name, lines=lines) if p is own else p for p in pieces]


def _sort_out(
    job: Job,
    pieces: Sequence[Piece],
    owner: Symbol | None,
    edits: list[Edit],
    fresh: list[tuple[Piece, Symbol | None]],
    literal: bool,
) -> None:
    """Turn versions of the shown definitions into edits, and set the new ones aside."""
    done: set[Symbol] = set()
    # A model may quote the old version before it gives the new one.
    for piece in sorted(pieces, key=lambda p: dedented(p.lines) in job.shown):
        old = _counterpart(job, piece, owner)
        if old is None:
            fresh.append((piece, owner))
            continue
        if old in done:
            continue
        done.add(old)
        is_shown = job.span.start < old.start and old.end <= job.span.stop
        is_shown = is_shown and job.step.kind != "add"
        inner = {m.name for m in members(old, job.symbols)} if old.kind in CONTAINERS else set()
        if is_shown and (literal or inner <= {member.name for member in piece.members}):
            lines = job.lines[span(old)]
            new = preserved(job, lines, reindent(piece.lines, lines, job.text), literal=literal)
            if lines[-1].endswith(",") and not new[-1].endswith(","):
                new[-1] = new[-1].removesuffix(";") + ","
            edits.append((span(old), new))
        elif old.kind in CONTAINERS:
            _sort_out(job, piece.members, old, edits, fresh, literal)
        elif job.symbol and old.start < job.symbol.start <= old.end:
            inside = pieces_of(job.path, "\n".join(piece.lines[1:]))
            _sort_out(
                job, [p for p in inside if p.name == job.symbol.name], old, edits, [], literal
            )


def _counterpart(job: Job, piece: Piece, owner: Symbol | None) -> Symbol | None:
    if job.symbol and job.symbol.name == piece.name:
        return job.symbol
    among = members(owner, job.symbols) if owner else outermost(job.symbols)
    if not owner and piece.kind not in VALUES:
        among += [s for s in job.symbols if job.span.start < s.start <= job.span.stop]
    return next((symbol for symbol in among if symbol.name == piece.name), None)


def _wanted(job: Job, fresh: list[Piece], edits: Sequence[Edit]) -> list[Piece]:
    """The new definitions that the request names, and those that the new code uses."""
    written = "\n".join(line for _, lines in edits for line in lines)
    elsewhere = identifiers(job.background) | identifiers(job.text)
    # An example's variables often share their names with the code's parameters.
    fresh = [
        p for p in fresh if p.name not in elsewhere or p.name == job.step.name or p.kind == "method"
    ]
    is_class = bool(job.symbol and job.symbol.kind in CONTAINERS)
    found = [
        p
        for p in fresh
        if p.name in job.asked_names and (is_class or p.kind != "variable" or p.name.isupper())
    ]
    is_idle = all(job.lines[where] == lines for where, lines in edits)
    if not found and is_idle and not job.step.name and (is_class or not job.symbol):
        found = [
            piece
            for piece in fresh
            if piece.kind not in VALUES and (is_class or job.relates_to(piece.name))
        ][:1]
    used = set(identifiers(written))
    for _ in fresh:
        used.update(*(piece.uses for piece in found))
        found += [piece for piece in fresh if piece.name in used and piece not in found]
    return found
