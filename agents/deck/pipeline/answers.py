"""Short answers to questions, shown beside the real lines that they rest on."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest
from agents.deck.pipeline.locate.described import keyed_lines, likely, settings_named
from agents.deck.pipeline.steps import Unclear
from agents.deck.pipeline.view import (
    FUNCTIONS,
    VALUES,
    CodeView,
    identifiers,
    is_code,
    is_python,
    is_test,
    name_of,
    stems,
)
from agents.deck.pipeline.work import Work
from agents.deck.pipeline.write.lines import KEY
from agents.deck.places import Place
from agents.deck.request import read_request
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
_CITATION = re.compile(r" ?[(\[]?`?([\w./-]+\.[A-Za-z]+):(\d{1,9})(?:-\d+)?`?[)\]]?")


class SourceLine(NamedTuple):
    path: str
    number: int
    text: str


async def answer(work: Work, question: str, earlier: str = "") -> str:
    """`earlier` is the request before this one, which a question that names nothing may lean on."""
    view = work.view
    named = await asyncio.to_thread(_named, view, question)
    if (
        earlier
        and not named
        and not any(stems(name_of(p)) & stems(question) for p in likely(view, question, ()))
    ):
        question = f"(After: {clip(earlier, 60)})\n{question}"
        named = await asyncio.to_thread(_named, view, question)
    query = question if named or question.isascii() else await work.asker.in_english(question)
    lines = await asyncio.to_thread(_evidence, view, query, named)
    prompt = (
        f"{_listing(_with_values(lines, question))}\n\n{clip(question, QUESTION_TOKENS)}".strip()
    )
    for seed, temperature in enumerate(TEMPERATURES):
        request = ModelRequest(
            work.asker.system("answer"),
            [UserMessage.of(prompt)],
            max_tokens=REPLY_TOKENS * 4**seed,
            temperature=temperature,
            seed=seed,
        )
        reply = await ask(work.context, request, quiet=True)
        words = _shortened(_real_citations(reply.text, lines), reply.stop_reason == "length")
        made_up = {name for name in identifiers(words) if "_" in name} - identifiers(prompt)
        if words and not (lines and made_up):
            return f"{words}\n\n{_cited(lines, f'{question} {words}')}".strip()
    nearest = f" The nearest lines:\n{_cited(lines, question)}" if lines else ""
    raise Unclear(f"The model gave no answer that the code bears out.{nearest}")


def _named(view: CodeView, question: str) -> list[Place]:
    mentions = [m for m in read_request(question, view.loom).mentions if m.kind == "symbol"]
    mentions = [mention for mention in mentions if not mention.plain] or mentions
    return [Place(site.path, site.symbol) for mention in mentions for site in mention.places[:2]]


def _evidence(view: CodeView, question: str, named: Sequence[Place]) -> list[SourceLine]:
    """What is asked about, then the settings that it reads and the code that uses it."""
    pack = view.loom.pack(question, EVIDENCE_TOKENS * 2)
    described = [p for p in likely(view, question, ()) if stems(name_of(p)) & stems(question)]
    subjects = list(named) or [*described[:1], *settings_named(view, question, ())[:2]]
    lines = [line for place in subjects for line in _lines(view, place)]
    lines[12:12] = _settings_read(view, lines[:40])
    for place in subjects[:1]:
        name = name_of(place) or re.split(r"\W", view.source(place).strip(" \"'"))[0]
        uses = list(islice(_uses(view, name), MOST_USES)) if named or not place.symbol else []
        lines[12:12] = uses
        if uses and view.kind(place) in (*VALUES, ""):
            lines += _lines(view, view.around(uses[-1].path, uses[-1].number))[:FEW_LINES]
    files = [file for file in pack.files if not is_test(file.path)] or pack.files
    packed = [
        SourceLine(file.path, number, text)
        for file in files
        for snippet in file.snippets
        for number, text in enumerate(snippet.text.split("\n"), snippet.start)
    ]
    if pack.tags or not subjects:
        lines = (
            [*packed, *lines] if not named or any(t.start for t in pack.tags) else [*lines, *packed]
        )
    kept, room = [], EVIDENCE_TOKENS * (2 if named or pack.tags else 1)
    for line in dict.fromkeys(lines):
        room -= estimate_tokens(line.text[: 4 * LONGEST_LINE]) + 1
        if line.text.strip() and room >= 0:
            kept.append(line)
    paths = list(dict.fromkeys(line.path for line in kept))
    return sorted(kept, key=lambda line: (paths.index(line.path), line.number))


def _lines(view: CodeView, place: Place) -> list[SourceLine]:
    try:
        rows = enumerate(view.source(place).split("\n"), view.span(place).start + 1)
    except Unclear:
        return []
    return [SourceLine(place.path, number, text) for number, text in rows]


def _settings_read(view: CodeView, lines: Sequence[SourceLine]) -> list[SourceLine]:
    """The constants that the lines use, and the keys of settings files that they quote."""
    code = "\n".join(line.text for line in lines)
    constants = [
        p
        for name in sorted(identifiers(code))
        if name.isupper()
        for p in view.definitions(name)[:1]
    ]
    quoted = set(re.findall(r"""["']([\w.-]+)["']""", code))
    keys = [place for place, key, _ in keyed_lines(view, ()) if key in quoted] if quoted else []
    return [line for place in (*constants, *keys[:MOST_USES]) for line in _lines(view, place)[:1]]


def _uses(view: CodeView, name: str) -> Iterator[SourceLine]:
    """Each line of a function that uses the name, after the function's first line."""
    for path in sorted(view.files_mentioning(name), key=is_test)[:MOST_USES] if name else ():
        lines, symbols = view.text_or_nothing(path).split("\n"), None
        for number, text in enumerate(lines, 1):
            if name in identifiers(text):
                symbols = symbols or view.symbols(path)
                around = [s for s in symbols if s.start <= number <= s.end and s.kind in FUNCTIONS]
                if around and around[-1].name != name:
                    yield SourceLine(path, around[-1].start, lines[around[-1].start - 1])
                    yield SourceLine(path, number, text)


def _with_values(lines: Sequence[SourceLine], question: str) -> list[SourceLine]:
    """A small model only works with a setting's value if that stands on the line that reads it."""
    settings = {
        key[1]: line
        for line in lines
        if (key := KEY.match(line.text)) and key[1] not in identifiers(question)
        if key[1].isupper() or not is_code(line.path)
    }
    noted, moved = [], set()
    for line in lines:
        is_user = is_code(line.path) and line not in settings.values()
        read = [settings[key] for key in settings if is_user and key in identifiers(line.text)]
        mark = "  # " if is_python(line.path) else "  // "
        noted.append(line._replace(text=line.text + "".join(mark + s.text.strip() for s in read)))
        moved.update(read)
    return [line for line in noted if line not in moved]


def _listing(lines: Sequence[SourceLine]) -> str:
    return "\n".join(
        f"{path}:\n```\n" + "".join(f"{line.text[: 4 * LONGEST_LINE]}\n" for line in group) + "```"
        for path, group in groupby(lines, key=lambda line: line.path)
    )


def _real_citations(text: str, lines: Sequence[SourceLine]) -> str:
    shown = {(line.path, line.number) for line in lines}
    return _CITATION.sub(lambda m: m[0] if (m[1], int(m[2])) in shown else "", text)


def _shortened(text: str, is_cut_off: bool) -> str:
    text = text.strip()
    if len(text) <= LONGEST_REPLY and not is_cut_off:
        return text
    sentences = re.match(r".*[.!?。](?=\s)", text[:LONGEST_REPLY], re.DOTALL)
    return sentences[0].partition("```")[0].strip() if sentences else ""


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
