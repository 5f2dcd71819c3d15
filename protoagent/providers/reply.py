"""A reply as it streams in, in terms that are the same for every protocol."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agents.core.events import Delta, Notice, TextDelta, ThinkingDelta
from agents.core.messages import Block, TextBlock, ThinkingBlock, ToolCall, Usage
from protoagent.providers.endings import Ending, ending_for

PROVIDER_FIELDS = "providerFields"
"""Where a block keeps the fields that its server wants back."""


@dataclass
class PartialBlock:
    """One block so far. `pieces` are its text, its reasoning, or a call's arguments."""

    kind: str
    pieces: list[str] = field(default_factory=list)
    id: str = ""
    name: str = ""
    signature: str | None = None
    redacted: bool = False
    phase: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def has_whole_arguments(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.pieces)), dict)
        except ValueError:
            return False


class Reply:
    """Blocks in the order in which they began, each under a key of the protocol's choosing."""

    def __init__(self, prefill: str = "", limit: int | None = None) -> None:
        self.parts: dict[Hashable, PartialBlock] = {}
        self.limit = limit
        """The most output tokens that were asked for."""
        self.usage = Usage()
        self.ending: Ending | None = None
        """None until the server says that the reply is over."""
        self.explanation = ""
        """The server's words for an ending that is neither `stop` nor `length`."""
        self.reasoning_tokens = 0
        self._prefill = prefill
        self._opening = ""

    def part(self, key: Hashable, kind: str) -> PartialBlock:
        return self.parts.setdefault(key, PartialBlock(kind))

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

    def end(self, reason: str | None = None) -> Iterator[Delta]:
        """With no reason, or an unknown one, only a call can show that the reply was cut."""
        if self.ending in ("refused", "length", "fault") or (self.ending and not reason):
            return
        self.ending, self.explanation = ending_for(reason), self.explanation or reason or ""
        if self.ending is None:
            calls = (part for part in self.parts.values() if part.kind == "call")
            whole = all(c.has_whole_arguments for c in calls if reason or any(c.pieces))
            self.ending = "stop" if whole else "length"
            if reason:
                yield Notice(text=f"The server ended the reply for an unknown reason: {reason}.")

    def refuse(self, explanation: str | None) -> None:
        """Takes a piece of the text that a model writes in place of an answer."""
        if explanation:
            self.ending, self.explanation = "refused", self.explanation + explanation

    def blocks(self, used_ids: set[str]) -> tuple[Block, ...]:
        parts = list(self.parts.values())
        blocks: list[Block] = []
        for part in parts:
            text = "".join(part.pieces)
            if part.kind == "text":
                blocks.append(TextBlock(text=text, phase=part.phase))
            elif part.kind == "thinking":
                signed = {"thinking_signature": part.signature, "redacted": part.redacted}
                kept = {PROVIDER_FIELDS: part.fields} if part.fields else {}
                blocks.append(ThinkingBlock.model_validate({"thinking": text, **signed, **kept}))
            else:
                call = _call(part, used_ids, cut_off=self.ending == "length" and part is parts[-1])
                used_ids.add(call.id)
                blocks.append(call)
        return tuple(blocks)


def _call(part: PartialBlock, used_ids: set[str], *, cut_off: bool) -> ToolCall:
    from protoagent.providers.recovery.calls import read_call

    given = part.id if part.id and part.id not in used_ids else None
    call = read_call(part.name, "".join(part.pieces), id=given, cut_off=cut_off)
    return call.model_copy(update={PROVIDER_FIELDS: part.fields}) if part.fields else call


def provider_fields(block: Block) -> dict[str, Any]:
    fields = (block.model_extra or {}).get(PROVIDER_FIELDS)
    return fields if isinstance(fields, dict) else {}
