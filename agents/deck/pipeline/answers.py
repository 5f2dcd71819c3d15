"""Short answers to questions, shown beside the real lines that they rest on."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from agents.core.compaction import clip
from agents.core.events import PackItem
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.deck.pipeline.locate.described import alluded_to, keyed_lines
from agents.deck.pipeline.outlines import FUNCTIONS, VALUES
from agents.deck.pipeline.steps import Unclear
from agents.deck.pipeline.syntax import KEY
from agents.deck.pipeline.view import CodeView, identifiers, is_code, is_python, is_test, stems
from agents.deck.pipeline.work import Work
from agents.deck.places import Place
from agents.deck.request import Reading, read_request
from agents.patterns import regex
from context_loom.tokens import estimate_tokens

EVIDENCE_TOKENS = 260
QUESTION_TOKENS = 600
REPLY_TOKENS = 120
LONGEST_REPLY = 450
LONGEST_LINE = 110
CITED_CHARACTERS = 700
MOST_USES = 6
FEW_LINES = 10
TEMPERATURES = (0.0, 0.5)
_CITATION = regex(r" ?[(\[]?`?([\w./-]+\.[A-Za-z]+):(\d{1,9})(?:-\d+)?`?[)\]]?")


class SourceLine(NamedTuple):
    path: str
    number: int
    text: str


async def answer(work: Work, question: str, reading: Reading | None = None) -> str:
    view = work.view
    named = await asyncio.to_thread(_named, view, question, reading)
    if work.earlier_request and not (named or alluded_to(view, question)):
        # A question that names nothing may lean on the request before it.
        question = f"(After: {clip(work.earlier_request, 60)})\n{question}"
        named = await asyncio.to_thread(_named, view, question, None)
    query = question if named or question.isascii() else await work.in_english(question)
    lines = await asyncio.to_thread(_evidence, view, query, named)
    prompt = f"{_listing(lines, question)}\n\n{clip(question, QUESTION_TOKENS)}".strip()
    shown = {(line.path, line.number) for line in lines}
    for seed, temperature in enumerate(TEMPERATURES):
        request = ModelRequest(
            work.system("answer"),
            [UserMessage.of(prompt)],
            max_tokens=REPLY_TOKENS * 4**seed,
            temperature=temperature,
            seed=seed,
        )
        reply = await work.ask(request, list(_excerpts(lines)))
        words = _CITATION.sub(lambda m: m[0] * ((m[1], int(m[2])) in shown), reply.text).strip()
        if len(words) > LONGEST_REPLY or reply.stop_reason == "length":
            sentences = re.match(r".*[.!?。](?=\s)", words[:LONGEST_REPLY], re.DOTALL)
            words = sentences[0].partition("```")[0].strip() if sentences else ""
        made_up = {name for name in identifiers(words) if "_" in name} - identifiers(prompt)
        if words and not (lines and made_up):
            return f"{words}\n\n{_cited(lines, f'{question} {words}')}".strip()
    nearest = f" The nearest lines:\n{_cited(lines, question)}" if lines else ""
    raise Unclear(f"The model gave no answer that the code bears out.{nearest}")


def _named(view: CodeView, question: str, reading: Reading | None) -> list[Place]:
    reading = reading or read_request(question, view.loom)
    mentions = [m for m in reading.mentions if m.kind == "symbol"]
    mentions = [mention for mention in mentions if not mention.plain] or mentions
    return [Place(site.path, site.symbol) for mention in mentions for site in mention.places[:2]]


def _evidence(view: CodeView, question: str, named: Sequence[Place]) -> list[SourceLine]:
    """What is asked about, then the settings that it reads and the code that uses it."""
    subjects = named or alluded_to(view, question)
    lines = [line for place in subjects for line in _lines(view, place)]
    lines[12:12] = _settings_read(view, lines[:40])
    for place in subjects[:1]:
        name = place.name or re.split(r"\W", view.source(place).strip(" \"'"))[0]
        uses = list(islice(_uses(view, name), MOST_USES)) if named or not place.symbol else []
        lines[12:12] = uses
        if uses and view.kind(place) in (*VALUES, ""):
            lines += _lines(view, view.around(uses[-1].path, uses[-1].number))[:FEW_LINES]
    room, kept = EVIDENCE_TOKENS * (2 if named else 1), []
    if not subjects or re.search(r"(?<!\S)@\S", question):
        pack = view.loom.pack(question, EVIDENCE_TOKENS * 2)
        files = [file for file in pack.files if not is_test(file.path)] or pack.files
        packed = [x for f in files for s in f.snippets for x in _numbered(f.path, s.text, s.start)]
        is_first = not named or any(tag.start for tag in pack.tags)
        lines = [*packed, *lines] if is_first else [*lines, *packed]
        room = 2 * EVIDENCE_TOKENS if pack.tags else room
    for line in dict.fromkeys(lines):
        room -= estimate_tokens(line.text[: 4 * LONGEST_LINE]) + 1
        if line.text.strip() and room >= 0:
            kept.append(line)
    paths = list(dict.fromkeys(line.path for line in kept))
    return sorted(kept, key=lambda line: (paths.index(line.path), line.number))


def _lines(view: CodeView, place: Place) -> list[SourceLine]:
    try:
        return _numbered(place.path, view.source(place), view.span(place).start + 1)
    except Unclear:
        return []


def _numbered(path: str, text: str, start: int) -> list[SourceLine]:
    return [SourceLine(path, number, line) for number, line in enumerate(text.split("\n"), start)]


def _settings_read(view: CodeView, lines: Sequence[SourceLine]) -> list[SourceLine]:
    """The constants that the lines use, and the keys of settings files that they quote."""
    code = "\n".join(line.text for line in lines)
    names = filter(str.isupper, sorted(identifiers(code)))
    constants = [place for name in names for place in view.definitions(name)[:1]]
    quoted = set(re.findall(r"""["']([\w.-]+)["']""", code))
    keys = [place for place, key, _ in keyed_lines(view, ()) if key in quoted] if quoted else []
    return [line for place in (*constants, *keys[:MOST_USES]) for line in _lines(view, place)[:1]]


def _uses(view: CodeView, name: str) -> Iterator[SourceLine]:
    """Each line of a function that uses the name, after the function's first line."""
    for path in sorted(view.files_mentioning(name), key=is_test)[:MOST_USES] if name else ():
        for line in _numbered(path, view.text_or_nothing(path), 1):
            user = name in identifiers(line.text) and view.around(path, line.number)
            if user and view.kind(user) in FUNCTIONS and user.name != name:
                yield from (_lines(view, user)[0], line)


def _listing(lines: Sequence[SourceLine], question: str) -> str:
    """A small model only works with a setting's value if that stands on the line that reads it."""
    settings = {
        key[1]: line
        for line in lines
        if (key := KEY.match(line.text)) and key[1] not in identifiers(question)
        if (key[1].isupper() and "(" not in line.text) or not is_code(line.path)
    }
    noted, moved = {}, set()
    for line in lines:
        is_user = is_code(line.path) and line not in settings.values()
        read = [settings[key] for key in settings if is_user and key in identifiers(line.text)]
        mark = "  # " if is_python(line.path) else "  // "
        noted[line] = mark.join([line.text[: 4 * LONGEST_LINE], *(s.text.strip() for s in read)])
        moved.update(read)
    return "\n".join(
        f"{path}:\n```\n" + "".join(f"{noted[line]}\n" for line in group) + "```"
        for path, group in groupby((x for x in lines if x not in moved), key=lambda x: x.path)
    )


def _excerpts(lines: Sequence[SourceLine]) -> Iterator[PackItem]:
    for (path, _), run in groupby(enumerate(lines), lambda n: (n[1].path, n[1].number - n[0])):
        numbers = [line.number for _, line in run]
        yield PackItem(path=path, start=numbers[0], end=numbers[-1], reason="for the answer")


def _cited(lines: Sequence[SourceLine], words: str) -> str:
    """The lines that share the most with the question and the answer, in their own order."""
    shared = {line: len(stems(line.text) & stems(words)) for line in lines}
    entries, room = {}, CITED_CHARACTERS
    for line in sorted(lines, key=lambda line: -shared[line]):
        entry = f"{line.path}:{line.number}: {line.text.strip()[:LONGEST_LINE]}"
        room -= len(entry) + 1
        if room >= 0 and (shared[line] or len(lines) <= FEW_LINES):
            entries[line] = entry
    rows = "".join(f"{entries[line]}\n" for line in lines if line in entries)
    return rows and f"```\n{rows}```"
