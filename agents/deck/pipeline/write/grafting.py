"""Work a model's code into the file, whether it is the span, the whole file or new helpers."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents.deck.pipeline.outlines import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    holds,
    members,
    outermost,
    outline_of,
    span,
)
from agents.deck.pipeline.steps import Rejected
from agents.deck.pipeline.syntax import dedented, reindent, renamed, split_comments
from agents.deck.pipeline.view import identifiers, is_python
from agents.deck.pipeline.write.jobs import Job, Splice, spliced
from agents.deck.pipeline.write.preserving import preserved
from agents.workspace.indentation import indent_of
from agents.workspace.symbols.spans import comment_start
from context_loom import Symbol
from context_loom.parsing import Import, language_of, syntax_errors

_WRAPPER = "Wrapper_"
_WRAPPINGS = ((f"class {_WRAPPER} {{", "}"), ("({", "})"))


class Piece(NamedTuple):
    """A definition in a model's code."""

    name: str
    kind: str
    lines: list[str]
    members: list["Piece"]

    @property
    def uses(self) -> frozenset[str]:
        return identifiers("\n".join(self.lines))


def pieces_of(path: str, code: str) -> list[Piece]:
    """The outermost definitions. A method of a brace language parses only inside a class."""

    def piece(symbol: Symbol) -> Piece:
        inner = [piece(member) for member in members(symbol, symbols)]
        return Piece(symbol.name, symbol.kind, text.split("\n")[span(symbol)], inner)

    code = dedented(code.split("\n"))
    wrapped = [f"{opening}\n{code}\n{closing}" for opening, closing in _WRAPPINGS]
    readings = []
    for text in [code] if is_python(path) else [code, *wrapped]:
        found = outline_of(path, text)
        imports = {each.start for each in found.imports}
        symbols = [s for s in found.symbols if s.name != _WRAPPER]
        own = [s for s in outermost(symbols) if s.kind in FUNCTIONS or s.start not in imports]
        readings.append((not own, len(syntax_errors(path, text)), list(map(piece, own))))
    return min(readings, key=lambda reading: reading[:2])[2]


def grafted(job: Job, code: str, *, literal: bool) -> str:
    """The file with the reply in it. Unless `literal`, what the reply leaves out stays."""
    if _is_whole_file(job, code, literal=literal):
        old, new = job.text.rstrip("\n").split("\n"), dedented(code.split("\n")).split("\n")
        end = max((s.end for s in job.symbols if s.kind not in VALUES), default=0)
        if end == len(old) and not literal:
            new = without_examples(job, new)
        new = preserved(job, old, reindent(new, old, job.text), literal=literal)
        return spliced(job.lines, (slice(0, len(old)), new))
    edits: dict[int, Splice] = {}
    fresh = []
    for piece, known, owner in _paired(job, _under_old_name(job, code), None, literal=literal):
        if known:
            old = job.lines[span(known)]
            new = preserved(job, old, reindent(piece.lines, old, job.text), literal=literal)
            if old[-1].endswith(",") and not new[-1].endswith(","):
                new[-1] = new[-1].removesuffix(";") + ","
            # A model may quote the old version beside the new one.
            if known.start not in edits or edits[known.start][1] == old:
                edits[known.start] = span(known), new
        else:
            fresh.append((piece, owner))
    wanted = _wanted(job, [piece for piece, _ in fresh], list(edits.values()))
    additions = [_insertion(job, piece, owner) for piece, owner in fresh if piece in wanted]
    if not (edits or additions):
        name = job.step.name or job.step.place.name or "the code"
        raise Rejected(f"It did not hold `{name}`.", f"Write the whole of `{name}`.")
    return spliced(job.lines, *edits.values(), *additions)


def without_examples(job: Job, lines: list[str]) -> list[str]:
    """Models like to try their code out below it. Only constants and exports may follow it."""
    found = outline_of(job.path, "\n".join(lines)).symbols
    end = max((s.end for s in found if s.kind not in VALUES), default=len(lines))
    needed = identifiers("\n".join(lines[:end])) | job.asked_names
    end = max([end, *(s.end for s in found if s.name in needed and not s.name.islower())])
    exports = [x for x in lines[end:] if re.match(r"(?:module\.)?exports?\b.*[^{]$", x)]
    return [*lines[:end], *(["", *exports] if exports else ())]


def _is_whole_file(job: Job, code: str, *, literal: bool) -> bool:
    """Whether the reply has a version of all that the file holds."""
    copied = job.unseen & {line.strip() for line in code.split("\n")}
    if 2 * len(copied) <= len(job.unseen) and (job.unseen or job.step.kind == "add"):
        return False
    written, outer = {s.name for s in outline_of(job.path, code).symbols}, outermost(job.symbols)
    if literal and not job.unseen and all(s.name in written for s in outer if s.kind not in VALUES):
        return True
    texts = {symbol: "\n".join(job.lines[span(symbol)]) for symbol in job.symbols}
    # A method cannot stay once the reply's constructor has given up what it works on.
    set_up = "\n".join(texts[s] for s in job.symbols if s.name == "__init__" and s.name in written)
    given_up = identifiers(set_up) - identifiers(code)
    inner = [m for s in outer if s.kind in CONTAINERS for m in members(s, job.symbols)]
    for symbol in (symbol for symbol in (*outer, *inner) if symbol.name not in written):
        was_used = job.text.count(symbol.name) > 1 or symbol.name in job.asked_names
        is_idle = symbol.kind in VALUES and was_used and symbol.name not in identifiers(code)
        if not is_idle and given_up.isdisjoint(re.findall(r"self\.(\w+) [-+]?=", texts[symbol])):
            return False
    return 2 * _count_statements(job.path, code) >= _count_statements(job.path, job.text)


