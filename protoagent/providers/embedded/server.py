"""Start llama.cpp's server for one model, and stop it again."""

import os
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from protoagent.providers.embedded.child import spawn
from protoagent.providers.embedded.errors import EngineError, ModelUnavailable
from protoagent.providers.embedded.machine import cpu_allowance
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.presets import EMBEDDED, LOCAL_WINDOW, Preset

_ENGINE_VARIABLES = ("GGML_", "OMP_", "GOMP_", "CUDA_", "HIP_", "HSA_", "ROCR_", "VK_")
# The gguf library needs seconds to walk a header, because of the vocabulary that follows this key.
_CONTEXT_LENGTH = re.compile(rb"\.context_length\x04\0\0\0(.{4})", re.DOTALL)
_HEADER_BYTES = 1 << 20
# An edit mostly repeats the code in its prompt. So when the last 4 tokens stand there too, guess
# the 7 that follow them, and verify all in one batch. On a CPU a wrong guess costs real time.
_DRAFT = (4, 7)
_PRESET = Preset(
    remedy="It has stopped, perhaps for lack of memory. Ask again, or try a smaller --window."
)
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

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(EMBEDDED, "chat", f"{self.base_url}/v1", self.api_key, _PRESET)


@asynccontextmanager
async def serve(
    path: Path, window: int, *, program: Path | None = None, slots: Path | None = None
) -> AsyncIterator[EngineServer]:
    """Serve a GGUF file on loopback, with the wheel's build or with a `llama-server` program.

    `slots` is the folder in which the server can be asked to save what it has read.
    """
    api_key = secrets.token_urlsafe(32)
    order = {
        "path": str(path),
        "window": window,
        "threads": cpu_allowance(),
        "api_key": api_key,
        "slots": f"{slots}{os.sep}" if slots else "",
        "draft": _DRAFT,
    }
    # Run as a script, so that it imports nothing of ProtoAgent and starts sooner.
    script = Path(__file__).with_name("program_process.py" if program else "server_process.py")
    arguments = [str(script), str(program)] if program else [str(script)]
    async with spawn(arguments, order, inherit=_ENGINE_VARIABLES, grace=1) as child:
        ready = await child.receive()
        if ready is None:
            log = await child.last_words()
            remedy = _INSTALL_OPENMP if "libgomp" in log else _USUAL_REMEDIES
            raise EngineError(f"llama.cpp could not load {path}. {remedy}\n{log}")
        yield EngineServer(ready["base_url"], api_key)


def window_for(path: Path, wanted: int | None) -> int:
    """Never more than the model was trained for. A file that is no model is refused."""
    window = wanted or LOCAL_WINDOW
    return min(window, _trained_window(path) or window)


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
