"""Find the `@` tags in a request, and what they name."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from context_loom.errors import LoomError
from context_loom.parsing import Symbol, is_named, language_of, outline
from context_loom.results import Tag
from context_loom.secrets import SecretsRule
from context_loom.sources import MAX_FILE_BYTES, read_text, split_lines

MAX_TAGS = 100

_MENTION = re.compile(
    r"""(?<![A-Za-z0-9_.+\-/\\@]) (?:
        @(?P<quote>["'`]) (?P<quoted>[^\n]{1,300}?) (?P=quote) (?P<place>:[:\w.$\-]*\w)?
        | (?<=") @(?P<enclosed>[^\n".]{1,300} (?:/|\.\w+(?::[:\w.$\-]+)?)) (?=")
        | @(?P<bare>(?:\\\ |[^\s"'`,;<>，。、；？！]){1,300})
    )""",
    re.VERBOSE,
)
_PLACE = re.compile(r"(.+?)(?:::(.+)|(?::|\#L)(\d{1,9})(?:[-–]L?(\d{1,9})|:\d+)?)?")
_DECORATOR = re.compile(
    r"@[\w.]+(?:\(|(?:\r?\n[ \t]*@.*){0,9}\r?\n[ \t]*(?:async|def|class|public|private) )"
)
# Chinese and Japanese go on without a space after a file's name.
_RUN_ON = r"(\.[A-Za-z0-9]+(?::[:A-Za-z0-9_.\-]+)?)[\u3040-\ud7af][^/]*$"
_CLOSE_ENOUGH = 75


def without_tags(request: str, tags: Iterable[Tag]) -> str:
    """The words of a request that are left when its tags are taken out."""
    for tag in sorted(tags, key=lambda tag: -len(tag.text)):
        request = request.replace(tag.text, " ")
    return request


class TagReader:
    """Resolves tags against one listing of a project."""

    def __init__(self, root: Path, paths: Sequence[str], secrets: SecretsRule) -> None:
        self._root = root
        self._paths = paths
        self._secrets = secrets

    def read(self, request: str) -> tuple[list[Tag], list[str]]:
        """The tags of a request, and a note for each one that cannot be used."""
        tags: dict[tuple[str, int | None, int | None], Tag] = {}
        notes = []
        for typed, target in list(_mentions(request).items())[:MAX_TAGS]:
            try:
                if tag := self._resolve(typed, target):
                    tags.setdefault((tag.path, tag.start, tag.end), tag)
            except LoomError as error:
                notes.append(f"{typed} {error}")
        return list(tags.values()), notes

    def _resolve(self, typed: str, target: str) -> Tag | None:
        place = _PLACE.fullmatch(target)
        assert place
        name, symbol_name, first, last = place.groups()
        path = self._locate(name.replace("\\ ", " ").replace("\\", "/"))
        if path is None:
            return None
        if (self._root / path).is_dir():
            return Tag(typed, path, is_folder=True)
        text = read_text(self._root / path)
        if text is None:
            raise LoomError(f"is left out: it is not text of at most {MAX_FILE_BYTES:,} bytes.")
        if symbol_name:
            symbol = _symbol(outline(path, text).symbols, symbol_name.removesuffix("()"))
            return Tag(typed, path, False, symbol.start, symbol.end, symbol)
        if first:
            start, end = sorted(max(1, int(line)) for line in (first, last or first))
            length = len(split_lines(text))
            if start > length:
                raise LoomError(f"is past the end: {path} has {length} lines.")
            return Tag(typed, path, False, start, min(end, length))
        return Tag(typed, path)

    def _locate(self, name: str) -> str | None:
        """The path meant; None for a word that only looks like a tag, such as a user's handle."""
        if path := self._on_disk(name):
            return path
        name = name.removeprefix("./")
        pathlike = "/" in name or "." in name
        wanted = _fold(name.rstrip("/"))
        fits = [path for folded, path in self._known if folded == wanted]
        if pathlike and not fits:
            fits = [path for folded, path in self._known if folded.endswith("/" + wanted)]
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise LoomError(f"fits several paths: {', '.join(fits[:5])}. Tag one of them.")
        file_name = wanted.rpartition("/")[2]
        depth = wanted.count("/") + 1 if pathlike else 0
        endings = {path: "/".join(folded.split("/")[-depth:]) for folded, path in self._known}
        moved = (path for folded, path in self._known if f"/{folded}".endswith(f"/{file_name}"))
        if nearest := _nearest(wanted, endings) or ("." in file_name and next(moved, None)):
            raise LoomError(f"is not in the project. Did you mean @{nearest}?")
        if (suffix := Path(wanted).suffix) and any(path.endswith(suffix) for path in self._paths):
            raise LoomError("is not in the project.")
        return None

    def _on_disk(self, name: str) -> str | None:
        """The path as typed. An ignored file may be tagged; a secret or an outside one may not."""
        file = self._root / name
        with suppress(OSError, ValueError):
            if file.is_file() or file.is_dir():
                real = Path(os.path.realpath(file))
                if not real.is_relative_to(self._root):
                    raise LoomError("is left out: it lies outside the project.")
                path = real.relative_to(self._root).as_posix()
                secret = self._secrets.matches(name) or self._secrets.closes(self._root, path)
                if secret or "/.git/" in _fold(f"/{path}/"):
                    raise LoomError("is left out: it may hold secrets.")
                return path
        return None

    @cached_property
    def _known(self) -> list[tuple[str, str]]:
        """Each file and folder in its folded and its real spelling."""
        folders = {path.rpartition("/")[0] for path in self._paths}
        folders |= {path[: slash.start()] for path in folders for slash in re.finditer("/", path)}
        return [(_fold(path), path) for path in (*self._paths, *sorted(folders - {""}))]


def _mentions(request: str) -> dict[str, str]:
    """Each candidate as typed, with its target free of quotes and closing punctuation."""
    mentions = {}
    for match in _MENTION.finditer(request):
        if match["quoted"]:
            mentions[match[0]] = match["quoted"] + (match["place"] or "")
            continue
        target = re.sub(_RUN_ON, r"\1", match["bare"] or match["enclosed"]).rstrip(".:!?*")
        if language_of(target.partition("(")[0]) or not _DECORATOR.match(request, match.start()):
            while target.endswith((")", "]", "}")) and not _is_balanced(target):
                target = target[:-1].rstrip(".:!?*")
            if target.strip("/"):
                mentions["@" + target] = target
    return mentions


def _is_balanced(text: str) -> bool:
    return sum(map(text.count, "([{")) >= sum(map(text.count, ")]}"))


def _symbol(symbols: Sequence[Symbol], name: str) -> Symbol:
    if fits := [symbol for symbol in symbols if is_named(symbol, name)]:
        return min(fits, key=lambda symbol: symbol.qualified != name)
    nearest = _nearest(_fold(name), {symbol.qualified: _fold(symbol.name) for symbol in symbols})
    advice = f" Did you mean {nearest}?" if nearest else ""
    raise LoomError(f"names nothing that the file defines.{advice}")


def _nearest(wanted: str, choices: dict[str, str]) -> str | None:
    """The key whose value is most like `wanted`."""
    from rapidfuzz import fuzz, process

    best = process.extractOne(wanted, choices, scorer=fuzz.ratio, score_cutoff=_CLOSE_ENOUGH)
    return best[2] if best else None


def _fold(path: str) -> str:
    return normalize("NFC", path).casefold()
