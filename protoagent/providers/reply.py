"""A reply as it streams in, in terms that are the same for every protocol."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agents.core.events import Delta, TextDelta, ThinkingDelta
from agents.core.messages import Block, StopReason, TextBlock, ThinkingBlock, ToolCall, Usage

PROVIDER_FIELDS = "providerFields"
"""Where a call keeps the fields that its server wants back."""


@dataclass
class Part:
    """One block so far. `pieces` are its text, its reasoning, or a call's arguments."""

    kind: str
    pieces: list[str] = field(default_factory=list)
    id: str = ""
    name: str = ""
    signature: str | None = None
    redacted: bool = False
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def has_whole_arguments(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.pieces)), dict)
        except ValueError:
            return False


class Reply:
    """Blocks in the order in which they began, each under a key of the protocol's choosing."""

    def __init__(self, prefill: str = "") -> None:
        self.parts: dict[Hashable, Part] = {}
        self.usage = Usage()
        self.ending: StopReason | None = None
        """None until the server says that the reply is over."""
        self._prefill = prefill
        self._opening = ""

    def part(self, key: Hashable, kind: str) -> Part:
        return self.parts.setdefault(key, Part(kind))

    def write(self, text: str | None, key: Hashable = "text") -> Iterator[Delta]:
        if text and self._prefill:
            # Some servers repeat the prefill and some do not, so wait until it is clear which.
            self._opening += text
            if not self._prefill.startswith(self._opening):
                yield from self.release()
        elif text:
            self.part(key, "text").pieces.append(text)
            yield TextDelta(text=text)

    def release(self) -> Iterator[Delta]:
        """Give out the prefill, and what was held back with it."""
        prefill, self._prefill = self._prefill, ""
        if prefill:
            yield from self.write(prefill + self._opening.removeprefix(prefill))

    def think(self, text: str | None, key: Hashable = "thinking") -> Iterator[Delta]:
        if text:
            self.part(key, "thinking").pieces.append(text)
            yield ThinkingDelta(text=text)

    def end(self) -> None:
        """For a server that gives no reason, or a new one. Only a call can show a cut."""
        calls = (part for part in self.parts.values() if part.kind == "call" and any(part.pieces))
        whole = all(call.has_whole_arguments for call in calls)
        self.ending = self.ending or ("stop" if whole else "length")

    def blocks(self, used_ids: set[str]) -> tuple[Block, ...]:
        parts = list(self.parts.values())
        blocks: list[Block] = []
        for part in parts:
            text = "".join(part.pieces)
            if part.kind == "text":
                blocks.append(TextBlock(text=text))
            elif part.kind == "thinking":
                signed = {"thinking_signature": part.signature, "redacted": part.redacted}
                blocks.append(ThinkingBlock.model_validate({"thinking": text, **signed}))
            else:
                call = _call(part, used_ids, cut_off=self.ending == "length" and part is parts[-1])
                used_ids.add(call.id)
                blocks.append(call)
        return tuple(blocks)


def _call(part: Part, used_ids: set[str], *, cut_off: bool) -> ToolCall:
    from protoagent.providers.recovery.calls import read_call

    given = part.id if part.id and part.id not in used_ids else None
    call = read_call(part.name, "".join(part.pieces), id=given, cut_off=cut_off)
    return call.model_copy(update={PROVIDER_FIELDS: part.fields}) if part.fields else call


def usage_of(prompt: int | None, output: int | None, cached: int | None = 0) -> Usage:
    """For the protocols whose count of the prompt includes what the cache served."""
    cached = cached or 0
    return Usage(input=max((prompt or 0) - cached, 0), output=output or 0, cache_read=cached)
