"""Short answers to questions, shown beside the real lines that they rest on."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.compaction import clip
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelRequest
from agents.core.outcome import Status, Stop
from agents.deck.guided.locating.names import is_test, mentions
from agents.deck.guided.project import FUNCTIONS, Project
from agents.deck.guided.refusals import Unclear
from agents.deck.guided.wording import Wording, identifiers
from context_loom import Definition
from context_loom.tokens import estimate_tokens

EVIDENCE_TOKENS = 260
QUESTION_TOKENS = 600
REPLY_TOKENS = 120
LONGEST_REPLY = 450
LONGEST_LINE = 110
CITED_CHARACTERS = 600
MOST_USES = 6
TEMPERATURES = (0.0, 0.5)
_CITATION = re.compile(r" ?[(\[]?`?([\w./-]+\.[A-Za-z]+):(\d{1,9})(?:-\d+)?`?[)\]]?")


class Line(NamedTuple):
    path: str
    number: int
    text: str


@dataclass(frozen=True)
class GuidedExplorer:
    project: Project

    async def next(self, context: AgentContext) -> AssistantMessage:
        frame = context.frame
        return await answer(context, self.project, frame.task.text)


async def answer(
    context: AgentContext, project: Project, question: str, earlier: str = ""
) -> AssistantMessage:
    """`earlier` is the request before this one, which a short question may lean on."""
    if earlier and Wording(question).hints(r"(?:it|its|same|that one|about)\b|^and\b"):
        question = f"(After: {clip(earlier, 60)})\n{question}"
    lines = await asyncio.to_thread(_evidence, project, Wording(question))
    prompt = f"{_listing(lines)}\n\n{clip(question, QUESTION_TOKENS)}".strip()
    for seed, temperature in enumerate(TEMPERATURES):
        request = ModelRequest(
            project.prompt("answer", instructed=True),
            [UserMessage.of(prompt)],
            max_tokens=REPLY_TOKENS * 4**seed,
            temperature=temperature,
            seed=seed,
        )
        reply = await ask(context, request, quiet=True)
        words = _shortened(_real_citations(reply.text, lines), reply.stop_reason == "length")
        if words and not (lines and _invented(words, prompt)):
            return AssistantMessage.of(f"{words}\n\n{_cited(lines, question, words)}".strip())
    nearest = f" The nearest lines:\n{_cited(lines, question, '')}" if lines else ""
    raise Stop(Status.INCOMPLETE, f"The model gave no answer that the code bears out.{nearest}")


def _evidence(project: Project, wording: Wording) -> list[Line]:
    """The named definitions, the values that they use and, if asked for, their uses."""
    pack = project.loom.pack(wording.text, EVIDENCE_TOKENS * 2)
    possible = mentions(project, wording)
    certain = [mention for mention in possible if mention.is_certain]
    named = certain or [mention for mention in possible if mention.kind in FUNCTIONS]
    found = [d for mention in named for d in mention.definitions[:2]]
    lines = [line for definition in found for line in _lines(project, definition)]
    if named and wording.hints(r"call|used?\b|uses\b|refer|depend"):
        lines = [*lines[:1], *islice(_uses(project, named[0].name.last), MOST_USES), *lines]
    if not certain or any(tag.start for tag in pack.tags):
        files = [file for file in pack.files if not is_test(file.path)] or pack.files
        at = 0 if certain else len(lines)
        lines[at:at] = [
            Line(file.path, number, text)
            for file in files
            for snippet in file.snippets
            for number, text in enumerate(snippet.text.split("\n"), snippet.start)
        ]
    used = identifiers(" ".join(line.text for line in lines[:12]))
    values = [d for name in sorted(used) if name.isupper() for d in project.definitions(name)[:1]]
    lines[12:12] = [line for definition in values for line in _lines(project, definition)[:1]]
    kept, room = [], EVIDENCE_TOKENS * (2 if certain or pack.tags else 1)
    for line in dict.fromkeys(lines):
        room -= estimate_tokens(line.text[: 4 * LONGEST_LINE]) + 1
        if line.text.strip() and room >= 0:
            kept.append(line)
    paths = list(dict.fromkeys(line.path for line in kept))
    return sorted(kept, key=lambda line: (paths.index(line.path), line.number))


def _lines(project: Project, found: Definition) -> list[Line]:
    try:
        source = project.source(found)
    except Unclear:
        return []
    return [Line(found.path, n, text) for n, text in enumerate(source, found.symbol.start)]


def _uses(project: Project, name: str) -> Iterator[Line]:
    """Each line that uses the name, after the first line of the definition around it."""
    for path in sorted(project.loom.files_mentioning(name), key=is_test)[:MOST_USES]:
        lines, symbols = project.text(path).split("\n"), project.symbols(path)
        for number, text in enumerate(lines, 1):
            if name not in identifiers(text):
                continue
            around = [s for s in symbols if s.start <= number <= s.end]
            if not any(s.name == name for s in around):
                yield from (Line(path, s.start, lines[s.start - 1]) for s in around[-1:])
                yield Line(path, number, text)


def _listing(lines: Sequence[Line]) -> str:
    return "\n".join(
        f"{path}:\n```\n" + "".join(f"{line.text[: 4 * LONGEST_LINE]}\n" for line in group) + "```"
        for path, group in groupby(lines, key=lambda line: line.path)
    )


def _real_citations(text: str, lines: Sequence[Line]) -> str:
    shown = {(line.path, line.number) for line in lines}
    return _CITATION.sub(lambda m: m[0] if (m[1], int(m[2])) in shown else "", text)


def _shortened(text: str, is_cut_off: bool) -> str:
    text = text.strip()
    if len(text) <= LONGEST_REPLY and not is_cut_off:
        return text
    sentences = re.match(r".*[.!?。](?=\s)", text[:LONGEST_REPLY], re.DOTALL)
    return sentences[0].partition("```")[0].strip() if sentences else ""


def _invented(words: str, prompt: str) -> bool:
    """Whether the answer holds a name, written as code, that the model was never shown."""
    names = {name.last for name in Wording(words).names if "_" in name.last}
    return not names <= identifiers(prompt)


def _cited(lines: Sequence[Line], question: str, words: str) -> str:
    """The lines that share the most with the question and the answer, in their own order."""
    topic = Wording(f"{question} {words}")
    shared = {line: len(Wording(line.text).words & topic.words) for line in lines}
    entries, room = {}, CITED_CHARACTERS
    for line in sorted(lines, key=lambda line: -shared[line]):
        entry = f"{line.path}:{line.number}: {line.text.strip()[:LONGEST_LINE]}"
        room -= len(entry) + 1
        if room >= 0 and (shared[line] or len(lines) <= MOST_USES):
            entries[line] = entry
    rows = "".join(f"{entries[line]}\n" for line in lines if line in entries)
    return rows and f"```\n{rows}```"
