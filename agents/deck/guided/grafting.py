"""Read the operation off a model's code, and work it into the file."""

import re
from collections.abc import Sequence

from agents.deck.guided.jobs import Job
from agents.deck.guided.pieces import Piece, imports_of, pieces_of
from agents.deck.guided.project import (
    CONTAINERS,
    FUNCTIONS,
    VALUES,
    holds,
    is_code,
    is_python,
    members,
    outermost,
    span,
)
from agents.deck.guided.replies import Code, Rejected
from agents.deck.guided.restraint import restrained
from agents.deck.guided.shapes import comment_start, docstring, fitted, is_comment, renamed
from agents.workspace.indentation import indent_of
from context_loom import Symbol
from context_loom.parsing import outline

Edit = tuple[slice, list[str]]


def rewritten(job: Job, code: Code) -> str:
    """The file with the job's symbol replaced, and the new definitions that go with it."""
    symbol, pieces = job.symbol, pieces_of(job.path, code.text)
    assert symbol
    if symbol.kind in CONTAINERS:
        return _spliced(job, _class_edits(job, symbol, pieces))
    pieces = [*pieces, *(member for piece in pieces for member in piece.members)]
    own = _own(job, symbol, pieces)
    fresh = _fresh(job, pieces, [own] if own else [])
    edits = [_insertion(job, piece, symbol) for piece in fresh]
    # A request for a neighbour gives no leave to touch the function that it is placed by.
    if own and (not fresh or any(piece.name in own.uses for piece in fresh)):
        edits += _replacement(job, symbol, own)
    if not edits:
        raise Rejected(f"Reply with the whole of `{symbol.name}`.")
    return _spliced(job, edits)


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
        raise Rejected(f"Write `{job.name}` itself." if job.name else "Write the new definition.")
    pieces = [piece for piece in pieces if piece in (*wanted, *_fresh(job, pieces, wanted))]
    return _spliced(job, [_insertion(job, piece, job.symbol) for piece in pieces])


def documented(job: Job, code: Code) -> str:
    """The file with the reply's docstring or comment. The code stays as it is."""
    assert job.symbol
    old, new = job.lines[span(job.symbol)], code.text.split("\n")
    own = _own(job, job.symbol, pieces_of(job.path, code.text))
    if is_python(job.path):
        new = fitted(own.lines if own else new, old, job.text)
        place, written = docstring(job.path, old), docstring(job.path, new)
        assert place
        start, lines = job.symbol.start - 1 + place.start, new[written] if written else []
    else:
        end = next((n for n, line in enumerate(new) if not is_comment(job.path, line)), len(new))
        comment = own.comment if own and own.comment else new[:end]
        start, lines = job.symbol.start - 1, _comment_at(comment, indent_of(old[0]))
    if not re.search(r"\w", "".join(lines)):
        raise Rejected("The documentation is missing.")
    return _spliced(job, [(slice(start, start), lines)])


def created(job: Job, code: Code) -> str:
    """A new file. Where the request names its definitions, examples of their use are left out."""
    pieces = pieces_of(job.path, code.text) if is_code(job.path) else []
    if not code.text.strip() or not (code.is_fenced or pieces):
        raise Rejected("Reply with the file's text in one code block.")
    named = [piece for piece in pieces if piece.name in job.wording.identifiers]
    named = [piece for piece in named if piece.kind not in VALUES or piece.name.isupper()]
    if not named or job.wording.hints("script|main|print|run|example"):
        return code.text.rstrip() + "\n"
    kept = [*named, *_fresh(job, pieces, named)]
    last = max(code.text.find("\n".join(p.lines)) + len("\n".join(p.lines)) for p in kept)
    exports = re.findall(r"^(?:module\.exports|exports\.|export ).*[^{]$", code.text[last:], re.M)
    return "\n\n".join([code.text[:last], *map(str.strip, exports)]) + "\n"


