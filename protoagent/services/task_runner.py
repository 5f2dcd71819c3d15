"""The runs of one conversation: starting, resuming and steering them."""

from collections.abc import Sequence
from typing import cast

from agents.core.actions import ApprovalMode, Capability, CapabilityPolicy
from agents.core.agent import Agent
from agents.core.compaction import compact_conversation
from agents.core.errors import ConfigError
from agents.core.events import Notice
from agents.core.messages import Compaction, ImageBlock, TextBlock, UserMessage
from agents.core.model import Effort
from agents.core.outcome import Expectation, FileChange, Revise, Status
from agents.core.protocols import Ports
from agents.core.report import RunReport
from agents.core.state import Budget, RunContext, RunState
from agents.deck.assembly import roles_for_lead
from agents.deck.attachments import Attachment
from agents.deck.gate_state import GateState
from agents.deck.planning import APPROVE_PLAN
from agents.deck.plans import PlanState
from agents.deck.request.reading import may_want_a_change
from agents.deck.roles import ARCHITECT, Role
from protoagent.extensions.web import host_place
from protoagent.services import history
from protoagent.services.checking import offer_check, offer_undo
from protoagent.services.consent import AlwaysAllowApprover
from protoagent.services.file_news import recent_files
from protoagent.services.images import named_images, takes_no_images, with_images
from protoagent.services.kept_edits import KeptEdits, KeptStore, review_message
from protoagent.services.resuming import Choices
from protoagent.services.run_executor import RunExecutor
from protoagent.settings import projects
from protoagent.settings.keys import new_masker, redactor
from protoagent.storage.formats import preview

ALL: frozenset[str] = frozenset(Capability)
READ_ONLY: frozenset[str] = frozenset(
    {
        Capability.DELEGATE,
        Capability.READ,
        Capability.READ_OUTSIDE,
        Capability.WEB,
        Capability.REMOTE,
    }
)


