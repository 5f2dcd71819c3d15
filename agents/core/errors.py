"""The one exception tree. Every message names the cause and, where there is one, the way out."""


class ProtoAgentError(Exception):
    """A failure that can be reported to the user in one message."""


class ConfigError(ProtoAgentError):
    """Wrong usage or configuration."""


class StorageError(ProtoAgentError):
    """Stored state could not be read or written."""


class ToolError(ProtoAgentError):
    """A tool could not do what was asked. The model is told, and the run goes on."""


class ProviderError(ProtoAgentError):
    """A model could not be reached, or did not reply."""


class ContextOverflow(ProviderError):
    """The request does not fit the model's window."""


class ModelRefused(ProviderError):
    """The model or its provider's filter declined the request, and would decline it again."""


class ToolsUnsupported(ProviderError):
    """The model, or its server, does not take tool definitions."""