def with_imports(path: str, text: str, statements: Sequence[str]) -> str:
    """Add the statements after the file's opening imports, or else after its opening comment."""
    if not statements:
        return text
    lines, found = text.split("\n"), outline(path, text)
    top = [i for i in found.imports if not lines[i.start - 1][:1].isspace()]
    first = min((s.start for s in found.symbols if s.kind not in VALUES), default=len(lines))
    if ends := [i.end for i in top if i.end < first]:
        return "\n".join([*lines[: max(ends)], *statements, *lines[max(ends) :]])
    opening = re.match(_OPENING if is_python(path) else _BRACE_OPENING, text)
    head = opening[0].rstrip("\n") if opening else ""
    rest = text[len(head) :].lstrip("\n")
    gap = "\n" if is_python(path) and re.match(r"@|(?:async|def|class) ", rest) else ""
    return "\n\n".join(filter(None, [head, "\n".join(statements) + gap, rest]))


_OPENING = r"""(?s)(?:#[^\n]*\n+)*(?:r?(\"\"\"|''').*?\1[^\n]*)?"""
_BRACE_OPENING = r"""(?ms)\A.*?^(?:package [^\n]*|["']use strict["'];?)|\A#![^\n]*"""


def needed_imports(job: Job, code: Code, after: str) -> list[str]:
    """The reply's imports of names that the changed lines use, and the file did not have."""
    had, added = set(job.lines), []
    used = "\n".join(line for line in after.split("\n") if line not in had)
    present = "\n".join(imports_of(job.path, after))
    for statement in imports_of(job.path, code.text):
        bound = re.sub(r"""^from \S+|(?:from|require\() ?["'].*""", "", statement)
        names = set(re.findall(r"\w+", bound)) - _IMPORT_WORDS - set(re.findall(r"\w+", present))
        names -= {symbol.name for symbol in job.outline.symbols}
        is_used = any(re.search(rf"\b{name}\b", used) for name in names)
        if statement not in present and (is_used or statement.startswith("#include")):
            added.append(statement)
    return added


_IMPORT_WORDS = {"import", "as", "const", "let", "var", "use", "type", "static"}


def _own(job: Job, symbol: Symbol, pieces: Sequence[Piece]) -> Piece | None:
    """The reply's version of the symbol, even under a name that nobody asked for."""
    old = [line.strip() for line in job.lines[span(symbol)]]
    versions = [piece for piece in pieces if piece.name == symbol.name]
    if versions:
        return next((p for p in versions if [x.strip() for x in p.lines] != old), versions[0])
    taken = job.wording.identifiers | {found.name for found in job.outline.symbols}
    alike = [p for p in pieces if (p.kind in FUNCTIONS) == (symbol.kind in FUNCTIONS)]
    if len(alike) != 1 or alike[0].name in taken:
        return None
    lines = renamed(job.path, alike[0].lines, alike[0].name, symbol.name)
    return Piece(symbol.name, symbol.kind, lines, alike[0].comment)


def _fresh(job: Job, pieces: Sequence[Piece], users: Sequence[Piece]) -> list[Piece]:
    """The new definitions that the request names, or that the wanted ones use."""
    known = {symbol.name for symbol in job.outline.symbols} | job.elsewhere
    known |= set(re.findall(r"\w+", "\n".join(imports_of(job.path, job.text))))
    known |= {user.name for user in users}
    asked = {name.last for name in job.wording.names if name.is_marked}
    candidates = {p.name: p for p in pieces if p.name not in known}
    # An example's variables often share their names with a function's parameters.
    candidates = {n: p for n, p in candidates.items() if p.kind not in VALUES or n.isupper()}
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
    new = restrained(job, old, piece.lines)
    if old[-1].endswith(",") and not new[-1].endswith(","):
        new[-1] = new[-1].removesuffix(";") + ","
    edits = [(span(symbol), new)]
    start = comment_start(job.path, job.lines, symbol.start - 1)
    has_place = not is_python(job.path) or job.wording.hints("comment")
    if job.may_document and piece.comment and has_place:
        comment = _comment_at(piece.comment, indent_of(old[0]))
        edits.insert(
            0,
            (
                slice(start if start >= job.span.start else symbol.start - 1, symbol.start - 1),
                comment,
            ),
        )
    return edits


