"""The embedded engine: llama.cpp's server from a wheel, and the model files that it runs."""

from protoagent.providers.embedded.errors import EngineError, ModelUnavailable
from protoagent.providers.embedded.models import Progress, downloaded, is_downloaded, resolve
from protoagent.providers.embedded.server import Server, serve

__all__ = [
    "EngineError",
    "ModelUnavailable",
    "Progress",
    "Server",
    "downloaded",
    "is_downloaded",
    "resolve",
    "serve",
]
