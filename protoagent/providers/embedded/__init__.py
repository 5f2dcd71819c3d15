"""The embedded engine: llama.cpp's server from a wheel, and the model files that it runs."""

from protoagent.providers.embedded.errors import EngineError, ModelUnavailable
from protoagent.providers.embedded.models import (
    ProgressCallback,
    downloaded,
    is_downloaded,
    resolve,
)

__all__ = [
    "EngineError",
    "ModelUnavailable",
    "ProgressCallback",
    "downloaded",
    "is_downloaded",
    "resolve",
]
