from agents.core.errors import ProviderError


class ModelUnavailable(ProviderError):
    """This model cannot be found, downloaded or converted. Another one may do."""


class EngineError(ProviderError):
    """The engine is not installed, or did not start."""
