"""One project, open for work. This is where the runtime is wired to everything else."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Self

from agents.core.actions import ApprovalMode, Capability, CapabilityPolicy
from agents.core.compaction import compact_conversation
from agents.core.errors import ConfigError, ProtoAgentError
from agents.core.events import Listener, Notice, PackBuilt, RunEvent, RunFinished
from agents.core.loop import execute
from agents.core.messages import Compaction
from agents.core.outcome import CheckResult, Status
from agents.core.report import RunReport
from agents.core.run import Ports, Run
from agents.core.settings import Settings
from agents.core.state import Budget, RunContext, RunState
from agents.deck.additions import Additions
from agents.deck.assembly import Deck, cast_of
from agents.deck.evidence import EarlyPack
from agents.deck.phrasing import from_wording
from agents.deck.profiles import Profile, choose_profile
from agents.deck.roles import ARCHITECT, Role
from agents.workspace.checks import Check, Verifier
from protoagent.extensions.loading import load_extensions
from protoagent.services import history
from protoagent.services.changes import open_journal
from protoagent.services.checking import known_checks, offer_check, offer_undo
from protoagent.services.consent import Remembering, User
from protoagent.services.insight import RoleInfo, describe_roles, window_use
from protoagent.services.loom import open_loom
from protoagent.services.options import Options
from protoagent.services.resuming import Choices
from protoagent.services.seats import Seats
from protoagent.services.warnings import warnings_as_notices
from protoagent.settings import projects
from protoagent.settings.config import load_config
from protoagent.settings.home import state_dir
from protoagent.settings.keys import child_environment, redactor
from protoagent.storage.formats import preview

__all__ = ["RoleInfo", "Session", "User"]

READ_ONLY = frozenset({Capability.DELEGATE, Capability.READ})


class Session:
    def __init__(self, options: Options, listener: Listener, user: User | None) -> None:
        self.options, self._listener, self._user = options, listener, user
        self.root = options.cwd.resolve()
        self.config = load_config(self.root)
        self.models = Seats(options, self.config, self._emit)
        mode = ApprovalMode(options.approve or self.config.approve)
        self.policy = CapabilityPolicy(mode, projects.allowed_commands(self.root))
        self._approver = Remembering(user, self.policy, self.root) if user else None
        self._journal = open_journal(self.root)
        self.loom = open_loom(self.root)
        self.additions = Additions()
        self.last_pack: PackBuilt | None = None
        self._checks = known_checks(options, self.config)
        self._recent: Sequence[str] = ()
        self._lead = (options.agent or ARCHITECT.card.name).lower()
        self._steering: list[str] = []
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self.loom.close)
            stack.enter_context(warnings_as_notices(self._notice))
            stack.push_async_callback(self.models.close)
            self.conversation = history.open_conversation(
                self.root, self.options.session_id, latest=self.options.latest
            )
            extensions = load_extensions(self.root, self.config, notice=self._notice)
            self.additions = await stack.enter_async_context(extensions)
            self._cast()
            for warning in (*self.config.warnings, *self.additions.warnings):
                self._notice(warning)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stack.aclose()

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(check.command for check in self._checks or ())

    @property
    def profile(self) -> Profile | None:
        """The main model's profile, once it is known."""
        info = self.models.info
        return self._chosen_profile or (choose_profile(info) if info else None)

    @property
    def _chosen_profile(self) -> Profile | None:
        name = self.options.profile or self.config.profile
        return None if name == "auto" else Profile(name)

    async def run(
        self, request: str, read_only: bool = False, *, early_pack: EarlyPack | None = None
    ) -> RunReport:
        """Do one task. Wrong usage raises ConfigError; all else ends in a RunFinished event."""
        expect = "answer" if read_only else self.options.expect
        may_change = (expect or from_wording(request)) != "answer"
        if self._checks is None and self._user and may_change:
            self._checks = await offer_check(self._user, self.root)
        choices = Choices.of(self.options, self.models, self.policy, self._checks or ())
        context = RunContext(
            session_id=self.conversation.id,
            workspace=str(self.root),
            budget=Budget(**self.config.budget),
            permissions=READ_ONLY if read_only else frozenset(Capability),
            metadata={
                "title": preview(redactor(self.config)(request)),
                "choices": choices.model_dump(mode="json"),
                "recent": list(self._recent),
            },
        )
        state = RunState(context=context, request=request, lead=self._lead, expect=expect)
        return await self._execute(state, early_pack)

    async def resume(self, run_id: str | None) -> RunReport:
        state = history.saved_state(run_id, self.root)
        self.open_conversation(state.context.session_id)
        self._checks = Choices.saved_in(state).checks
        return await self._execute(state)

    def steer(self, text: str) -> None:
        """Pass the user's words to the run, at its next step."""
        self._steering.append(text)

    def open_conversation(self, session_id: str | None) -> None:
        """Go on with a stored conversation, or start a new one."""
        self.conversation = history.open_conversation(self.root, session_id)
        self.last_pack, self._recent = None, ()
        if self._approver:
            self._approver.end_conversation()

    async def roles(self) -> list[RoleInfo]:
        return describe_roles(await self._idle_run(), self._cast())

    async def window_use(self) -> dict[str, int]:
        return window_use(await self._idle_run(), self.last_pack)

    async def compact(self) -> Compaction | None:
        return await compact_conversation(await self._idle_run())

    def set_checks(self, commands: Iterable[str]) -> None:
        """Use these checks in this project from now on."""
        self._checks = [Check(command) for command in commands]
        projects.save_checks(self.root, self.checks)

    async def run_checks(self) -> list[CheckResult]:
        return await self._verifier().verify({}, self._emit)

    async def shell(self, command: str) -> int | None:
        """Run the user's own command, with no time limit."""
        verifier = Verifier(self.root, child_environment(self.config), None)
        return (await verifier.run(command, self._emit)).code

    async def _execute(self, state: RunState, early_pack: EarlyPack | None = None) -> RunReport:
        self._steering.clear()
        try:
            await self.models.connect(*cast_of(state.lead, self.additions))
        except ConfigError:
            raise
        except ProtoAgentError as error:
            return self._end_unstarted(state, Status.FAILED, str(error))
        except asyncio.CancelledError:
            self._end_unstarted(state, Status.CANCELLED)
            raise
        self.conversation.note_model(self.models.spec or "")
        with history.recording(state, redactor(self.config)) as recorder:
            ports = Ports(
                policy=self.policy,
                approver=self._approver,
                listeners=[recorder.listener, self._emit],
                conversation=self.conversation,
                checkpoints=recorder.checkpoints,
                blobs=recorder.blobs,
            )
            run = self._deck().assemble(state, ports, early_pack)
            run.steering = self._steering
            report = await execute(run)
        self._recent = report.receipt.changed or self._recent
        if self._user:
            await offer_undo(self._user, self.root, report, self._emit)
        return report

    def _end_unstarted(self, state: RunState, status: Status, reason: str = "") -> RunReport:
        finished = RunFinished(
            run_id=state.context.run_id,
            agent=state.lead,
            session_id=state.context.session_id,
            status=status,
            reason=reason,
        )
        # Recording the end of a saved run would lose the state that it can still resume from.
        if not state.frames:
            with history.recording(state, redactor(self.config)) as recorder:
                recorder.listener(finished)
        self._emit(finished)
        return RunReport.of([finished])

    async def _idle_run(self) -> Run:
        """A run that is never started, to look at the agents as they would be."""
        await self.models.connect(*self._cast())
        state = RunState(request="", lead=self._lead)
        return self._deck().assemble(state, Ports(conversation=self.conversation))

    def _cast(self) -> list[Role]:
        return cast_of(self._lead, self.additions)

    def _deck(self) -> Deck:
        return Deck(
            loom=self.loom,
            journal=self._journal,
            verifier=self._verifier(),
            model_for=self.models.provider_for,
            profile=self._chosen_profile,
            additions=self.additions,
            ask_user=self._user.answer if self._user else None,
        )

    def _verifier(self) -> Verifier:
        return Verifier(
            self.root,
            child_environment(self.config),
            Settings().command_seconds,
            self._checks or (),
            self.loom.secrets,
            private=[state_dir()],
        )

    def _notice(self, text: str) -> None:
        self._emit(Notice(text=text))

    def _emit(self, event: RunEvent) -> None:
        if isinstance(event, PackBuilt):
            self.last_pack = event
        self._listener(event)
