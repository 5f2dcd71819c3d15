"""The one error that Context Loom raises on purpose."""


class LoomError(Exception):
    """A refusal whose message names the cause and the way out."""
