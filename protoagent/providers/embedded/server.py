"""Start llama.cpp's server for one model, and stop it again."""

import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from protoagent.providers.embedded.child import spawn
from protoagent.providers.embedded.errors import EngineError, ModelUnavailable
from protoagent.providers.embedded.machine import cpu_allowance
from protoagent.providers.presets import LOCAL_WINDOW

_ENGINE_VARIABLES = ("GGML_", "OMP_", "GOMP_", "CUDA_", "HIP_", "HSA_", "ROCR_", "VK_")
# The gguf library needs seconds to walk a header, because of the vocabulary that follows this key.
_CONTEXT_LENGTH = re.compile(rb"\.context_length\x04\0\0\0(.{4})", re.DOTALL)
_HEADER_BYTES = 1 << 20
_INSTALL_OPENMP = "It needs OpenMP: install your system's libgomp1 (Debian) or libgomp package."
_USUAL_REMEDIES = (
    "If the file is damaged, delete it and download it again."
    " If memory ran out, pass a smaller --window or choose a smaller model."
)


@dataclass(frozen=True)
class EngineServer:
    """A running server. `base_url` is its root, without `/v1`."""

    base_url: str
    api_key: str = field(repr=False)
    parameters: int
    window: int


@asynccontextmanager
async def serve(path: Path, window: int | None = None) -> AsyncIterator[EngineServer]:
    """Serve a GGUF file on loopback. The window is never more than the model was trained for."""
    window = window or LOCAL_WINDOW
    api_key = secrets.token_urlsafe(32)
    order = {
        "path": str(path),
        "window": min(window, _trained_window(path) or window),
        "threads": cpu_allowance(),
        "api_key": api_key,
    }
    # Run as a script, so that it imports nothing of ProtoAgent and starts sooner.
    script = str(Path(__file__).with_name("server_process.py"))
    async with spawn([script], order, inherit=_ENGINE_VARIABLES, grace=1) as child:
        facts = await child.receive()
        if facts is None:
            log = await child.last_words()
            remedy = _INSTALL_OPENMP if "libgomp" in log else _USUAL_REMEDIES
            raise EngineError(f"llama.cpp could not load {path}. {remedy}\n{log}")
        yield EngineServer(api_key=api_key, **facts)


def _trained_window(path: Path) -> int | None:
    try:
        with path.open("rb") as file:
            header = file.read(_HEADER_BYTES)
    except OSError as error:
        raise ModelUnavailable(f"Cannot read {path}: {error.strerror}.") from error
    if not header.startswith(b"GGUF"):
        raise ModelUnavailable(
            f"{path} is not a GGUF file. It may be a Git LFS pointer or a saved web page:"
            " download it again."
        )
    found = _CONTEXT_LENGTH.search(header)
    return int.from_bytes(found[1], "little") if found else None
