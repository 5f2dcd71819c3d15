"""The script that runs the wheel's llama.cpp server. It imports nothing of ProtoAgent."""

import json
import os
import sys
import threading
from typing import Any

import xllamacpp as llama


def configure(
    path: str, window: int, threads: int | None, api_key: str, slots: str, draft: list[int]
) -> Any:
    params = llama.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [api_key]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = 2
    params.n_ctx = window
    params.n_parallel = 1
    params.use_jinja = True
    params.cache_prompt = True
    # Roles take turns in the one slot. This keeps the prompt of each for when it comes back.
    params.cache_ram_mib = 2048
    params.slot_save_path = slots
    params.warmup = False
    # Fitting shares the layers between GPU and CPU by a trial load, a second wasted with no GPU.
    params.fit_params = _has_gpu()
    if threads:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.speculative.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = draft
    return params


def _has_gpu() -> bool:
    return any(device["type"].name.endswith("GPU") for device in llama.get_device_info())


def _exit_when_input_closes() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    order = json.loads(input())
    if sys.platform == "linux":
        # Loading a model holds the interpreter's lock. SIGIO ends the process even then.
        import fcntl

        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    watcher = threading.Thread(target=_exit_when_input_closes, daemon=True)
    watcher.start()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        server = llama.Server(configure(**order))
    except RuntimeError:
        sys.exit(1)  # The reason is in the log, and the exception adds nothing to it.
    print(json.dumps({"base_url": server.listening_address}), file=replies)
    replies.flush()
    watcher.join()


if __name__ == "__main__":
    main()
