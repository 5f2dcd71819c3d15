"""The Provider that puts recovery in front of any other."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.core.errors import ToolsUnsupported
from agents.core.events import Delta, Retrying, TextDelta
from agents.core.messages import AssistantMessage, Usage
from agents.core.model import ModelInfo, ModelRequest
from agents.core.protocols import Provider
from protoagent.providers.recovery.text_protocol import as_text
from protoagent.providers.usage import with_discarded


class RecoveringProvider:
    """Finds calls and reasoning in a model's text, and gives tools to a model that has none."""

    def __init__(self, inner: Provider, *, tools_as_text: bool = False) -> None:
        self._inner = inner
        self._needs_text = tools_as_text

    @property
    def info(self) -> ModelInfo:
        return self._inner.info

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | AssistantMessage, None]:
        spent = Usage()
        if not self._needs_text and self.info.tools is not False:
            try:
                async with aclosing(self._attempt(request, request)) as items:
                    async for item in items:
                        if isinstance(item, AssistantMessage) and _swallowed_a_call(item, request):
                            spent = item.usage
                            break
                        yield item
                    else:
                        return
                yield Retrying(reason="The server dropped the reply. Asking with tools as text.")
            except ToolsUnsupported:
                self._needs_text = True
                yield Retrying(reason="The model takes no tools. Describing them as text.")
        async with aclosing(self._attempt(request, as_text(request))) as items:
            async for item in items:
                if isinstance(item, AssistantMessage):
                    self._needs_text |= bool(item.calls)
                    item = item.model_copy(update={"usage": with_discarded(item.usage, spent)})
                yield item

    async def _attempt(
        self, request: ModelRequest, sent: ModelRequest
    ) -> AsyncGenerator[Delta | AssistantMessage, None]:
        # The deltas are only displayed. The whole message is parsed again, whatever its chunks.
        display = None
        async with aclosing(self._inner.stream(sent)) as items:
            async for item in items:
                # The parsers load while the model writes, so that no request waits for them.
                from protoagent.providers.recovery.display import Display
                from protoagent.providers.recovery.replies import recover

                display = display or Display(request)
                if isinstance(item, AssistantMessage):
                    for delta in display.finish():
                        yield delta
                    yield recover(item, request)
                elif isinstance(item, TextDelta):
                    for delta in display.feed(item.text):
                        yield delta
                else:
                    if isinstance(item, Retrying):
                        display = None
                    yield item


def _swallowed_a_call(reply: AssistantMessage, request: ModelRequest) -> bool:
    # Ollama's generic parser drops a tagged call that it cannot read, and leaves nothing.
    from_ollama = "ollama" in reply.api or reply.provider == "ollama"
    blank = not reply.text.strip() and all(block.type == "text" for block in reply.content)
    return from_ollama and bool(request.tools) and blank and reply.stop_reason == "stop"
