"""Ask a model over HTTP once, and keep all that came of it."""

from dataclasses import dataclass, field

from agents.core.events import TextDelta, ThinkingDelta
from agents.core.messages import UserMessage
from agents.core.model import ModelRequest, ToolSpec
from protoagent.providers.connect import connect
from protoagent.settings.config import Config

PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
READ = ToolSpec("read_file", "Read a file.", PATH)


def request(*messages, **fields):
    return ModelRequest("Be brief.", messages or [UserMessage.of("Hello")], **fields)


@dataclass
class Heard:
    items: list = field(default_factory=list)

    @property
    def message(self):
        return self.items[-1]

    @property
    def text(self):
        return "".join(delta.text for delta in self.of(TextDelta))

    @property
    def thinking(self):
        return "".join(delta.text for delta in self.of(ThinkingDelta))

    def of(self, kind):
        return [item for item in self.items if isinstance(item, kind)]


async def hear(model, asked=None):
    return Heard([item async for item in model.stream(asked or request())])


def connected(spec, url, config=None, events=None, **options):
    emit = (events if events is not None else []).append
    return connect(spec, config or Config(), base_url=url, emit=emit, **options)


async def talk(provider, server, asked=None, **options):
    async with connected(f"{provider}/model", server.url, **options) as model:
        return await hear(model, asked)


async def info_of(spec, server, **options):
    async with connected(spec, server.url, **options) as model:
        return model.info
