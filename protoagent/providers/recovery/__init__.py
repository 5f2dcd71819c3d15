"""Lenient on form, strict on meaning: tool calls and reasoning, however a model writes them."""
