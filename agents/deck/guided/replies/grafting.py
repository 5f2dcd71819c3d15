"""Read the operation off a model's code, and work it into the file."""

import re
from collections.abc import Sequence
from itertools import takewhile

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    is_code,
    is_python,
    members,
    span,
)
from agents.deck.guided.refusals import WAY_OUT, Rejected, Unclear
from agents.deck.guided.replies.fences import Code
from agents.deck.guided.replies.pieces import Piece, imports_of, pieces_of
from agents.deck.guided.replies.placing import Edit, comment_at, insertion, spliced
from agents.deck.guided.replies.restraint import restrained
from agents.deck.guided.shapes import comment_above, parameters, renamed
from agents.deck.guided.wording import identifiers
from agents.workspace.indentation import indent_of
from context_loom import Symbol


def rewritten(job: Job, code: Code) -> str:
    """The file with the job's symbol replaced, and the new definitions that go with it."""
    symbol, pieces = job.symbol, pieces_of(job.path, code.text)
    assert symbol
    if symbol.kind in CONTAINERS:
        return spliced(job, _class_edits(job, symbol, pieces))
    pieces = [*pieces, *(member for piece in pieces for member in piece.members)]
    own = own_version(job, symbol, pieces)
    fresh = _fresh(job, pieces, [own] if own else [])
    edits = [insertion(job, piece, symbol) for piece in fresh]
    # A request for a neighbour gives no leave to touch the function that it is placed by.
    if own and (not fresh or any(piece.name in own.uses for piece in fresh)):
        edits += _replacement(job, symbol, own)
    if not edits:
        raise Rejected(
            f"It did not hold `{symbol.name}`.", f"Reply with the whole of `{symbol.name}`."
        )
    return spliced(job, edits)


def extended(job: Job, code: Code) -> str:
    """The file with the reply's new definitions, and nothing else of the reply."""
    pieces = pieces_of(job.path, code.text)
    defined = {symbol.name for symbol in job.outline.symbols} | job.elsewhere
    pieces = [p for piece in pieces for p in (piece.members if piece.name in defined else [piece])]
    if job.name:
        wanted = [piece for piece in pieces if piece.name == job.name][:1]
    else:
        new = [piece for piece in pieces if piece.name not in defined]
        wanted = ([piece for piece in new if piece.kind not in VALUES] or new)[:1]
    if not wanted:
        advice = f"Write `{job.name}` itself." if job.name else "Write the new definition."
        raise Rejected("It did not hold the new definition.", advice)
    pieces = [piece for piece in pieces if piece in (*wanted, *_fresh(job, pieces, wanted))]
    return spliced(job, [insertion(job, piece, job.symbol) for piece in pieces])


def created(job: Job, code: Code) -> str:
    """A new file. Where the request names its definitions, examples of their use are left out."""
    pieces = pieces_of(job.path, code.text) if is_code(job.path) else []
    if not code.text.strip() or not (code.is_fenced or pieces):
        raise Rejected("It held no file.", "Reply with the file's text in one code block.")
    named = [piece for piece in pieces if piece.name in job.wording.identifiers]
    named = [piece for piece in named if piece.kind not in VALUES or piece.name.isupper()]
    if not named or job.wording.hints("script|main|print|run|example"):
        return code.text.rstrip() + "\n"
    kept = [*named, *_fresh(job, pieces, named)]
    last = max(code.text.find("\n".join(p.lines)) + len("\n".join(p.lines)) for p in kept)
    exports = re.findall(r"^(?:module\.exports|exports\.|export ).*[^{]$", code.text[last:], re.M)
    return "\n\n".join([code.text[:last], *map(str.strip, exports)]) + "\n"


