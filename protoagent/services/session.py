"""The wiring for a face: a project, the connections to its models, and one conversation."""

from contextlib import AsyncExitStack
from typing import Self

from agents.core.events import Listener, Notice
from protoagent.services.command_news import ended_jobs, shared_command
from protoagent.services.connections import ModelConnections
from protoagent.services.consent import User
from protoagent.services.options import Options
from protoagent.services.project import Project
from protoagent.services.run_executor import RunExecutor
from protoagent.services.task_runner import TaskRunner
from protoagent.services.warnings import warnings_as_notices


class Session:
    def __init__(self, options: Options, listener: Listener, user: User | None) -> None:
        self.options, self._listener, self._user = options, listener, user
        self.project = Project(options, listener)
        self.root, self.config = self.project.root, self.project.config
        self.models = ModelConnections(options, self.config, listener)
        self._stack = AsyncExitStack()
        self._warned: set[str] = set()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.enter_context(warnings_as_notices(self.notice))
            stack.push_async_callback(self.models.close)
            await stack.enter_async_context(self.project)
            self.tasks = TaskRunner(
                RunExecutor(self.project, self.models, self.options, self._listener, self._user)
            )
            stack.push_async_callback(self._end_jobs)
            self._stack = stack.pop_all()
        return self

    def notice(self, text: str) -> None:
        self._listener(Notice(text=text))

    def warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self.notice(text)

    async def shell(self, command: str, *, share: bool = False) -> int | None:
        """Run the user's own command. If they `share` it, the model sees it with the next task."""
        finished = await self.project.shell(command)
        if share:
            self.tasks.conversation.append([shared_command(command, finished)])
        return finished.code

    async def _end_jobs(self) -> None:
        """A model that goes on with the conversation later must not count on them."""
        background, conversation = self.project.background, self.tasks.conversation
        await background.close()
        if news := ended_jobs(background, conversation.id):
            conversation.append(news)

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()
