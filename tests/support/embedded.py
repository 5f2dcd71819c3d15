"""The real embedded server with the smallest model. Import the fixtures into a conftest.py."""

import asyncio
import os
from contextlib import AsyncExitStack

import pytest

from protoagent.providers.embedded import ModelUnavailable, resolve
from protoagent.providers.embedded.server import serve

TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def tiny_gguf():
    """The model's GGUF file, downloaded once into the Hugging Face cache."""
    try:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(resolve(TINY_MODEL))
    except ModelUnavailable as error:
        if os.getenv("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def tiny_server(tiny_gguf):
    """A running server with a window of 2,048 tokens."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        stack = AsyncExitStack()
        yield runner.run(stack.enter_async_context(serve(tiny_gguf, 2048)))
        runner.run(stack.aclose())
