"""What `/review` reads: the working tree's or a branch's changes, with lines numbered to cite."""

import difflib
import os
from collections.abc import Iterator
from pathlib import Path

from agents.core.errors import ConfigError
from agents.deck.attachments import Attachment
from agents.deck.templates import built_in
from agents.frozen import frozen
from context_loom import Loom
from context_loom.git import GitError, repository_root, run_git
from context_loom.sources import MAX_FILE_BYTES, decode, read_text, split_lines
from context_loom.tokens import estimate_tokens

MOST_TOKENS = 60_000
MOST_FILES = 300
_CONTEXT_LINES = 6
_NAMED = 12
_TRUNKS = ("origin/HEAD", "main", "master", "trunk", "origin/main", "origin/master")
_NO_HISTORY = ""


@frozen
class Comparison:
    title: str
    old: str
    new: str | None = None
    """None is the working tree."""


@frozen
class ReviewRequest:
    request: str
    attachment: Attachment
    summary: str


def prepare_review(loom: Loom, argument: str, window: int) -> ReviewRequest:
    """`argument` is a branch, a commit or a range, then what to look for. Both are optional."""
    root = loom.root
    if repository_root(root) is None:
        raise ConfigError("/review compares with git's history, and this is no git repository.")
    comparison, focus = _comparison(root, argument.strip())
    paths = _changed(root, comparison)
    if not paths and comparison.old == "HEAD" and (trunks := _trunks(root)):
        comparison = _since(root, trunks[0])
        paths = _changed(root, comparison)
    if not paths:
        raise ConfigError(f"There is nothing to review: no file differs in {comparison.title}.")
    room = min(window // 2, MOST_TOKENS)
    sections, counts, unread = list[str](), dict[str, int](), dict[str, list[str]]()
    for path in paths:
        if loom.secrets.closes(root, path):
            unread.setdefault("may hold secrets", []).append(path)
        elif len(sections) >= MOST_FILES or room < 20:
            unread.setdefault("past the room in the window", []).append(path)
        elif (sides := _sides(root, comparison, path)) is None:
            unread.setdefault("binary, too large or a link", []).append(path)
        elif (size := estimate_tokens(section := "\n".join(_numbered(path, *sides)))) > room:
            unread.setdefault("past the room in the window", []).append(path)
        else:
            sections.append(section)
            counts[path], room = len(sides[1] or sides[0]), room - size
    left_out = "".join(f" Left out ({why}): {_listed(names)}." for why, names in unread.items())
    if not sections:
        raise ConfigError(f"Nothing in {comparison.title} can be reviewed.{left_out}")
    elsewhere = " The project's files on disk are not at this version." * bool(comparison.new)
    text = "\n\n".join([built_in("commands")["review"] + elsewhere + left_out, *sections])
    return ReviewRequest(
        f"Review {comparison.title}. {focus}".strip(),
        Attachment(text=text, replaces_pack=True, line_counts=counts),
        f"Reviewing {comparison.title}, in {len(sections)} of {len(paths)} files.{left_out}",
    )


def _comparison(root: Path, argument: str) -> tuple[Comparison, str]:
    word, *rest = argument.split(maxsplit=1) or [""]
    focus, head = "".join(rest), _commit(root, "HEAD")
    old, dots, new = word.replace("...", "..").partition("..")
    if dots and _commit(root, old or "HEAD") and (tip := _commit(root, new or "HEAD")):
        return Comparison(f"the commits {word}", _fork(root, old or "HEAD", tip), tip), focus
    if tip := _commit(root, word):
        trunks = _trunks(root)
        is_trunk = tip in (_commit(root, trunk) for trunk in trunks)
        if tip == head and not is_trunk and trunks and word != "HEAD":
            return _since(root, trunks[0]), focus
        if is_trunk or _fork(root, "HEAD", tip) == tip:
            return _since(root, word), focus
        base = trunks[0] if trunks else "HEAD"
        return Comparison(f"the branch {word}", _fork(root, base, tip), tip), focus
    if word and not rest:
        raise ConfigError(
            f"There is no branch or commit {word[:80]!r}. To say what to look for, use more words."
        )
    return Comparison("the uncommitted changes", "HEAD" if head else _NO_HISTORY), argument


def _since(root: Path, base: str) -> Comparison:
    return Comparison(f"the changes since {base}", _fork(root, base, "HEAD"))


def _trunks(root: Path) -> list[str]:
    return [name for name in _TRUNKS if _commit(root, name)]


def _commit(root: Path, name: str) -> str:
    try:
        found = run_git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except (GitError, ValueError):
        return ""
    return found.strip()


def _fork(root: Path, one: str, other: str) -> str:
    try:
        return run_git(root, "merge-base", "--end-of-options", one, other).strip()
    except GitError:
        raise ConfigError(
            f"{one} and {other} share no history, so they cannot be compared."
        ) from None


def _changed(root: Path, comparison: Comparison) -> list[str]:
    flags = ("--name-only", "--relative", "--no-renames", "--ignore-submodules", "-z")
    if comparison.old == _NO_HISTORY:
        listing = run_git(root, "ls-files", "-z")
    else:
        sides = filter(None, (comparison.old, comparison.new))
        listing = run_git(root, "diff", *flags, *sides, "--")
    if comparison.new is None:
        listing += run_git(root, "ls-files", "-z", "--others", "--exclude-standard")
    return sorted(set(listing.split("\0")[:-1]))


def _sides(root: Path, comparison: Comparison, path: str) -> tuple[list[str], list[str]] | None:
    """The file's lines before and after. None unless both are text."""
    old, file = _stored(root, comparison.old, path), root / path
    if comparison.new:
        new = _stored(root, comparison.new, path)
    elif file.resolve() != file:
        return None
    else:
        new = read_text(file) if file.exists() else ""
    return None if old is None or new is None else (split_lines(old), split_lines(new))


def _stored(root: Path, commit: str, path: str) -> str | None:
    try:
        size = int(run_git(root, "cat-file", "-s", f"{commit}:./{path}")) if commit else 0
    except GitError:
        return ""
    if size > MAX_FILE_BYTES:
        return None
    text = run_git(root, "cat-file", "blob", f"{commit}:./{path}") if size else ""
    return None if "\0" in text else decode(os.fsencode(text))


def _numbered(path: str, old: list[str], new: list[str]) -> Iterator[str]:
    yield f"### {path}" + (" (deleted)" if old and not new else "")
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        yield "…"
        for kind, old_start, old_end, start, end in group:
            if kind != "equal":
                yield from (f"- {line}" for line in old[old_start:old_end])
            yield from (f"{'+' * (kind != 'equal')}{n + 1}: {new[n]}" for n in range(start, end))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
