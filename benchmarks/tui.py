"""How quickly the TUI answers: the installed command in a pseudo-terminal, timed from outside.

python benchmarks/tui.py
"""

import json
import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from agents.core.messages import AssistantMessage, UserMessage
from protoagent.services.history import open_conversation

TOKENS_A_SECOND = 200
KEYS = 150
CPU_KEYS = 300
LAUNCHES = 5
DIFF_LINES = 5_000
PARAGRAPH = """\
### Step {0}

The function `total_{0}` adds the **net** prices, and rounds once at the end:

```python
def total_{0}(items):
    return round(sum(net(item.price) for item in items), 2)
```

- it keeps the order of the items
- it leaves the tax to the caller

"""


class Model(BaseHTTPRequestHandler):
    """Plays `script`: a tool call, a text, or for None a steady stream of Markdown."""

    script: list[dict | str | None]
    replied_at = 0.0

    def do_GET(self) -> None:
        self._begin("application/json")
        self.wfile.write(b'{"data": [{"id": "model", "max_model_len": 1000000}]}')

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self._begin("text/event-stream")
        reply = Model.script.pop(0)
        if reply is None:
            with suppress(OSError):
                self._stream()
            return
        if isinstance(reply, str):
            self._send({"content": reply}, "stop")
        else:
            function = {"name": reply.pop("tool"), "arguments": json.dumps(reply)}
            self._send({"tool_calls": [{"index": 0, "function": function}]}, "tool_calls")
        self.wfile.write(b"data: [DONE]\n\n")
        Model.replied_at = time.perf_counter()

    def _stream(self) -> None:
        due = time.perf_counter()
        for text in map(PARAGRAPH.format, count()):
            for start in range(0, len(text), 4):
                due += 1 / TOKENS_A_SECOND
                time.sleep(max(due - time.perf_counter(), 0))
                self._send({"content": text[start : start + 4]})

    def _begin(self, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def _send(self, delta: dict, finish: str | None = None) -> None:
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def time(self, keys: str, until: str) -> float:
        """Milliseconds from typing the keys until the text is painted."""
        started, seen = time.perf_counter(), b""
        os.write(self._descriptor, keys.encode())
        while until.encode() not in seen:
            if not select.select([self._descriptor], [], [], 60)[0]:
                raise SystemExit(f"{until!r} was never painted.")
            seen = seen[-100:] + os.read(self._descriptor, 1 << 16)
        return (time.perf_counter() - started) * 1000

    def watch(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._descriptor], [], [], left)[0]:
                os.read(self._descriptor, 1 << 16)


@contextmanager
def launched(url: str, messages: int = 0) -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        os.environ.update(PROTOAGENT_HOME=home, TERM="xterm-256color", COLORTERM="truecolor")
        turns = (
            (UserMessage.of(f"What is step {n}?"), AssistantMessage.of(PARAGRAPH.format(n)))
            for n in range(messages // 2)
        )
        open_conversation(Path(project).resolve()).append([m for turn in turns for m in turn])
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(ours, (50, 160))
        command = [Path(sys.executable).with_name("protoagent"), "--cwd", project, "--continue"]
        command += ["--model", "compatible/model", "--base-url", url, "--profile", "api"]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
            try:
                yield Terminal(ours)
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)


def launch(url: str) -> float:
    with launched(url) as terminal:
        return terminal.time("", until="describe a change") + terminal.time("Ω", until="Ω")


def typing(url: str, messages: int) -> tuple[list[float], float]:
    """Each key's time to paint during a stream, and then the time to cancel it."""
    Model.script = [None]
    with launched(url, messages) as terminal:
        terminal.time("", until="describe a change")
        terminal.time("What is the total?\r", until="is writing")
        terminal.watch(1)
        delays = []
        for number in range(KEYS):
            key = chr(0x4E00 + number)
            delays.append(terminal.time(key, until=key))
            terminal.watch(0.07)
        return delays, terminal.time("\x1b", until="Cancelled")


def cpu_for_a_key(url: str) -> float:
    """Milliseconds of the program's own CPU time, which other work on the machine barely moves."""

    def spent(keys: int) -> float:
        before = os.times()
        with launched(url, 20) as terminal:
            terminal.time("", until="0%")
            terminal.watch(4)
            for key in map(chr, range(0x4E00, 0x4E00 + keys)):
                terminal.time(key, until=key)
                terminal.watch(0.02)
        after = os.times()
        return sum(after[2:4]) - sum(before[2:4])

    return (spent(CPU_KEYS) - spent(0)) * 1000 / CPU_KEYS


def review(url: str) -> float:
    code = "".join(f"value_{n} = format({n}, ',d')\n" for n in range(DIFF_LINES))
    write = {"tool": "write_file", "path": "values.py", "content": code}
    Model.script = [{"tool": "coder", "task": "Add them."}, write, "Written."]
    with launched(url) as terminal:
        terminal.time("", until="describe a change")
        terminal.time("Add the values\r", until="value_20")
        return (time.perf_counter() - Model.replied_at) * 1000


def show(measure: str, milliseconds: float) -> None:
    print(f"| {measure} | {milliseconds:.{int(milliseconds < 100)}f} |", flush=True)


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    print("| Measure | ms |\n| --- | ---: |")
    show("Launch to the first key painted", statistics.median(map(launch, [url] * LAUNCHES)))
    for messages in (20, 2_000):
        delays, cancel = typing(url, messages)
        after = f"after {messages:,} messages"
        show(f"Key to paint {after}, median", statistics.median(delays))
        show(f"Key to paint {after}, 95th percentile", statistics.quantiles(delays, n=20)[-1])
        show(f"Esc to the closing card {after}", cancel)
    show(f"Coder's last reply to a {DIFF_LINES:,}-line diff painted", review(url))
    show("CPU time for one key, with no stream", cpu_for_a_key(url))


if __name__ == "__main__":
    main()
