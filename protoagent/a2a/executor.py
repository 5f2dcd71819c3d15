"""Each A2A task is a run with a TaskRunner of its own, and each context is a conversation."""

import asyncio
import base64
import json
from dataclasses import dataclass, replace

from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.tasks import TaskUpdater
from google.protobuf.json_format import MessageToDict

from agents.core.actions import Capability
from agents.core.errors import ConfigError, ProtoAgentError
from agents.core.messages import ImageBlock
from agents.deck.roles import Role
from context_loom.errors import LoomError
from protoagent.a2a.caller import CallingAgent
from protoagent.a2a.publishing import State, TaskPublisher
from protoagent.services.display import fenced
from protoagent.services.history import StoredConversation
from protoagent.services.images import named_images
from protoagent.services.pausing import PausableJob
from protoagent.services.run_executor import RunExecutor
from protoagent.services.session import Session
from protoagent.services.task_runner import TaskRunner
from protoagent.settings.keys import new_masker

MOST_OPEN_TASKS = 32
SECONDS_BETWEEN_UPDATES = 0.1


@dataclass
class _OpenTask:
    context_id: str
    job: PausableJob
    caller: CallingAgent
    publisher: TaskPublisher
    cancelled_by_caller: bool = False


class RoleExecutor(AgentExecutor):
    """The session lends its project and its models. Its own conversation stays empty."""

    def __init__(self, session: Session, role: Role) -> None:
        self._session, self._role = session, role
        self._open: dict[str, _OpenTask] = {}
        self._conversations: dict[str, StoredConversation] = {}

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        message, updater = context.message, _updater(context, event_queue)
        assert message
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(message))
        try:
            task = self._go_on(updater, message) if context.current_task else None
            task = task or self._start(updater, message)
        except ConfigError as error:
            if waiting := self._open.get(updater.task_id):
                return await waiting.publisher.ask(updater, str(error), None)
            return await updater.reject(updater.new_agent_message([types.Part(text=str(error))]))
        await updater.start_work()
        try:
            await _follow(task, updater)
            if task.job.is_paused:
                await task.publisher.ask(updater, task.caller.question, task.caller.action)
            elif not task.cancelled_by_caller:
                await task.publisher.finish(updater)
        except (ProtoAgentError, LoomError, OSError) as error:
            await task.publisher.say(updater, State.TASK_STATE_FAILED, str(error))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        updater = _updater(context, event_queue)
        if task := self._open.pop(updater.task_id, None):
            task.cancelled_by_caller = True
            await task.job.cancel()
            await task.publisher.finish(updater)
        else:
            await updater.cancel()

    async def cancel_all(self) -> None:
        await asyncio.gather(*(task.job.cancel() for task in self._open.values()))

    def _go_on(self, updater: TaskUpdater, message: types.Message) -> _OpenTask:
        task = self._open.get(updater.task_id)
        if task is None or not task.job.is_paused:
            self._open.pop(updater.task_id, None)
            raise ConfigError("This task has waited too long for a reply. Send it again.")
        task.job.reply(_read_message(message)[0])
        return task

    def _start(self, updater: TaskUpdater, message: types.Message) -> _OpenTask:
        session, loom, context_id = self._session, self._session.project.loom, updater.context_id
        request, images = _read_message(message)
        self._open = {id: task for id, task in self._open.items() if not task.job.is_over}
        if len(self._open) >= MOST_OPEN_TASKS:
            raise ConfigError(f"{MOST_OPEN_TASKS} tasks are open. Wait for one, or cancel one.")
        if any(task.context_id == context_id for task in self._open.values()):
            raise ConfigError("A task is open in this context. End it, or use another context.")
        if not all(image.file.is_relative_to(loom.root) for image in named_images(request, loom)):
            raise ConfigError("An image outside the project is not read. Send it as a part.")
        masker, job = new_masker(session.config), PausableJob()
        masker.watch(loom.root, loom.secrets)
        task = _OpenTask(context_id, job, CallingAgent(job), TaskPublisher(masker))
        options = replace(session.options, agent=self._role.card.name)
        runner = TaskRunner(
            RunExecutor(
                session.project, session.models, options, task.publisher.on_event, task.caller
            )
        )
        runner.conversation = self._conversations.setdefault(context_id, runner.conversation)
        only_reads = self._role.card.capabilities <= {Capability.READ}
        job.start(runner.run(request, images, read_only=only_reads))
        self._open[updater.task_id] = task
        return task


async def _follow(task: _OpenTask, updater: TaskUpdater) -> None:
    """Until the run ends or asks."""
    stopped = asyncio.ensure_future(task.job.wait())
    try:
        while not stopped.done():
            await asyncio.wait([stopped], timeout=SECONDS_BETWEEN_UPDATES)
            await task.publisher.flush(updater)
        stopped.result()
    finally:
        stopped.cancel()


def _updater(context: RequestContext, queue: EventQueue) -> TaskUpdater:
    return TaskUpdater(queue, context.task_id or "", context.context_id or "")


def _read_message(message: types.Message) -> tuple[str, list[ImageBlock]]:
    texts, images = [], []
    for part in message.parts:
        if part.HasField("text"):
            texts.append(part.text)
        elif part.HasField("data"):
            texts.append(fenced(json.dumps(MessageToDict(part.data), ensure_ascii=False)))
        elif part.HasField("raw") and part.media_type.startswith("image/"):
            data = base64.b64encode(part.raw).decode()
            images.append(ImageBlock(data=data, mime_type=part.media_type))
        elif part.HasField("raw") and part.media_type.startswith("text/"):
            texts.append(fenced(part.raw.decode("utf-8-sig", "replace")))
        else:
            raise ConfigError("Send text, data or an image's bytes. No URL is fetched.")
    if not (text := "\n\n".join(texts).strip()):
        raise ConfigError("The message has no text. Say what to do.")
    return text, images
