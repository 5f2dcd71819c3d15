"""One project folder, open for work. Any number of conversations can share it."""

from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import Self

from agents.core.events import Listener, Notice
from agents.core.outcome import CheckResult
from agents.core.settings import Settings
from agents.deck.extensions import Extensions
from agents.workspace.background import BackgroundCommands
from agents.workspace.checks import Check, Verifier
from agents.workspace.checks.verifier import shown_by
from agents.workspace.commands import Finished
from protoagent.extensions.loading import load_extensions
from protoagent.extensions.remote_agents import with_remote_agents
from protoagent.services.changes import open_journal
from protoagent.services.checking import known_checks, run_checks
from protoagent.services.loom import open_loom
from protoagent.services.options import Options
from protoagent.settings import projects
from protoagent.settings.config import load_config
from protoagent.settings.home import state_dir
from protoagent.settings.keys import child_environment


class Project:
    def __init__(self, options: Options, emit: Listener) -> None:
        self.root = options.cwd.resolve()
        self.config = load_config(self.root)
        self.journal = open_journal(self.root)
        self.loom = open_loom(self.root)
        self.extensions = Extensions()
        self.checks = known_checks(options, self.config)
        """None until the user has been offered one."""
        self.background = BackgroundCommands(emit)
        self._verifier = Verifier(
            self.root,
            child_environment(self.config),
            Settings().command_seconds,
            secrets=self.loom.secrets,
            private=[state_dir()],
            journal=self.journal,
            background=self.background,
            cache=state_dir() / "cache" / "checks",
        )
        self._emit, self._mcp_servers = emit, options.mcp_servers
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self.loom.close)
            stack.push_async_callback(self._verifier.stop)
            extensions = load_extensions(self.root, self.config, self._notice, self._mcp_servers)
            self.extensions = await stack.enter_async_context(extensions)
            if self.config.agents:
                self.extensions = await with_remote_agents(self.extensions, self.config)
            for warning in (*self.config.warnings, *self.extensions.warnings):
                self._notice(warning)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()

    @property
    def check_commands(self) -> tuple[str, ...]:
        return tuple(check.command for check in self.checks or ())

    def set_checks(self, commands: Iterable[str]) -> None:
        """Use these checks in this project from now on."""
        self.checks = [Check(command) for command in commands]
        projects.save_checks(self.root, self.check_commands)

    async def run_checks(self) -> list[CheckResult]:
        return await run_checks(self.verifier(), self._emit)

    async def shell(self, command: str) -> Finished:
        """Run the user's own command, with no time limit."""
        return await self._verifier.runner.command(command, None, shown_by(self._emit))

    async def record_job_changes(self) -> None:
        """Bring the journal level with the background jobs, before it is used."""
        await self._verifier.watch.catch_up()

    def verifier(self) -> Verifier:
        self._verifier.checks = self.checks or ()
        self._verifier.detects = projects.saved_checks(self.root) is None
        return self._verifier

    def _notice(self, text: str) -> None:
        self._emit(Notice(text=text))
