"""Time the embedded engine beside llama.cpp's own server and Ollama, on one GGUF file.

    python benchmarks/engine.py MODEL.gguf --llama-server PATH --ollama PATH

The engines take turns, and only one holds the model at a time. Ollama gets a ChatML template.
"""

import argparse
import asyncio
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import httpx

from agents.core.events import TextDelta
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelRequest
from protoagent.providers.connect import connect
from protoagent.settings.config import Config

Address = tuple[str, str | None]
"""A model's spec and its base URL."""

WINDOW = 8_192
TEMPLATE = """
TEMPLATE "{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 -}}
<|im_start|>{{ .Role }}
{{ .Content }}{{ if not $last }}<|im_end|>
{{ else if ne .Role `assistant` }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"
"""
SOURCE = '''def initials(name):
    """The first letter of each word."""
    return "".join(word[0] for word in name.split())


def percentage(part, whole):
    return round(100 * part / whole, 1)
'''
TASKS = ("initials should return capital letters", "percentage should return 0 when whole is 0")


def free_url() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def running(command: list[str], ready: str, **variables: str) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=os.environ | variables, stdout=quiet, stderr=quiet
    ) as server:
        try:
            while not answers(ready):
                if server.poll() is not None:
                    sys.exit(f"{command[0]} did not start.")
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def llama_server(program: str, model: Path) -> Iterator[Address]:
    url = free_url()
    options = ["-m", str(model), "-c", str(WINDOW), "--port", url.rpartition(":")[2]]
    with running([program, *options], f"{url}/health"):
        yield "llamacpp/model", url


@contextmanager
def ollama(program: str, model: Path, store: Path) -> Iterator[Address]:
    url, is_new = free_url(), not store.exists()
    variables = {"OLLAMA_HOST": url, "OLLAMA_MODELS": str(store), "OLLAMA_NO_CLOUD": "1"}
    with running([program, "serve"], url, **variables):
        if is_new:
            (modelfile := store.with_name("Modelfile")).write_text(f"FROM {model}\n{TEMPLATE}")
            create = [program, "create", "model", "-f", str(modelfile)]
            subprocess.run(create, env=os.environ | variables, check=True, capture_output=True)
        yield "ollama/model", url


async def speeds(address: Address, started: float) -> dict[str, float]:
    """The reply is prose, so that no engine can guess it from the prompt."""
    spec, url = address
    async with connect(spec, Config(), base_url=url, window=WINDOW, emit=lambda _: None) as model:
        async for _ in model.stream(ModelRequest("", [UserMessage.of("Hello")], max_tokens=1)):
            pass
        loaded, first = time.monotonic(), 0.0
        question = UserMessage.of(f"{SOURCE * 3}\nIgnore that. Tell a long story about the sea.")
        async for item in model.stream(ModelRequest("", [question], max_tokens=33, temperature=0)):
            first = first or (time.monotonic() if isinstance(item, TextDelta) else 0)
        assert isinstance(item, AssistantMessage)
        return {
            "Start to a first token, s": loaded - started,
            "Reads, tokens a second": item.usage.input / (first - loaded),
            "Writes, tokens a second": (item.usage.output - 1) / (time.monotonic() - first),
        }


def task_seconds(address: Address, request: str) -> float:
    spec, url = address
    program = shutil.which("protoagent", path=Path(sys.executable).parent) or "protoagent"
    options = ["--model", spec, "--approve", "edits", "--profile", "small", "--window", str(WINDOW)]
    with tempfile.TemporaryDirectory() as project:
        Path(project, "text.py").write_text(SOURCE)
        started = time.monotonic()
        command = [program, "run", request, *options, *(["--base-url", url] if url else [])]
        subprocess.run(
            command, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
        return time.monotonic() - started


def one_round(start: Callable[[], AbstractContextManager[Address]]) -> dict[str, float]:
    started = time.monotonic()
    with start() as address:
        figures = asyncio.run(speeds(address, started))
    started = time.monotonic()
    with start() as address:
        task_seconds(address, TASKS[0])
        figures["A task, from the start, s"] = time.monotonic() - started
        figures["The next task, s"] = task_seconds(address, TASKS[1])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=lambda name: Path(name).resolve())
    parser.add_argument("--llama-server")
    parser.add_argument("--ollama")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PROTOAGENT_HOME"] = str(Path(scratch, "state"))
        engines: dict[str, Callable[[], AbstractContextManager[Address]]] = {
            "embedded": partial(nullcontext, (f"embedded/{options.model}", None))
        }
        if options.llama_server:
            engines["llama-server"] = partial(llama_server, options.llama_server, options.model)
        if options.ollama:
            engines["Ollama"] = partial(ollama, options.ollama, options.model, Path(scratch, "m"))
            with engines["Ollama"]():
                pass
        rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for _ in range(options.rounds):
            for name, start in engines.items():
                for measure, value in one_round(start).items():
                    rows[measure][name].append(value)
    print("| |", " | ".join(engines), "|")
    for measure, runs in rows.items():
        medians = (f"{statistics.median(values):.1f}" for values in runs.values())
        print(f"| {measure} |", " | ".join(medians), "|")


if __name__ == "__main__":
    main()
