"""Read many files into documents, on several cores where that pays."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from context_loom.index.document import Document, read_document
from context_loom.secrets import keyless_environment

# A reader takes as long to start as some fifty files to read, and one writer keeps up with three.
_FILES_PER_READER = 150
_MOST_READERS = 3
_PIPE_BYTES = 1 << 19


def read_documents(root: Path, paths: Sequence[str]) -> Generator[Document, None, None]:
    """Each file's document, in order. Closing the generator stops the work."""
    count = min(len(paths) // _FILES_PER_READER, os.cpu_count() or 1, _MOST_READERS)
    done = 0
    if count > 1:
        # Whatever is left when a reader fails is read in this process.
        with suppress(OSError, EOFError, pickle.PickleError), ExitStack() as stack:
            readers = [_start(root, paths[first::count], stack) for first in range(count)]
            while done < len(paths):
                yield pickle.load(readers[done % count])
                done += 1
    for path in paths[done:]:
        yield read_document(root, path)


def _start(root: Path, paths: Sequence[str], stack: ExitStack) -> IO[bytes]:
    # `multiprocessing` would run the main module of a library's user again in each process.
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=keyless_environment(),
        pipesize=_PIPE_BYTES,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    assert process.stdin
    assert process.stdout
    with process.stdin:
        pickle.dump((root, paths), process.stdin)
    return process.stdout


def serve() -> None:
    """The main function of a reader process."""
    # Reading makes no cycles, so the collector would only walk the word caches again and again.
    gc.disable()
    # A build may run beside a request and its model, which should get the processor first.
    if hasattr(os, "nice"):
        os.nice(10)
    root, paths = pickle.load(sys.stdin.buffer)
    for path in paths:
        pickle.dump(read_document(root, path), sys.stdout.buffer)
        sys.stdout.buffer.flush()
