"""Turn a `secrets` pattern, as people write it, into the .gitignore lines that it means."""

import fnmatch
import re
from collections.abc import Sequence

from context_loom.errors import LoomError
from context_loom.ignore import is_valid_pattern

MAX_ALTERNATIVES = 1_000

_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_ESCAPE = re.compile(r"\\[][*?!#{}\\ ]")


class PatternError(LoomError):
    """A pattern that would protect nothing."""


def gitignore_lines(pattern: str) -> list[str]:
    """Where a pattern can be read in two ways, both count."""
    lines = []
    for written in filter(None, map(str.strip, pattern.splitlines())):
        sign, body = ("!", written[1:]) if written.startswith("!") else ("", written)
        readings = [body] if _ESCAPE.search(body) else []
        if not (sign and readings):
            readings.append(body.replace("\\", "/"))
        found, problem = [], None
        for reading in (*readings, *(() if sign else _listed(readings[-1]))):
            try:
                found += [_line(each) for each in _alternatives(reading)]
            except PatternError as error:
                problem = problem or error
        if not found:
            raise PatternError(f"the pattern '{written[:200]}' cannot be read: {problem}")
        lines += [sign + line for line in found]
    return list(dict.fromkeys(lines))


def literal_pattern(path: str) -> str:
    """The line that names this one path, relative to the root, and all below it."""
    return "/" + re.sub(r"[][\\*?{}]", r"\\\g<0>", path)


def seen_from(folders: Sequence[str], line: str) -> list[str]:
    """What a line means inside a subfolder, given as the names that lead down to it."""
    sign, body = ("!", line[1:]) if line.startswith("!") else ("", line)
    if not folders:
        return [line]
    ending = "/" if body.endswith("/") else ""
    anchored = "/" in body.rstrip("/")
    rests = {tuple(body.strip("/").split("/")) if anchored else ("**", body.rstrip("/"))}
    for folder in folders:
        rests = {after for rest in rests for after in _past(rest, folder.lower())}
        if () in rests:
            return [] if sign else ["*"]
    return [f"{sign}/{'/'.join(rest)}{ending}" for rest in sorted(rests)] if anchored else [line]


def _past(segments: tuple[str, ...], folder: str) -> list[tuple[str, ...]]:
    """What can be left of a pattern once it has matched one folder."""
    first, rest = segments[0], segments[1:]
    if first == "**":
        return [segments, *(_past(rest, folder) if rest else [()])]
    glob = re.sub(r"\\(.)", r"[\1]", first.lower())
    return [rest] if fnmatch.fnmatchcase(folder, glob) else []


def _listed(text: str) -> list[str]:
    """The parts of "*.db, *.bak", which was meant as a list."""
    return [] if re.search(r"[{[]", text) else re.findall(r"[^,;\s][^,;]*", text)


def _alternatives(text: str) -> list[str]:
    waiting, done = [text], []
    while waiting:
        text = waiting.pop()
        if braces := _BRACES.search(text):
            head, tail = text[: braces.start()], text[braces.end() :]
            waiting += [head + option.strip() + tail for option in braces[1].split(",")[::-1]]
        else:
            done.append(text)
            # One name in braces may be a list of one, or a template's folder.
            if (bare := re.sub(r"(?<![\\{])\{(\w+)\}", r"\1", text)) != text:
                done.append(bare)
        if len(done) > MAX_ALTERNATIVES:
            raise PatternError(f"it has over {MAX_ALTERNATIVES:,} alternatives.")
    return done


def _line(text: str) -> str:
    plain = re.sub(r"\\.", "x", text)
    if plain.count("{") != plain.count("}") or re.search(r"\[[^]]*$", plain):
        raise PatternError("close its bracket, or put a backslash before it.")
    if re.match(r"[A-Za-z]:/|\$\{?[A-Z]+\}?/|%\w+%", text) or ".." in text.split("/"):
        raise PatternError("write the path from the project's root, as in 'exports/*.csv'.")
    if text.startswith("^") or text.endswith("$") or re.search(r"\(.*\|.*\)", text):
        raise PatternError("write it as in .gitignore, such as '*.csv', not as a regex.")
    line = re.sub(r"^\.(?=/|$)|(?<=/)\.(?=/|$)", "/", text)
    line = re.sub("/+", "/", line)
    line = "*" if line == "/" else re.sub("^#", r"\\#", line)
    if not is_valid_pattern(line):
        raise PatternError("it is not valid in .gitignore syntax.")
    return line