def own_version(job: Job, symbol: Symbol, pieces: Sequence[Piece]) -> Piece | None:
    """The reply's version of the symbol, even under a name that nobody asked for."""
    old = [line.strip() for line in job.lines[span(symbol)]]
    versions = [piece for piece in pieces if piece.name == symbol.name]
    if versions:
        return next((p for p in versions if [x.strip() for x in p.lines] != old), versions[0])
    taken = job.wording.identifiers | {found.name for found in job.outline.symbols}
    alike = [p for p in pieces if (p.kind in FUNCTIONS) == (symbol.kind in FUNCTIONS)]
    if len(alike) != 1 or alike[0].name in taken or symbol.name in alike[0].uses:
        return None
    if job.is_guess:
        raise Unclear(f"{symbol.qualified} may not be what the request is about. {WAY_OUT}")
    lines = renamed(job.path, alike[0].lines, alike[0].name, symbol.name)
    return Piece(symbol.name, symbol.kind, lines, alike[0].comment)


def _fresh(job: Job, pieces: Sequence[Piece], users: Sequence[Piece]) -> list[Piece]:
    """The new definitions that the request names, or that the wanted ones use."""
    known = {symbol.name for symbol in job.outline.symbols} | job.elsewhere
    known |= set(re.findall(r"\w+", "\n".join(imports_of(job.path, job.text))))
    known |= {user.name for user in users}
    asked = {name.last for name in job.wording.names if name.is_marked}
    # An example's variables follow the code, and often share their names with its parameters.
    local = identifiers(job.shown).union(*(parameters(job.path, u.lines) or () for u in users))
    set_up = {p.name for p in takewhile(lambda piece: piece.kind in VALUES, pieces)} - local
    wanted = (p for p in pieces if p.kind not in VALUES or p.name.isupper() or p.name in set_up)
    candidates = {piece.name: piece for piece in wanted if piece.name not in known}
    found = [p for p in candidates.values() if p.name in asked and not _is_copy(job, p)]
    for piece in (reached := [*users, *found]):
        reached += [p for p in candidates.values() if p.name in piece.uses and p not in reached]
    return [piece for piece in candidates.values() if piece in reached]


def _is_copy(job: Job, piece: Piece) -> bool:
    """The job's symbol under the request's other name is a rename, which is not done here."""
    if job.kind != "rewrite" or not job.symbol:
        return False
    return "".join(job.shown.split("\n")[-1].replace(job.symbol.name, piece.name).split()) == (
        "".join(piece.lines[-1].split())
    ) and len(piece.lines) >= job.shown.count("\n")


def _replacement(job: Job, symbol: Symbol, piece: Piece) -> list[Edit]:
    old = job.lines[span(symbol)]
    new = restrained(job, old, piece.lines, symbol.name)
    if old[-1].endswith(",") and not new[-1].endswith(","):
        new[-1] = new[-1].removesuffix(";") + ","
    has_place = not is_python(job.path) or job.wording.hints("comment")
    if not (job.may_document and piece.comment and has_place):
        return [(span(symbol), new)]
    above = comment_above(job.path, job.text, symbol)
    # A comment that the model was not shown is not the one that it has rewritten.
    above = above if above.start >= job.span.start else slice(above.stop, above.stop)
    return [(above, comment_at(piece.comment, indent_of(old[0]))), (span(symbol), new)]


def _class_edits(job: Job, container: Symbol, pieces: Sequence[Piece]) -> list[Edit]:
    """Member by member, so that those that the reply leaves out stay."""
    own = next((piece for piece in pieces if piece.name == container.name), None)
    methods = {m.name: m for m in members(container, job.outline.symbols) if m.kind in FUNCTIONS}
    if own and not methods:
        return _replacement(job, container, own)
    written = [piece for piece in (own.members if own else pieces) if piece.kind in FUNCTIONS]
    edits = []
    for piece in written:
        method = methods.get(piece.name)
        if method and method.end <= job.span.stop:
            edits += _replacement(job, method, piece)
    if own and any(map(str.strip, own.head[1:])):
        first = min(methods.values(), key=lambda method: method.start)
        head = slice(container.start - 1, comment_above(job.path, job.text, first).start)
        edits.append((head, restrained(job, job.lines[head], own.head, container.name)))
    new = [piece for piece in written if piece.name not in methods]
    if spliced(job, edits) != job.text:
        used = identifiers(" ".join(line for _, lines in edits for line in lines))
        new = [p for p in new if p.name in used or job.wording.relates_to(p.name)]
    return [*(insertion(job, piece, container) for piece in new), *edits]
