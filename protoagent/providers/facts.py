"""What a server or published data says about a model, before anything is assumed."""

import re
from dataclasses import replace

from agents.core.model import ModelInfo, Price
from agents.frozen import frozen
from agents.patterns import regex
from protoagent.providers.endpoints import Endpoint

_SIZE = regex(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)
_SMALLEST_MODEL = 50_000_000


@frozen
class ModelFacts:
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
    output_limit: int | None = None
    images: bool | None = None
    reasons: bool | None = None
    always_reasons: bool = False
    needs_reasoning_budget: bool = False
    """Anthropic's older models reason only when they are given a number of tokens for it."""
    schemas: bool = True
    """The server may be able to hold a reply to a JSON schema."""
    tools_as_text: bool = False
    """The chat template leaves earlier calls out of the prompt, so they must go as text."""
    continues: bool = False
    """The server can go on with a reply that the client has begun."""
    warning: str = ""
    probed_profile: str | None = None

    def completed_by(self, other: "ModelFacts") -> "ModelFacts":
        """With the other's facts wherever this has none."""
        return replace(self, **{k: v for k, v in vars(other).items() if getattr(self, k) is None})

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
            window_assumed=self.window is None,
            output_limit=self.output_limit,
            images=self.images,
            reasons=self.reasons,
            probed_profile=self.probed_profile,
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


def boolean(*values: object) -> bool | None:
    """The first of these that is a yes or a no."""
    return next((value for value in values if isinstance(value, bool)), None)


def dig(document: object, *keys: str) -> object:
    """A nested field, or None. Servers that call themselves compatible agree on little."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def objects(value: object) -> list[dict[str, object]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
