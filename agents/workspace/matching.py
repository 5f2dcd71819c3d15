"""Find the one place that an edit means. Only whitespace and curly quotes are forgiven."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from agents.core.errors import ToolError
from agents.patterns import regex
from agents.workspace.alignment import differences
from agents.workspace.indentation import Reindenter, indent_of

_PIECE = regex(r"(\s*)(\w+|\S)")
_LINE_NUMBER = regex(r"^ *\d+(?:: ?| ?\| ?|\t|→)", re.MULTILINE)
_STRAIGHT = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_PLACES_NAMED = 10
_NEAREST_LINES = 12


class Splice(NamedTuple):
    start: int
    end: int
    text: str

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]


class NoMatchError(ToolError):
    """The text that an edit means to replace is not in the file."""


class _Piece(NamedTuple):
    """A word or a sign, with the whitespace before it."""

    gap: str
    token: str


def readings(path: str, text: str, old: str, new: str) -> Iterator[Splice]:
    """What the edit may mean, the most literal first. Raises ToolError unless it has one place."""
    if not old:
        yield _appended(text, new)
        return
    for sought, replacement in _without_numbers(old, new):
        exact = _only(path, text, _occurrences(text, sought))
        if exact is None:
            if loose := _loose(path, text, sought, replacement):
                yield loose
                return
            continue
        margin = text[text.rfind("\n", 0, exact) + 1 : exact]
        literal = Splice(exact, exact + len(sought), replacement)
        # A match that starts inside the indentation says nothing of where further lines belong.
        unsure = margin.isspace() and "\n" in replacement.rstrip() and "\n" not in sought.rstrip()
        shifted = _loose(path, text, sought, replacement, exact) if unsure else None
        yield from filter(None, (shifted, literal) if sought[0] in " \t" else (literal, shifted))
        return
    raise NoMatchError(f"`old` is not in {path}. {_nearest(text, old)}")


def every_place(path: str, text: str, old: str, new: str) -> Iterator[Splice]:
    """The edit made wherever `old` stands exactly; failing that, in its one loose place."""
    if old and text.count(old) > 1:
        return iter([Splice(0, len(text), text.replace(old, new))])
    return readings(path, text, old, new)


def _appended(text: str, new: str) -> Splice:
    unterminated = text and not text.endswith("\n") and not new.startswith("\n")
    ending = "\n" if text.endswith("\n") and new and not new.endswith("\n") else ""
    return Splice(len(text), len(text), ("\n" if unterminated and new else "") + new + ending)


def _without_numbers(old: str, new: str) -> Iterator[tuple[str, str]]:
    yield old, new
    if all(_LINE_NUMBER.match(line) for line in old.split("\n") if line.strip()):
        bare = _LINE_NUMBER.sub("", old)
        if bare.strip():
            yield bare, _LINE_NUMBER.sub("", new)


def _occurrences(text: str, sought: str) -> Iterator[int]:
    at = -1
    while (at := text.find(sought, at + 1)) >= 0:
        yield at


def _only(path: str, text: str, offsets: Iterator[int]) -> int | None:
    found = list(islice(offsets, _PLACES_NAMED + 1))
    if len(found) > 1:
        lines = ", ".join(str(text.count("\n", 0, at) + 1) for at in found[:_PLACES_NAMED])
        raise ToolError(
            f"`old` matches {path} more than once, at lines {lines}"
            f"{' and more' * (len(found) > _PLACES_NAMED)}. Add nearby lines to make it unique."
        )
    return found[0] if found else None


def _loose(path: str, text: str, old: str, new: str, at: int | None = None) -> Splice | None:
    """The edit where `old` is found by its tokens; `at` is its place, if that is known."""
    tokens = _pieces(old.strip())
    if not tokens:
        return None
    pattern = re.compile(_pattern(tokens))
    straight = text.translate(_STRAIGHT)
    if at is None:
        at = _only(path, text, _overlapping(pattern, straight))
    else:
        at += len(indent_of(old))
    if at is None or not (match := pattern.match(straight, at)):
        return None
    start, end = match.span()
    line_start = text.rfind("\n", 0, start) + 1
    if text[line_start:start].strip():
        return Splice(start, end, _carried(text[start:end], old.strip(), new.strip(), text))
    line_end = text.find("\n", end) + 1 or len(text)
    if not new.strip() and not text[end:line_end].strip():
        return Splice(line_start, line_end, "")
    (old_above, old, old_below), (new_above, new, new_below) = _trimmed(old), _trimmed(new)
    body = _carried("\n" + text[line_start:end], "\n" + old, "\n" + new, text).removeprefix("\n")
    below = new_below - max(old_below, 1)
    return Splice(line_start, end, "\n" * (new_above - old_above) + body + "\n" * below)


def _pattern(pieces: list[_Piece]) -> str:
    parts, after_word = [], False
    for gap, token in pieces:
        word = token[0].isalnum() or token[0] == "_"
        if "\n" in gap:
            parts.append(r"[^\S\n]*+\n\s*+")
        elif parts:
            parts.append(r"[^\S\n]++" if word and after_word else r"[^\S\n]*+")
        elif word:
            parts.append(r"\b")
        parts.append(re.escape(token.translate(_STRAIGHT)))
        after_word = word
    return "".join(parts) + (r"\b" if after_word else "")


def _overlapping(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    at = -1
    while match := pattern.search(text, at + 1):
        yield (at := match.start())


def _pieces(text: str) -> list[_Piece]:
    return [_Piece(*groups) for groups in _PIECE.findall(text.rstrip())]


def _trimmed(text: str) -> tuple[int, str, int]:
    """The text without the line breaks around it, and how many stood on each side."""
    body = text.rstrip()
    above = body[: len(body) - len(body.lstrip())]
    return above.count("\n"), body[above.rfind("\n") + 1 :], text.count("\n", len(body))


def _carried(found: str, old: str, new: str, file: str) -> str:
    """Make the changes from `old` to `new` in `found`, which has the same tokens as `old`."""
    theirs, before, after = _pieces(found), _pieces(old), _pieces(new)
    pairs = [
        (written.gap.rpartition("\n")[2], real.gap.rpartition("\n")[2])
        for written, real in zip(before, theirs, strict=True)
        if "\n" in written.gap
    ]
    reindent = Reindenter(pairs, f"{old}\n{new}", file)
    result, done = [], 0
    for block in differences(before, after):
        result += theirs[done : block.start]
        for index, (gap, token) in enumerate(after[block.new_start : block.new_end], block.start):
            above, line_break, indent = gap.rpartition("\n")
            if index == block.start < block.end and gap == before[index].gap:
                gap = theirs[index].gap
            elif line_break:
                gap = above + line_break + reindent(indent)
            result.append(_Piece(gap, token))
        done = block.end
    return "".join(gap + token for gap, token in result + theirs[done:])


def _nearest(text: str, old: str) -> str:
    """The lines most like `old`. They are a hint for the model, never a place to edit."""
    from rapidfuzz import fuzz, process

    lines = text.removesuffix("\n").split("\n")
    wanted = [line.strip()[:200] for line in old.strip().split("\n")[:_NEAREST_LINES]]
    bare = [line.strip()[:200] for line in lines]
    longest = max(wanted, key=len)
    alike = process.extract(longest, bare, scorer=fuzz.ratio, limit=20)
    starts = [max(index - wanted.index(longest), 0) for _, _, index in alike]
    start = max(
        starts, key=lambda at: fuzz.ratio("".join(wanted), "".join(bare[at:][: len(wanted)]))
    )
    shown = "\n".join(line[:200] for line in lines[start : start + len(wanted)])
    return f"The nearest text, from line {start + 1}:\n{shown}" if text else "The file is empty."
