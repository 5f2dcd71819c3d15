"""The view of a run from one frame, and the view that a tool gets."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from agents.core.events import Notice, RunEvent
from agents.core.model import ModelInfo
from agents.core.protocols import Blobs
from agents.core.run import LiveRun
from agents.core.settings import Settings
from agents.core.state import Frame, RunState
from agents.frozen import frozen
from agents.masking import Masker


@frozen
class FrameContext:
    _run: LiveRun
    frame: Frame
    call_id: str | None
    """The innermost tool call under way. A worker's frame is inside the call that started it."""

    @property
    def state(self) -> RunState:
        return self._run.state

    @property
    def settings(self) -> Settings:
        return self._run.settings

    @property
    def blobs(self) -> Blobs | None:
        return self._run.ports.blobs

    @property
    def masker(self) -> Masker:
        return self._run.masker

    def emit(self, event: RunEvent) -> None:
        origin = {
            "run_id": self.state.context.run_id,
            "agent": self.frame.agent,
            "frame_id": self.frame.id,
            "call_id": self.call_id,
        }
        self._run.emit(event.model_copy(update=origin))

    def notice(self, text: str) -> None:
        self.emit(Notice(text=text))

    def save(self) -> None:
        self._run.save()

    def while_the_model_works(self, start: Callable[[], None]) -> None:
        """Start background work as the next request goes out, so that it does not delay that."""
        self._run.on_next_request.append(start)

    def waiting_for_user(self) -> AbstractContextManager[None]:
        return self._run.waiting_for_user()


@frozen
class ToolContext(FrameContext):
    """What a tool's function gets. It can neither ask the model nor approve anything."""

    model: ModelInfo
    """The model that will read the result."""
