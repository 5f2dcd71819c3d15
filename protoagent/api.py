"""The application's public names. All others may change between releases."""

from contextlib import AbstractAsyncContextManager

from agents.core.protocols import Provider
from protoagent.providers.connect import connect
from protoagent.settings.config import load_config

__all__ = ["open_model"]


def open_model(spec: str, *, base_url: str | None = None) -> AbstractAsyncContextManager[Provider]:
    """Connect to PROVIDER/NAME, with the user's keys and providers."""
    return connect(spec, load_config(None), base_url=base_url, emit=lambda event: None)
