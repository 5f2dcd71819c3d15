"""Ask for one job's code until a reply can be used, within a bound."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from agents.core.agent_context import AgentContext
from agents.core.asking import ask
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelRequest
from agents.deck.guided.jobs import Job
from agents.deck.guided.mechanical import (
    may_ask_for_docs,
    may_be_mechanical,
    mechanical_call,
    with_local_renamed,
    without_calls,
)
from agents.deck.guided.project import Project
from agents.deck.guided.questions import read_operation
from agents.deck.guided.refusals import Rejected
from agents.deck.guided.replies.reading import CUT_OFF, UNCHANGED, new_text
from agents.deck.guided.replies.stopping import is_complete
from context_loom.tokens import estimate_tokens

TEMPERATURES = (0.0, 0.2, 0.3, 0.8)
TRIES_ON_A_GUESS = 2
NEW_TOKENS = 300
"""What a reply may add to the span that it was shown."""
NEW_FILE_TOKENS = 1_000


@dataclass
class Writer:
    context: AgentContext
    project: Project
    job: Job
    is_revision: bool = False

    async def result(self) -> str | AssistantMessage:
        """The file's new text, or the call that deletes or renames. Raises Rejected."""
        asked = may_be_mechanical(self.job) and not self.is_revision
        if asked and (outcome := await self._by_operation()):
            return outcome
        fault = advice = ""
        # Pressed for long, a model will change something even in the wrong place.
        for attempt in range(TRIES_ON_A_GUESS if self.job.is_guess else len(TEMPERATURES)):
            try:
                return await self._write(attempt, advice)
            except Rejected as rejection:
                fault, advice = str(rejection), rejection.advice
            self.context.notice(f"The model's reply was not used. {fault}")
            # A request that a rewrite cannot meet may be one to delete or rename, in any wording.
            if not asked and self.job.kind == "rewrite" and not self.is_revision:
                asked = True
                if outcome := await self._by_operation():
                    return outcome
        raise Rejected(fault)

    async def _by_operation(self) -> str | AssistantMessage | None:
        operation = await read_operation(self.context, self.project, self.job.wording.prose.strip())
        if operation.action == "document" and may_ask_for_docs(self.job):
            self.job = replace(self.job, may_document=True)
        if operation.action:
            edits = (mechanical_call, with_local_renamed, without_calls)
            return next(filter(None, (edit(self.job, operation) for edit in edits)), None)
        try:
            # Where the server cannot hold it to the schema, a model may just write the code.
            return await asyncio.to_thread(new_text, self.project, self.job, operation.reply)
        except Rejected:
            return None

    async def _write(self, attempt: int, advice: str) -> str:
        job = self.job
        prefill = job.fence if attempt == 1 and job.kind == "add" else job.opening
        if attempt == 2 and advice == UNCHANGED:
            prefill = job.guard_opening or prefill
        room = NEW_FILE_TOKENS if job.kind == "create" else NEW_TOKENS
        room += 2 * estimate_tokens(job.shown)
        # A model that copies the code is less set on it when it has read the request first.
        question = job.question(advice, request_first=attempt % 2 == 1)
        request = ModelRequest(
            self.project.prompt("write", instructed=True),
            [UserMessage.of(question)],
            max_tokens=room * (3 if advice == CUT_OFF else 1),
            temperature=TEMPERATURES[attempt],
            seed=attempt,
            prefill=prefill,
        )
        until = partial(is_complete, job, prefill=prefill)
        reply = await ask(self.context, request, quiet=True, until=until)
        return await asyncio.to_thread(new_text, self.project, job, reply, prefill)
