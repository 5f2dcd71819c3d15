"""Lenient on form, strict on meaning: tool calls and reasoning, however a model writes them."""

from protoagent.providers.recovery.calls import read_call
from protoagent.providers.recovery.provider import RecoveringProvider

__all__ = ["RecoveringProvider", "read_call"]