def _class_edits(job: Job, container: Symbol, pieces: Sequence[Piece]) -> list[Edit]:
    """Member by member, so that those that the reply leaves out stay."""
    own = next((piece for piece in pieces if piece.name == container.name), None)
    methods = {m.name: m for m in members(container, job.outline.symbols) if m.kind in FUNCTIONS}
    if own and not methods:
        return _replacement(job, container, own)
    written = [piece for piece in (own.members if own else pieces) if piece.kind in FUNCTIONS]
    edits = [_insertion(job, piece, container) for piece in written if piece.name not in methods]
    for piece in written:
        method = methods.get(piece.name)
        if method and method.end <= job.span.stop:
            edits += _replacement(job, method, piece)
    if own and written and any(map(str.strip, own.head[1:])):
        first = min(method.start for method in methods.values()) - 1
        head = slice(container.start - 1, comment_start(job.path, job.lines, first))
        edits.append((head, restrained(job, job.lines[head], own.head)))
    return edits


def _insertion(job: Job, piece: Piece, anchor: Symbol | None) -> Edit:
    """A value joins its kind, a method its class, and all else follows the anchor."""
    symbols, lines = job.outline.symbols, job.lines
    outer = outermost(symbols)
    inside = anchor.kind in ("class", "impl", "module") if anchor else False
    if (
        anchor
        and inside
        and piece.kind != "class"
        and (piece.name == job.name or _is_member(job, piece))
    ):
        siblings = members(anchor, symbols)
        siblings = [s for s in siblings if s.kind in VALUES] if piece.kind in VALUES else siblings
        if not siblings or piece.kind not in VALUES:
            return _at_end_of(job, anchor, piece)
        anchor = siblings[-1]
    elif piece.kind in VALUES:
        first = next((s for s in outer if s.kind not in VALUES), None)
        values = [s for s in outer if s.kind in VALUES and (not first or s.end < first.start)]
        if first and not values:
            at = comment_start(job.path, lines, first.start - 1)
            return slice(at, at), [*piece.lines, *[""] * (1 + is_python(job.path))]
        anchor = values[-1] if values else None
    elif anchor is None or inside or (anchor.kind == "method" and not _is_member(job, piece)):
        around = [s for s in outer if anchor and (s == anchor or holds(s, anchor))]
        definitions = around or [s for s in outer if s.kind not in VALUES] or outer
        anchor = definitions[-1] if definitions else None
    end = anchor.end if anchor else len(job.text.rstrip().split("\n"))
    model = lines[span(anchor)] if anchor else [""]
    gap = 0 if piece.kind in VALUES else 1 + (is_python(job.path) and not indent_of(model[0]))
    return slice(end, end), [*[""] * gap, *_placed(job, piece, model)]


def _at_end_of(job: Job, container: Symbol, piece: Piece) -> Edit:
    body = [line for line in job.lines[container.start : container.end] if line.strip()]
    siblings = members(container, job.outline.symbols)
    model = job.lines[span(siblings[-1])] if siblings else body[:1]
    if not model or model[0].strip() == "}":
        model = [indent_of(job.lines[container.start - 1]) + "    "]
    end = container.end if is_python(job.path) else container.end - 1
    return slice(end, end), ["", *_placed(job, piece, model)]


def _is_member(job: Job, piece: Piece) -> bool:
    if is_python(job.path):
        return piece.kind == "method" or not piece.uses.isdisjoint({"self", "cls", "staticmethod"})
    return piece.kind == "method" or "self" in piece.uses


def _placed(job: Job, piece: Piece, model: list[str]) -> list[str]:
    comment = _comment_at(piece.comment, indent_of(model[0])) if job.may_document else []
    return [*comment, *fitted(piece.lines, model, job.text)]


def _comment_at(comment: Sequence[str], indent: str) -> list[str]:
    bare = (line.strip() for line in comment)
    return [f"{indent} {line}" if line.startswith("*") else indent + line for line in bare]


def _spliced(job: Job, edits: Sequence[Edit]) -> str:
    lines = list(job.lines)
    for where, new in sorted(edits, key=lambda edit: (edit[0].start, edit[0].stop))[::-1]:
        lines[where] = new
    return "\n".join(lines)
