"""What a server says about a model, before anything is assumed."""

import re
from dataclasses import dataclass

from agents.core.model import ModelInfo, Price
from protoagent.providers.endpoints import Endpoint

_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)
_SMALLEST_MODEL = 50_000_000


@dataclass(frozen=True)
class Facts:
    name: str
    window: int | None = None
    parameters: int | None = None
    size: int | None = None
    """Bytes on disk."""
    tools: bool | None = None
    price: Price | None = None
    engine: str = ""
    """The program that serves it, where that is known: a preset's name."""
    forwarded: bool = False
    """The server passes requests on to another host."""
    reasons: bool = False
    continues: bool = False
    """The server can go on with a reply that the client has begun."""
    warning: str = ""

    def info(self, endpoint: Endpoint) -> ModelInfo:
        """With the user's settings on top, and assumptions underneath."""
        price = endpoint.settings.price
        return ModelInfo(
            provider=endpoint.provider,
            name=self.name,
            window=self.window or endpoint.preset.window,
            local=endpoint.local and not self.forwarded,
            parameters=self.parameters or parameters_in(self.name),
            tools=self.tools,
            price=Price(**price) if price else self.price,
        )


def parameters_in(name: str) -> int | None:
    """The size that a name states, as in `coder-7b`, `8x7B` or `135M`."""
    sizes = (
        round(int(experts or 1) * float(number) * (1e9 if unit in "bB" else 1e6))
        for experts, number, unit in _SIZE.findall(name)
    )
    # In `instruct-1M` the figure is the window.
    return next((size for size in sizes if size >= _SMALLEST_MODEL), None)


def positive(*values: object) -> int | None:
    """The first of these that is a usable count."""
    return next((value for value in values if type(value) is int and value > 0), None)


def dig(document: object, *keys: str) -> object:
    """A nested field, or None. Servers that call themselves compatible agree on little."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def objects(value: object) -> list[dict[str, object]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