def _count_statements(path: str, text: str) -> int:
    """The lines of code that are outside every definition and import."""
    found = outline_of(path, text)
    parts: list[Symbol | Import] = [*found.symbols, *found.imports]
    taken = {row for part in parts for row in range(part.start - 1, part.end)}
    code = enumerate(split_comments(path, text.split("\n")))
    return sum(n not in taken and bool(x.code.strip()) and not x.in_string for n, x in code)


def _under_old_name(job: Job, code: str) -> list[Piece]:
    """The reply's version of the one function may come under a name that nobody asked for."""
    pieces = pieces_of(job.path, code)
    shown = [s for s in outermost(job.symbols) if s.kind in FUNCTIONS and not job.unseen]
    targets = [s for s in ([job.symbol] if job.symbol else shown) if s.kind in FUNCTIONS]
    functions = [piece for piece in pieces if piece.kind in FUNCTIONS]
    if job.step.kind == "add" or job.step.alternatives or not len(targets) == len(functions) == 1:
        return pieces
    own, name = functions[0], targets[0].name
    if own.name in job.asked_names | {symbol.name for symbol in job.symbols} or name in own.uses:
        return pieces
    lines = renamed(job.path, own.lines, own.name, name)
    return [own._replace(name=name, lines=lines) if p is own else p for p in pieces]


def _paired(
    job: Job, pieces: Sequence[Piece], owner: Symbol | None, *, literal: bool
) -> Iterator[tuple[Piece, Symbol | None, Symbol | None]]:
    """Each piece, the shown definition that it replaces (None if it is new), and its owner."""
    among = members(owner, job.symbols) if owner else outermost(job.symbols)
    for piece in pieces:
        shown = filter(job.shows, job.symbols) if not owner and piece.kind not in VALUES else ()
        old = next((s for s in (job.symbol, *among, *shown) if s and s.name == piece.name), None)
        if old is None:
            yield piece, None, owner
            continue
        inner = {m.name for m in members(old, job.symbols) if old.kind in CONTAINERS}
        is_shown = job.shows(old) and old.end <= job.span.stop and job.step.kind != "add"
        if is_shown and (literal or inner <= {member.name for member in piece.members}):
            yield piece, old, owner
        elif old.kind in CONTAINERS or (job.symbol and holds(old, job.symbol)):
            yield from _paired(job, piece.members, old, literal=literal)


def _wanted(job: Job, fresh: list[Piece], edits: Sequence[Splice]) -> list[Piece]:
    """The new definitions that the request names, and those that the new code uses."""
    # An example's variables often share their names with the code's parameters.
    taken = identifiers("\n".join([job.text, *job.background.values()])) - {job.step.name}
    fresh = [piece for piece in fresh if piece.name not in taken or piece.kind == "method"]
    is_class = bool(job.symbol and job.symbol.kind in CONTAINERS)
    named = (piece for piece in fresh if piece.name in job.asked_names)
    found = [p for p in named if is_class or p.kind != "variable" or p.name.isupper()]
    is_idle = all(job.lines[where] == lines for where, lines in edits)
    if not found and is_idle and not job.step.name and (is_class or not job.symbol):
        blocks = (piece for piece in fresh if piece.kind not in VALUES)
        found = [piece for piece in blocks if is_class or job.relates_to(piece.name)][:1]
    used = set(identifiers("\n".join(line for _, lines in edits for line in lines)))
    for _ in fresh:
        used.update(*(piece.uses for piece in found))
        found += [piece for piece in fresh if piece.name in used and piece not in found]
    return found


def _insertion(job: Job, piece: Piece, owner: Symbol | None) -> Splice:
    """A member joins its class, a value its kind, and all else goes beside the job's symbol."""
    owner = owner or _owner(job, piece)
    siblings = members(owner, job.symbols) if owner else outermost(job.symbols)
    blocks = [s for s in siblings if s.kind not in VALUES]
    values = [s for s in siblings if s.kind in VALUES and not (blocks and s.end > blocks[0].start)]
    near = [s for s in blocks if job.symbol and (s == job.symbol or holds(s, job.symbol))]
    gap, is_value = [""] * (1 + (is_python(job.path) and not owner)), piece.kind in VALUES
    margin = indent_of(job.lines[owner.start - 1]) + "    " if owner else ""
    lines = reindent(piece.lines, job.lines[span(siblings[0])] if siblings else [margin], job.text)
    if is_value and values:
        at, gap = values[-1].end, []
    elif blocks and (is_value or (near and piece.kind in CONTAINERS)):
        # What is evaluated on import has to stand above its users.
        at = comment_start(job.path, job.text, (blocks if is_value else near)[0].start) - 1
        return slice(at, at), [*lines, *gap]
    elif siblings:
        at = (near or blocks or siblings)[-1].end
    else:
        at = owner.end - (not is_python(job.path)) if owner else job.text.rstrip().count("\n") + 1
    return slice(at, at), [*gap, *lines]


def _owner(job: Job, piece: Piece) -> Symbol | None:
    """The class around the job's symbol, if the piece is written as a member."""
    target, classes = job.symbol, [s for s in job.symbols if s.kind in CONTAINERS]
    around = [s for s in classes if target and (s == target or holds(s, target))]
    is_member = piece.kind in ("method", "field") or language_of(job.path) in ("java", "csharp")
    is_member = is_member or bool(piece.uses & {"self", "cls", "staticmethod"})
    is_asked = target in classes and piece.name == job.step.name and is_python(job.path)
    if not around and is_member and len(outermost(classes)) == 1:
        around = classes[:1]
    return around[-1] if around and piece.kind != "class" and (is_member or is_asked) else None
