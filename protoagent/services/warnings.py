"""Warnings from the layers that have no event stream of their own."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from agents.core.events import Listener, Notice


@contextmanager
def warnings_as_notices(emit: Listener) -> Iterator[None]:
    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            emit(Notice(text=record.getMessage()))

    logger, handler = logging.getLogger("protoagent"), Forward(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
