"""Taking one run to its end: its models, its deck, its recording and its events."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from agents.core.actions import Capability, CapabilityPolicy
from agents.core.errors import ConfigError, ProtoAgentError
from agents.core.events import Listener, ModelRequested, Notice, PackBuilt, RunEvent, RunFinished
from agents.core.lifecycle import execute
from agents.core.messages import UserMessage
from agents.core.outcome import Status
from agents.core.protocols import Approver, Ports
from agents.core.report import RunReport
from agents.core.state import RunState, budget_message
from agents.deck.assembly import Deck, roles_for_lead
from agents.deck.planning import with_plan
from agents.deck.profiles import Profile, choose_profile
from agents.deck.request.reading import may_want_a_change
from agents.tools.outside import OutsideReading
from protoagent.services import history
from protoagent.services.changes import undo_messages
from protoagent.services.command_news import ended_jobs
from protoagent.services.connections import ModelConnections
from protoagent.services.consent import User
from protoagent.services.file_news import outside_changes
from protoagent.services.images import attach_images
from protoagent.services.loom import secrets_rule
from protoagent.services.options import Options
from protoagent.services.preloading import preload
from protoagent.services.project import Project
from protoagent.settings.home import state_dir
from protoagent.settings.keys import new_masker, redactor


@dataclass
class RunExecutor:
    project: Project
    models: ModelConnections
    options: Options
    listener: Listener
    user: User | None
    last_pack: PackBuilt | None = field(default=None, init=False)
    """The last one that a model was sent."""
    _built_pack: PackBuilt | None = field(default=None, init=False)
    _preloading: Awaitable[object] | None = field(default=None, init=False)

    def forget_pack(self) -> None:
        self.last_pack = self._built_pack = None

    @property
    def profile(self) -> Profile | None:
        """The main model's profile, once it is known."""
        info = self.models.info
        return self._chosen_profile or (choose_profile(info) if info else None)

    @property
    def _chosen_profile(self) -> Profile | None:
        name = self.options.profile or self.project.config.profile
        return None if name == "auto" else Profile(name)

    async def execute(
        self,
        state: RunState,
        conversation: history.StoredConversation,
        policy: CapabilityPolicy,
        approver: Approver | None,
        steering: list[UserMessage],
    ) -> RunReport:
        seconds = state.context.budget.seconds
        roles = roles_for_lead(state.lead, self.project.extensions)
        masker, loom = new_masker(self.project.config), self.project.loom
        masker.watch(loom.root, loom.secrets)
        self.project.verifier().begin_task(masker)
        try:
            state.receipt.seconds += await self.models.connect_within(
                seconds - state.receipt.seconds, roles, lambda: self._get_ready(state)
            )
            preloading, self._preloading = self._preloading, None
            if preloading:
                await preloading
        except TimeoutError:
            reason = f"{budget_message(seconds, 'seconds')} The model was not ready by then."
            return self._end_unstarted(state, Status.INCOMPLETE, reason)
        except ConfigError:
            raise
        except ProtoAgentError as error:
            return self._end_unstarted(state, Status.FAILED, str(error))
        except asyncio.CancelledError:
            self._end_unstarted(state, Status.CANCELLED)
            raise
        if not state.frames:
            lead = roles[0]
            model, small = (
                self.models.provider_for(lead).info,
                self.deck().profile_of(lead) is Profile.SMALL,
            )
            if note := attach_images(state, self.project.loom, model, is_small=small):
                self.emit(Notice(text=note))
        conversation.note_model(self.models.spec or "")
        journal = self.project.journal
        conversation.append(undo_messages(journal, conversation.id))
        conversation.append(outside_changes(journal, self.project.root, conversation.id))
        conversation.append(ended_jobs(self.project.background, conversation.id))
        with history.recording(state, redactor(self.project.config)) as recorder:
            ports = Ports(
                policy=policy,
                approver=approver,
                listeners=[recorder.listener, self.emit],
                conversation=conversation,
                checkpoints=recorder.checkpoints,
                blobs=recorder.blobs,
                masker=masker,
            )
            loop = with_plan(self.deck().assemble(state, ports), self.project.loom)
            loop.run.steering = steering
            return await execute(loop)

    def _get_ready(self, state: RunState) -> None:
        """Start what the run will wait for, while its model loads."""

        self.project.loom.build_meanwhile()
        self._preloading = preload()
        may_change = state.expect == "change" if state.expect else may_want_a_change(state.request)
        if may_change and not state.frames and Capability.RUN in state.context.permissions:
            self.project.verifier().start_baselines()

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
            with history.recording(state, redactor(self.project.config)) as recorder:
                recorder.listener(finished)
        self.emit(finished)
        return RunReport.of([finished])

    def deck(self) -> Deck:
        return Deck(
            loom=self.project.loom,
            journal=self.project.journal,
            verifier=self.project.verifier(),
            model_for=self.models.provider_for,
            profile=self._chosen_profile,
            extensions=self.project.extensions,
            ask_user=self.user.answer if self.user else None,
            outside=OutsideReading(self.project.loom, secrets_rule, (state_dir(),)),
        )

    def emit(self, event: RunEvent) -> None:
        if isinstance(event, PackBuilt):
            self._built_pack = event
        elif isinstance(event, ModelRequested) and event.with_evidence:
            self.last_pack = self._built_pack
        self.listener(event)
