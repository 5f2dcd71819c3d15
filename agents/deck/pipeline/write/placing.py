"""Where in a file a new definition goes."""

from collections.abc import Sequence

from agents.deck.pipeline.view import CONTAINERS, VALUES, holds, is_python, members, outermost, span
from agents.deck.pipeline.write.jobs import Job
from agents.deck.pipeline.write.pieces import Piece
from agents.deck.pipeline.write.shapes import reindent
from agents.workspace.indentation import indent_of
from agents.workspace.symbols.spans import comment_start
from context_loom import Symbol
from context_loom.parsing import language_of

Edit = tuple[slice, list[str]]


def insertion(job: Job, piece: Piece, owner: Symbol | None = None) -> Edit:
    """A member joins its class, a value its kind, and all else goes beside the job's symbol."""
    owner = owner or _owner(job, piece)
    siblings = members(owner, job.symbols) if owner else outermost(job.symbols)
    blocks = [s for s in siblings if s.kind not in VALUES]
    values = [s for s in siblings if s.kind in VALUES and not (blocks and s.end > blocks[0].start)]
    gap = [""] * (1 + (is_python(job.path) and not owner))
    if piece.kind in VALUES and values:
        return _after(job, values[-1], piece, [])
    near = next(
        (s for s in blocks if job.symbol and (s == job.symbol or holds(s, job.symbol))), None
    )
    if blocks and (piece.kind in VALUES or (near and piece.kind in CONTAINERS)):
        # What is evaluated on import has to stand above its users.
        first = near if near and piece.kind not in VALUES else blocks[0]
        at = comment_start(job.path, job.text, first.start) - 1
        return slice(at, at), [*reindent(piece.lines, job.lines[span(first)], job.text), *gap]
    if siblings:
        return _after(job, near or (blocks or siblings)[-1], piece, gap)
    if not owner:
        end = len(job.text.rstrip().split("\n")) if job.text.strip() else 0
        return slice(end, end), [*(gap if end else ()), *reindent(piece.lines, [""], job.text)]
    end = owner.end - (not is_python(job.path))
    model = [indent_of(job.lines[owner.start - 1]) + "    "]
    return slice(end, end), reindent(piece.lines, model, job.text)


def _after(job: Job, anchor: Symbol, piece: Piece, gap: list[str]) -> Edit:
    lines = reindent(piece.lines, job.lines[span(anchor)], job.text)
    return slice(anchor.end, anchor.end), [*gap, *lines]


def _owner(job: Job, piece: Piece) -> Symbol | None:
    """The class around the job's symbol, if the piece is written as a member."""
    target = job.symbol
    classes = [s for s in job.symbols if s.kind in CONTAINERS]
    around = [s for s in classes if target and (s == target or holds(s, target))]
    is_member = piece.kind in ("method", "field") or bool(
        piece.uses & {"self", "cls", "staticmethod"}
    )
    is_asked = target in classes and piece.name == job.step.name and is_python(job.path)
    is_member = is_member or language_of(job.path) in ("java", "csharp")
    if not around and is_member and len(outermost(classes)) == 1:
        around = classes[:1]
    return around[-1] if around and piece.kind != "class" and (is_member or is_asked) else None


def spliced(lines: Sequence[str], edits: Sequence[Edit]) -> str:
    result = list(lines)
    for where, new in sorted(edits, key=lambda edit: (edit[0].start, edit[0].stop))[::-1]:
        result[where] = new
    return "\n".join(result)
