"""Choose between the wheel's llama.cpp and a `llama-server` that the user has installed.

The wheel is built for any CPU of its kind. An installed build may use a GPU or newer instructions,
or be too old for the model, and only a trial tells which.
"""

import hashlib
import importlib.util
import math
import shutil
import time
from contextlib import aclosing, suppress
from pathlib import Path

from agents.core.errors import ProviderError
from agents.core.events import Listener, Notice, Progress
from protoagent.providers.client import Client
from protoagent.providers.embedded.server import serve
from protoagent.providers.embedded.sources import assets_folder

# A smaller gain could be another program's load during the trial.
_WORTHWHILE_GAIN = 1.2
_TRIAL_WINDOW = 256
_TRIAL_SECONDS = 300
# A small edit, scaled down. The prompt is token numbers, so it suits any vocabulary.
_TRIAL = {"prompt": list(range(100, 124)), "n_predict": 6, "ignore_eos": True, "temperature": 0}


async def faster_program(model: Path, emit: Listener) -> Path | None:
    """The installed program, if it runs this model faster. Each pair is tried once."""
    program = Path(shutil.which("llama-server") or "")
    # A relative folder on PATH would run a program from the project.
    if not program.is_absolute():
        return None
    verdict = assets_folder() / "builds" / f"{identity(model, None)}-{identity(model, program)}"
    with suppress(OSError):
        return program if verdict.read_bytes() == b"program" else None
    emit(Progress(phase="loading", detail=f"a trial of {program} against the built-in engine"))
    gain = await _trial_seconds(model, None) / await _trial_seconds(model, program)
    if math.isnan(gain):
        return None  # Neither runs it, and starting the engine will say why.
    is_faster = gain >= _WORTHWHILE_GAIN
    with suppress(OSError):
        verdict.parent.mkdir(parents=True, exist_ok=True)
        verdict.write_bytes(b"program" if is_faster else b"wheel")
    if is_faster:
        emit(Notice(text=f"{program} beat the built-in engine with this model, and will run it."))
    return program if is_faster else None


def identity(model: Path, program: Path | None) -> str:
    """Changes when the model's file or the build that runs it is replaced."""
    wheel = importlib.util.find_spec("xllamacpp")
    files = [Path(file) for file in (model, program or (wheel and wheel.origin)) if file]
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


async def _trial_seconds(model: Path, program: Path | None) -> float:
    with suppress(ProviderError):
        async with (
            serve(model, _TRIAL_WINDOW, program=program) as server,
            aclosing(Client(server.endpoint)) as client,
        ):
            route = f"{server.base_url}/completion"
            # The first request reads the weights from the disk.
            await client.fetch(route, {"prompt": [1], "n_predict": 1}, seconds=_TRIAL_SECONDS)
            started = time.monotonic()
            await client.fetch(route, _TRIAL, seconds=_TRIAL_SECONDS)
            return time.monotonic() - started
    return math.inf
