"""Where in a file a new definition goes."""

from collections.abc import Sequence

from agents.deck.guided.jobs import Job
from agents.deck.guided.project import VALUES, holds, is_python, members, outermost, span
from agents.deck.guided.replies.pieces import Piece
from agents.deck.guided.shapes import comment_above, fitted
from agents.workspace.indentation import indent_of
from context_loom import Symbol

Edit = tuple[slice, list[str]]


def insertion(job: Job, piece: Piece, anchor: Symbol | None) -> Edit:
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
            at = comment_above(job.path, job.text, first).start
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
    comment = comment_at(piece.comment, indent_of(model[0])) if job.may_document else []
    return [*comment, *fitted(piece.lines, model, job.text)]


def comment_at(comment: Sequence[str], indent: str) -> list[str]:
    bare = (line.strip() for line in comment)
    return [f"{indent} {line}" if line.startswith("*") else indent + line for line in bare]


def spliced(job: Job, edits: Sequence[Edit]) -> str:
    lines = list(job.lines)
    for where, new in sorted(edits, key=lambda edit: (edit[0].start, edit[0].stop))[::-1]:
        lines[where] = new
    return "\n".join(lines)
