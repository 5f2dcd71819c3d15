"""Write diffs as git does, and read them back as files and hunks.

unidiff only reads, so writing hunks and applying some of them is done here.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from agents.core.outcome import FileChange, FileStat
from agents.frozen import frozen
from agents.workspace.alignment import Block, differences, patched, split_lines
from agents.workspace.text import is_binary

if TYPE_CHECKING:
    from unidiff.patch import Hunk

Kind = Literal["modified", "created", "deleted", "moved"]

_CONTEXT = 3
_NO_NEWLINE = b"\n\\ No newline at end of file\n"


class FileDiff:
    """One file of a diff. For a move, `source` is the change that removes the old name."""

    def __init__(self, change: FileChange, source: FileChange | None = None) -> None:
        self.change, self.source = change, source
        self._old = source or change
        self._binary = is_binary(self._old.before) or is_binary(change.after)
        self._before = [] if self._binary else split_lines(self._old.before or b"")
        self._after = [] if self._binary else split_lines(change.after or b"")
        self.hunks: list[list[Block]] = []
        for block in differences(self._before, self._after):
            if not self.hunks or block.start - self.hunks[-1][-1].end > 2 * _CONTEXT:
                self.hunks.append([])
            self.hunks[-1].append(block)

    @property
    def kind(self) -> Kind:
        if self.source:
            return "moved"
        if self.change.before is None:
            return "created"
        return "deleted" if self.change.after is None else "modified"

    @property
    def stat(self) -> FileStat:
        blocks = [block for hunk in self.hunks for block in hunk]
        return FileStat(
            path=self.change.path,
            kind=self.kind,
            added=sum(block.new_end - block.new_start for block in blocks),
            removed=sum(block.end - block.start for block in blocks),
            moved_from=self.source.path if self.source else None,
        )

    def without(self, left_out: set[int]) -> list[FileChange]:
        """The changes that remain. Leaving out every hunk leaves out the file, move and all."""
        kept = [number for number in range(len(self.hunks) or 1) if number not in left_out]
        if not kept:
            return []
        change = self.change
        if len(kept) < len(self.hunks):
            blocks = [block for number in kept for block in self.hunks[number]]
            change = change.model_copy(update={"after": patched(self._before, self._after, blocks)})
        return [self.source, change] if self.source else [change]

    def patch(self) -> bytes:
        header = "".join(f"{line}\n" for line in self._header()).encode()
        return header + b"".join(line for hunk in self.hunks for line in self._hunk_lines(hunk))

    def _header(self) -> Iterator[str]:
        old, new = _quoted(f"a/{self._old.path}"), _quoted(f"b/{self.change.path}")
        yield f"diff --git {old} {new}"
        mode = "100755" if (self.change.mode or 0) & 0o100 else "100644"
        if self.kind == "moved":
            yield f"rename from {_quoted(self._old.path)}"
            yield f"rename to {_quoted(self.change.path)}"
        elif self.kind == "created":
            old = "/dev/null"
            yield f"new file mode {mode}"
        elif self.kind == "deleted":
            new = "/dev/null"
            yield f"deleted file mode {mode}"
        if self.hunks:
            yield f"--- {old}" + "\t" * (" " in old)
            yield f"+++ {new}" + "\t" * (" " in new)
        elif self._binary and self._old.before != self.change.after:
            yield f"index {_object_id(self._old.before)}..{_object_id(self.change.after)}"
            yield f"Binary files {old} and {new} differ"

    def _hunk_lines(self, hunk: list[Block]) -> Iterator[bytes]:
        first, last = hunk[0], hunk[-1]
        above, below = min(_CONTEXT, first.start), min(_CONTEXT, len(self._before) - last.end)
        old = _range(first.start - above, last.end + below)
        new = _range(first.new_start - above, last.new_end + below)
        yield f"@@ -{old} +{new} @@\n".encode()
        done = first.start - above
        for block in hunk:
            yield from _marked(b" ", self._before[done : block.start])
            yield from _marked(b"-", self._before[block.start : block.end])
            yield from _marked(b"+", self._after[block.new_start : block.new_end])
            done = block.end
        yield from _marked(b" ", self._before[done : done + below])


@frozen
class DiffFile:
    path: str
    kind: Kind
    moved_from: str | None
    hunks: tuple["Hunk", ...]
    """Empty for an empty file, a binary file or a bare move."""


def parse_diff(diff: str) -> list[DiffFile]:
    """The files of a ChangeSet's diff, in the order in which `left_out` counts them."""
    return [_parse_file(part) for part in f"\n{diff}".removesuffix("\n").split("\ndiff --git ")[1:]]


def hunk_lines(hunk: "Hunk") -> list[str]:
    """Each line keeps its first character (space, +, - or a backslash) and loses its line feed."""
    return [str(line).removesuffix("\n") for line in hunk]


def _parse_file(text: str) -> DiffFile:
    from unidiff.patch import PatchSet

    # unidiff gets the hunks alone: it fails on a name such as `x b/y`, and leaves quotes escaped.
    head, marker, body = text.partition("\n@@")
    hunks = tuple(PatchSet(f"--- a\n+++ b{marker}{body}\n")[0])
    if move := re.search(r"\nrename from (.*)\nrename to (.*)", head):
        return DiffFile(_unquoted(move[2]), "moved", _unquoted(move[1]), hunks)
    names, _, facts = head.partition("\n")
    kinds: dict[str, Kind] = {"new": "created", "deleted": "deleted"}
    path = _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")
    return DiffFile(path, kinds.get(facts.partition(" ")[0], "modified"), None, hunks)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    return (mark + line + (b"" if line.endswith(b"\n") else _NO_NEWLINE) for line in lines)


def _range(start: int, end: int) -> str:
    return f"{start + 1}" if end - start == 1 else f"{start + (end > start)},{end - start}"


def _quoted(path: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", path)
    return path if escaped == path else f'"{escaped}"'


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if name.startswith('"') else name


def _object_id(data: bytes | None) -> str:
    if data is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
