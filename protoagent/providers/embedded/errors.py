from agents.core.errors import ProtoAgentError


class ModelUnavailable(ProtoAgentError):
    """This model cannot be found, downloaded or converted. Another one may do."""


class EngineError(ProtoAgentError):
    """The engine is not installed, or did not start."""