class TaskRunner:
    def __init__(self, executor: RunExecutor) -> None:
        project, options, user = executor.project, executor.options, executor.user
        self.executor, self._models = executor, executor.models
        self._project, self._options, self._user = project, options, user
        mode = ApprovalMode(options.approve or project.config.approve)
        self.policy = CapabilityPolicy(mode, allowed_places=self._standing_places())
        self.effort = options.effort or project.config.effort
        self._approver = AlwaysAllowApprover(user, self.policy, project.root) if user else None
        self.conversation = history.open_conversation(
            project.root, options.session_id, latest=options.latest
        )
        self._plans_first = options.plan
        self._lead = (options.agent or ARCHITECT.card.name).lower()
        roles_for_lead(self._lead, project.extensions)  # An unknown lead is refused at once.
        self._steering: list[UserMessage] = []

    @property
    def roles(self) -> list[Role]:
        """The lead, then its workers."""
        return roles_for_lead(self._lead, self._project.extensions)

    async def run(
        self,
        request: str,
        images: Sequence[ImageBlock] = (),
        *,
        read_only: bool = False,
        attachment: Attachment | None = None,
    ) -> RunReport:
        """Do one task. Wrong usage raises ConfigError; all else ends in a RunFinished event."""
        if self._plans_first and not read_only:
            return await self.plan(request, images, attachment)
        self._steering.clear()
        expect = "answer" if read_only else self._options.expect
        permissions = READ_ONLY if read_only else ALL
        state = self._new_state(request, images, expect, permissions)
        state.parts[Attachment.key] = attachment or Attachment()
        return await self._start(state)

    async def plan(
        self, request: str, images: Sequence[ImageBlock] = (), attachment: Attachment | None = None
    ) -> RunReport:
        """Draft a plan with writes and commands off. If the user approves it, carry it out."""
        self._steering.clear()
        state = self._new_state(request, images, "answer", READ_ONLY | {APPROVE_PLAN})
        state.parts[PlanState.key] = PlanState(drafting=True, reviewed=self._can_ask)
        state.parts[Attachment.key] = attachment or Attachment()
        return await self._start(state)

    async def resume(self, run_id: str | None) -> RunReport:
        self._steering.clear()
        state = history.saved_state(run_id, self._project.root)
        self.open_conversation(state.context.session_id)
        # The run is held to the checks that it began with, and later ones to the session's.
        checks, self._project.checks = self._project.checks, state.part(Choices).checks
        try:
            return await self._follow_up(state, await self._execute(state))
        finally:
            self._project.checks = checks

    def load_allow_rules(self) -> None:
        """Each run starts with this, so a rule that another process has removed is gone here."""
        self.policy.allowed_commands = projects.allowed_commands(self._project.root)
        self.policy.allowed_prefixes = projects.allowed_prefixes(self._project.root)

    def steer(self, text: str, images: Sequence[ImageBlock] = ()) -> None:
        """Pass the user's words to the run, at its next step."""
        named, model = named_images(text, self._project.loom), self._models.info
        if model and model.images is False and (named or images):
            self.executor.emit(Notice(text=takes_no_images(model, "the image")))
        else:
            images = (*with_images(text, named).images, *images)
        self._steering.append(UserMessage(content=(TextBlock(text=text), *images)))

    def take_unread(self) -> list[UserMessage]:
        """The steering that came too late for the run."""
        unread, self._steering[:] = list(self._steering), []
        return unread

    @property
    def kept_paths(self) -> list[str]:
        return sorted({change.path for edits in self._kept.all() for change in edits.changes})

    async def review_kept(self, run_id: str | None = None) -> None:
        """Put the conversation's kept edits, or one run's, to the user. No run's status changes."""
        if not self._can_ask:
            raise ConfigError("Kept edits need your approval, so the mode cannot be `none`.")
        await self._models.connect(*self.roles)
        for edits in self._kept.all():
            if run_id in (None, edits.run_id) and (
                staged := self._kept.fitted(edits, self.executor.emit)
            ):
                await self._review(edits, staged)

    async def _review(self, edits: KeptEdits, staged: dict[str, FileChange]) -> None:
        from agents.deck.kept_review import review_staged

        state = self._new_state(edits.title, (), "change", ALL)
        state.context = state.context.model_copy(update={"run_id": edits.run_id})
        state.staged = staged
        masker = new_masker(self._project.config)
        ports = Ports(self.policy, self._approver, [self.executor.emit], masker=masker)
        settled, result = await review_staged(self.executor.deck(), state, ports)
        if isinstance(settled, Revise) and settled.cause == "stale":
            return  # A save during the review conflicts with them, and they stay kept.
        self._kept.remove(edits)
        self._kept.add(state)
        self.conversation.append([review_message(edits, settled, result)])
        if isinstance(settled, Revise) and state.staged:
            again = self._new_state(f"{edits.title}\n\n{settled.problem}", (), "change", ALL)
            again.staged, again.parts[GateState.key] = state.staged, GateState(unfinished=True)
            await self._start(again)

    def open_conversation(self, session_id: str | None) -> None:
        """Go on with a stored conversation, or start a new one."""
        self.conversation = history.open_conversation(self._project.root, session_id)
        self.executor.forget_pack()
        self.policy.allowed_places = self._standing_places()
        if self._approver:
            self._approver.end_conversation()

    async def agents(self) -> list[Agent]:
        """The agents as the next run would have them, in the order of `roles`."""
        await self._models.connect(*self.roles)
        agents = self.executor.deck().agents(self._lead, frozenset(Capability), staged={})
        return [agents[role.card.name] for role in self.roles]

    async def compact(self) -> Compaction | None:
        masker, loom = new_masker(self._project.config), self._project.loom
        masker.watch(loom.root, loom.secrets)
        return await compact_conversation((await self.agents())[0], self.conversation, masker)

    @property
    def _kept(self) -> KeptStore:
        return KeptStore(self._project.root, self.conversation.id)

    @property
    def _can_ask(self) -> bool:
        return self._user is not None and self.policy.mode is not ApprovalMode.NONE

    def _standing_places(self) -> set[str]:
        folders = (folder.resolve().as_uri() for folder in self._options.allow_read)
        return {*folders, *map(host_place, self._project.config.web_hosts)}

    def _new_state(
        self,
        request: str,
        images: Sequence[ImageBlock],
        expect: Expectation | None,
        permissions: frozenset[str],
    ) -> RunState:
        project, dollars = self._project, self._options.max_dollars
        budget = Budget.model_validate(project.config.budget)
        context = RunContext(
            session_id=self.conversation.id,
            workspace=str(project.root),
            budget=budget if dollars is None else budget.model_copy(update={"dollars": dollars}),
            permissions=permissions,
            effort=None if self.effort == "auto" else cast(Effort, self.effort),
            title=preview(redactor(project.config)(request)),
            recent_files=recent_files(project.journal, self.conversation.id),
        )
        return RunState(
            context=context, request=request, images=tuple(images), lead=self._lead, expect=expect
        )

    async def _start(self, state: RunState) -> RunReport:
        project, expect = self._project, state.expect
        may_change = expect == "change" if expect else may_want_a_change(state.request)
        if project.checks is None and self._user and may_change:
            project.checks = await offer_check(self._user, project.root)
        state.parts[Choices.key] = Choices.of(
            self._options, self._models, self.policy, project.checks or ()
        )
        return await self._follow_up(state, await self._execute(state))

    async def _follow_up(self, state: RunState, report: RunReport) -> RunReport:
        """Offer what a run has left behind, and carry out a plan that it got approved."""
        plan, receipt = state.part(PlanState), report.receipt
        if self._user:
            await offer_undo(self._user, self._project.root, report, self.executor.emit)
        cut_short = report.status in (Status.BLOCKED, Status.INCOMPLETE)
        # Hunks that the user has just left out wait until they ask.
        if receipt.kept and cut_short and self._can_ask and not receipt.partial:
            await self.review_kept(state.context.run_id)
        elif receipt.kept:
            self.executor.emit(self._kept.reminder(receipt.kept))
        if not (plan.drafting and plan.approved and report.status is Status.COMPLETED):
            return report
        self._plans_first = False
        request = f"{state.request}\n\nFollow this plan, which I have approved:\n{plan.approved}"
        work = self._new_state(request, state.images, "change", ALL)
        work.context = work.context.model_copy(update={"title": state.context.title})
        work.parts[Attachment.key] = state.part(Attachment)
        work.parts[PlanState.key] = PlanState(approved=plan.approved)
        return await self._start(work)

    async def _execute(self, state: RunState) -> RunReport:
        self.load_allow_rules()
        try:
            return await self.executor.execute(
                state, self.conversation, self.policy, self._approver, self._steering
            )
        finally:
            self._kept.add(state)
