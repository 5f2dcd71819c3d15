"""Measure how fast a model is and how well it calls tools, and choose its profile by that."""

import tempfile
import time
from collections.abc import Callable
from contextlib import aclosing, closing
from pathlib import Path

from agents.core.actions import Capability
from agents.core.agent import Agent
from agents.core.errors import ProviderError
from agents.core.events import Listener, Retrying, RunEvent, TextDelta, ThinkingDelta, ToolFinished
from agents.core.lifecycle import execute
from agents.core.loop import Loop
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelInfo, ModelRequest
from agents.core.outcome import Status, Verdict
from agents.core.protocols import Ports, Provider
from agents.core.run import LiveRun
from agents.core.state import Budget, RunContext, RunState
from agents.deck.profiles import Profile, choose_profile
from agents.frozen import frozen
from agents.tools.files import workspace_tools
from agents.workspace.files import Workspace
from context_loom import Loom
from protoagent.providers.connect import connect
from protoagent.providers.probed import save_probed_profile
from protoagent.settings.config import Config

_PROMPT = (
    "You work on a project through your tools. Read a file before you edit it. "
    "Code in a reply changes nothing. When the task is done, answer in one sentence."
)
_TOOLS = ("read_file", "search", "edit_file")
_FILES = {
    "settings.py": 'HOST = "localhost"\nPORT = 7319\n',
    "prices.py": "def shipping():\n    return 5\n\n\ndef total(n):\n    return n + shipping()\n",
    "net/client.py": "TIMEOUT = 30\nMAX_RETRIES = 2\n",
}
_BUDGET = Budget(steps=6, seconds=600)
_SPEED_REQUEST = ModelRequest("", [UserMessage.of("Describe a river at length.")], max_tokens=48)


@frozen
class ProbeTask:
    name: str
    request: str
    answer: str = ""
    edit: tuple[str, str, str] | None = None
    """The file, the text in it, and what that must become."""

    def judge(self, state: RunState, answer: str) -> Verdict:
        """Compares text, so nothing that the model wrote is run."""
        wanted = {}
        if self.edit:
            path, old, new = self.edit
            wanted = {path: _FILES[path].replace(old, new).split()}
        made = {
            p: (c.after or b"").decode(errors="replace").split() for p, c in state.staged.items()
        }
        met = made == wanted and self.answer in answer
        return Verdict(Status.COMPLETED if met else Status.INCOMPLETE)


TASKS = (
    ProbeTask("read a file", "Which port does settings.py set?", answer="7319"),
    ProbeTask("edit a file", "In prices.py, make shipping return 8.", edit=("prices.py", "5", "8")),
    ProbeTask(
        "search, then edit",
        "Find where MAX_RETRIES is defined, and set it to 6.",
        edit=("net/client.py", "2", "6"),
    ),
)


@frozen
class TaskResult:
    name: str
    passed: bool
    calls: int
    failed_calls: int
    seconds: float


@frozen
class ProbeResult:
    spec: str
    tasks: list[TaskResult]
    first_token_seconds: float | None
    tokens_per_second: float | None
    profile: Profile


async def probe(
    spec: str,
    config: Config,
    base_url: str | None,
    emit: Listener,
    on_task: Callable[[TaskResult], None],
) -> ProbeResult:
    """Saves the profile. A model that cannot be reached raises, and nothing is saved."""
    async with connect(spec, config, base_url=base_url, window=config.window, emit=emit) as model:
        results = []
        for task in TASKS:
            results.append(await _attempt(task, model))
            on_task(results[-1])
        # Last, so that loading the model is not counted.
        first_token, rate = await _speed(model)
        profile = _profile_for(model.info, results)
    save_probed_profile(model.info.spec, profile)
    return ProbeResult(model.info.spec, results, first_token, rate, profile)


def _profile_for(info: ModelInfo, results: list[TaskResult]) -> Profile:
    """Short tasks can show that a model calls tools, but not that it can lead a long change."""
    passed = sum(result.passed for result in results)
    calls, failed = sum(r.calls for r in results), sum(r.failed_calls for r in results)
    if passed < len(results) - 1 or failed * 2 > calls:
        return Profile.SMALL
    by_size = choose_profile(info.model_copy(update={"probed_profile": None, "tools": True}))
    if passed < len(results) and by_size is Profile.SMALL:
        return Profile.SMALL
    flawless = passed == len(results) and failed <= 1
    measured = by_size if flawless and by_size is not Profile.SMALL else Profile.MEDIUM
    return choose_profile(info.model_copy(update={"probed_profile": measured}))


async def _attempt(task: ProbeTask, model: Provider) -> TaskResult:
    events: list[RunEvent] = []
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for path, text in _FILES.items():
            (root / path).parent.mkdir(exist_ok=True)
            (root / path).write_text(text)
        context = RunContext(workspace=str(root), budget=_BUDGET)
        state = RunState(context=context, request=task.request, lead="probe")
        with closing(Loom(root)) as loom:
            tools = workspace_tools(Workspace(root, loom.secrets, state.staged), loom)
            agent = Agent(
                name=state.lead,
                prompt=_PROMPT,
                model=model,
                tools=[tools[name] for name in _TOOLS],
                capabilities=frozenset({Capability.READ, Capability.WRITE}),
            )
            run, started = LiveRun(state, Ports(listeners=[events.append])), time.monotonic()
            report = await execute(Loop(run, {agent.name: agent}, task))
    if report.status is Status.FAILED:
        raise ProviderError(report.reason)
    calls = [event.result for event in events if isinstance(event, ToolFinished)]
    return TaskResult(
        task.name,
        passed=report.status is Status.COMPLETED,
        calls=len(calls),
        failed_calls=sum(result.failed for result in calls),
        seconds=round(time.monotonic() - started, 1),
    )


async def _speed(model: Provider) -> tuple[float | None, float | None]:
    """Seconds to the first token, and tokens a second after it."""
    started, first, tokens = time.monotonic(), None, 0
    async with aclosing(model.stream(_SPEED_REQUEST)) as stream:
        async for item in stream:
            if isinstance(item, Retrying):
                started, first, tokens = time.monotonic() + item.seconds, None, 0
            elif isinstance(item, TextDelta | ThinkingDelta):
                first, tokens = first or time.monotonic(), tokens + 1
            elif isinstance(item, AssistantMessage):
                tokens = item.usage.output or tokens
    if first is None:
        return None, None
    writing = time.monotonic() - first
    return round(first - started, 2), round((tokens - 1) / writing, 1) if tokens > 1 else None
