"""ProtoAgent beside pi, against one scripted model server on a loopback port.

    python benchmarks/speed.py PROJECT [--pi PATH] [--repeats N]

It works on a copy of PROJECT, made a git repository, with state folders of its own. Times are
medians of warm launches, taken in turns so that both programs meet the same noise. Where the system
can, they and their children are held to one core.
"""

import argparse
import json
import os
import pty
import select
import shutil
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.server import ModelServer

from agents.core.messages import AssistantMessage
from agents.deck.profiles import Profile
from context_loom.tokens import estimate_tokens

Body = dict[str, Any]

PROTOAGENT = str(Path(sys.executable).with_name("protoagent"))
SAMPLE = "speed_sample.py"
SAMPLE_CODE = 'def sample_greeting():\n    return "Hello"\n'
TYPED = "ж"
TUI_SECONDS = 30
# Each program is all the lines so far. None has a line of ProtoAgent's, or looks at the project.
FLOOR = {
    "The interpreter": "import os, sys",
    "asyncio, SQLite, JSON and TOML": "import asyncio, json, sqlite3, tomllib",
    "pydantic, with one model": "import pydantic; pydantic.create_model('M', x=(int, ...))(x=1)",
    "httpx, with one request": (
        "import httpx; asyncio.run(httpx.AsyncClient(verify=False).get(sys.argv[1]))"
    ),
    "Typer and filelock": "import filelock, typer",
}


@dataclass(frozen=True)
class Task:
    """A request, and a model that wastes no step on it: it makes each call once, if offered it."""

    request: str
    answer: str
    calls: dict[str, Body] = field(default_factory=dict)
    plain: str = ""
    """The reply to a request without tools, where that is not the answer."""

    def reply(self, body: Body) -> AssistantMessage | str:
        offered = {tool["function"]["name"] for tool in body.get("tools", ())}
        calls = (call for message in body["messages"] for call in message.get("tool_calls") or ())
        made = {call["function"]["name"] for call in calls}
        for name, arguments in self.calls.items():
            if name in offered - made:
                return AssistantMessage.calling(name, **arguments)
        return self.answer if offered else self.plain or self.answer


LAUNCH = Task("How is a request routed to the code that handles it?", "By its URL.")
_CHANGE = f'Make sample_greeting in {SAMPLE} return "Hi"'
_QUESTION = f"What does sample_greeting in {SAMPLE} return?"
_ANSWER = f'It returns "Hello" ({SAMPLE}:2).'
TASKS = {
    "One-line edit": Task(
        _CHANGE,
        'It now returns "Hi".',
        {
            "coder": {"task": _CHANGE, "files": [SAMPLE], "last": True},
            "edit_file": {"path": SAMPLE, "old": '"Hello"', "new": '"Hi"'},
        },
        plain=f"```python\n{SAMPLE_CODE.replace('Hello', 'Hi')}```",
    ),
    "Question that the pack answers": Task(_QUESTION, _ANSWER),
    "Question that needs a read": Task(
        _QUESTION, _ANSWER, {"explorer": {"task": _QUESTION}, "read_file": {"path": SAMPLE}}
    ),
}
# Where the runtime leads, this draws the prompt that asks for the operation.
REMOVAL = Task(
    f"Delete the file {SAMPLE}",
    "It is gone.",
    {
        "coder": {"task": f"Delete the file {SAMPLE}", "files": [SAMPLE]},
        "delete_file": {"path": SAMPLE},
    },
    plain=f"delete({SAMPLE})",
)


@dataclass(frozen=True)
class Launch:
    output: str
    seconds: float
    to_first_request: float
    after_last_request: float
    cpu_seconds: float
    megabytes: float
    requests: list[Body]

    def events(self, kind: str) -> list[Body]:
        return [e for e in map(json.loads, self.output.splitlines()) if e["type"] == kind]


class Bench:
    def __init__(self, source: Path, scratch: Path, server: ModelServer, pi: str | None) -> None:
        self.project, self.server, self.pi = scratch / "project", server, pi
        shutil.copytree(source, self.project, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        (self.project / SAMPLE).write_text(SAMPLE_CODE)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "PROTOAGENT_HOME": str(scratch / "protoagent"),
            "PROTOAGENT_PROBE": "off",
            "PI_CODING_AGENT_DIR": str(scratch),
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_TELEMETRY": "0",
        }
        self.model = ["--model", "compatible/model", "--base-url", server.url]
        provider = {"baseUrl": f"{server.url}/v1", "api": "openai-completions", "apiKey": "none"}
        providers = {"scripted": provider | {"models": [{"id": "model"}]}}
        (scratch / "models.json").write_text(json.dumps({"providers": providers}))
        git = ["git", "-c", "user.name=speed", "-c", "user.email=speed@example.invalid"]
        for step in (["init", "-q"], ["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "Start"]):
            self.launch([*git, *step])

    def launch(self, command: Sequence[str], task: Task = LAUNCH) -> Launch:
        arrivals, requests = [], []

        def reply(body: Body) -> AssistantMessage | str:
            arrivals.append(time.perf_counter())
            requests.append(body)
            return task.reply(body)

        self.server.script = [reply] * 20
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = self._start(command, subprocess.DEVNULL, output, errors)
            _, status, usage = os.wait4(process.pid, 0)
            end, process.returncode = time.perf_counter(), os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            printed = output.read()
            if process.returncode:
                sys.exit(f"{command} failed:\n{printed[-1000:]}{errors.read()[-2000:]}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        first, last = min(arrivals, default=end), max(arrivals, default=end)
        times = end - start, first - start, end - last, usage.ru_utime + usage.ru_stime
        return Launch(printed, *times, megabytes, requests)

    def run(self, task: Task, *options: str) -> Launch:
        command = [PROTOAGENT, "run", task.request, *self.model, "--approve", "edits", "--json"]
        launch = self.launch([*command, *options], task)
        if launch.events("changes_applied"):
            (self.project / SAMPLE).write_text(SAMPLE_CODE)
        return launch

    def run_pi(self, pi: str) -> Launch:
        return self.launch([pi, "--provider", "scripted", "--model", "model", "-p", LAUNCH.request])

    def seconds_to_typing(self) -> float:
        """Type a letter into the TUI again and again, until it is drawn."""
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (30, 100))
        modes = termios.tcgetattr(terminal)
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(terminal, termios.TCSANOW, modes)
        start, drawn = time.perf_counter(), b""
        process = self._start([PROTOAGENT, *self.model], terminal, terminal, terminal)
        try:
            while TYPED.encode() not in drawn:
                if process.poll() is not None or time.perf_counter() - start > TUI_SECONDS:
                    sys.exit(f"The TUI took no typing:\n{drawn[-2000:]!r}")
                if select.select([screen], [], [], 0.02)[0]:
                    drawn += os.read(screen, 1 << 16)
                elif drawn:
                    os.write(screen, TYPED.encode())
            return time.perf_counter() - start
        finally:
            process.kill()
            process.wait()
            os.close(screen)
            os.close(terminal)

    def _start(self, command: Sequence[str], *streams: Any) -> subprocess.Popen[bytes]:
        named = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
        return subprocess.Popen(command, cwd=self.project, env=self.environment, **named)


def fixed_size(body: Body) -> int:
    """The characters that go with every request of its kind: system prompt and schemas."""
    prompts = [m["content"] for m in body["messages"] if m["role"] in ("system", "developer")]
    schemas = [body[name] for name in ("tools", "response_format") if body.get(name)]
    return sum(map(len, prompts)) + sum(len(_compact(schema)) for schema in schemas)


def sent_tokens(body: Body) -> int:
    return estimate_tokens(_compact([body["messages"], body.get("tools", [])]))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def launch_rows(bench: Bench, repeats: int) -> Iterator[list[str]]:
    yield ["", "ProtoAgent", "pi", "Ratio"]
    cold = bench.run(LAUNCH)
    rounds, small = [], []
    for _ in range(repeats + 1):
        ours = bench.run(LAUNCH), bench.launch([PROTOAGENT, "--version"])
        theirs = [(bench.run_pi(pi), bench.launch([pi, "--version"])) for pi in [bench.pi] if pi]
        rounds.append([ours, *theirs])
        small.append(bench.run(LAUNCH, "--profile", "small").to_first_request)
    programs = list(zip(*rounds[1:], strict=True))
    for name, style, measure in (
        ("Launch to first request", "{:.2f} s", lambda run, _: run.to_first_request),
        ("Last reply to exit", "{:.2f} s", lambda run, _: run.after_last_request),
        ("CPU time, launch to exit", "{:.2f} s", lambda run, _: run.cpu_seconds),
        ("Peak memory", "{:.0f} MB", lambda run, _: run.megabytes),
        ("`--version`", "{:.2f} s", lambda _, version: version.seconds),
        ("Lead's prompt and schemas", "{:,.0f} chars", lambda run, _: fixed_size(run.requests[0])),
    ):
        figures = [median(measure(*pair) for pair in program) for program in programs]
        ratio = [f"{figures[0] / figures[1]:.2f}"] if bench.pi else []
        yield [name, *map(style.format, figures), *ratio]
    yield ["Launch to first request, `small`", f"{median(small[1:]):.2f} s"]
    (pack,) = ours[0].events("pack_built")
    yield ["Evidence in that request", f"{pack['tokens']:,} tokens"]
    yield ["First launch, with no index", f"{cold.to_first_request:.2f} s"]
    yield ["TUI takes typing", f"{median(bench.seconds_to_typing() for _ in range(repeats)):.2f} s"]


def floor_rows(bench: Bench, repeats: int) -> Iterator[list[str]]:
    yield ["CPU time of any launch", "Adds", "So far"]
    programs = [f"{lines}; os._exit(0)" for lines in accumulate(FLOOR.values(), "{}; {}".format)]
    commands = [[sys.executable, "-P", "-c", program, bench.server.url] for program in programs]
    rounds = [[bench.launch(command).cpu_seconds for command in commands] for _ in range(repeats)]
    totals = [median(times) for times in zip(*rounds, strict=True)]
    for name, (before, total) in zip(FLOOR, pairwise([0, *totals]), strict=True):
        yield [name, f"{total - before:.2f} s", f"{total:.2f} s"]


def size_rows(bench: Bench) -> Iterator[list[str]]:
    roles = ["architect", "explorer", "coder", "solo"]
    yield ["Longest prompt and schemas, characters", *roles]
    edit, question, _ = TASKS.values()
    for profile in Profile:
        largest = dict.fromkeys(roles, 0)
        leads = [(edit, "architect"), (REMOVAL, "architect")]
        leads += [(REMOVAL if profile is Profile.SMALL else edit, "solo")]
        leads += [(question, role) for role in roles if role != "coder"]
        for task, lead in leads:
            launch = bench.run(task, "--profile", profile, "--agent", lead)
            for event, body in zip(launch.events("model_requested"), launch.requests, strict=True):
                largest[event["agent"]] = max(largest[event["agent"]], fixed_size(body))
        yield [f"`{profile}`", *(f"{size:,}" for size in largest.values())]


def deck_rows(bench: Bench) -> Iterator[list[str]]:
    yield ["Requests; estimated tokens sent", "Deck, `api`", "`--agent solo`", "Deck, `small`"]
    ways = (["api"], ["api", "--agent", "solo"], ["small"])
    for name, task in TASKS.items():
        sent = [bench.run(task, "--profile", *way).requests for way in ways]
        yield [name, *(f"{len(bodies)}; {sum(map(sent_tokens, bodies)):,}" for bodies in sent)]


def print_table(rows: Iterator[list[str]]) -> None:
    heading = next(rows)
    rule = ["---", *["---:"] * (len(heading) - 1)]
    for row in (heading, rule, *rows):
        print("| " + " | ".join(row + [""] * (len(heading) - len(row))) + " |")
    print(flush=True)


def hold_children_to_one_core() -> None:
    """They inherit this thread's cores. The server's threads, started earlier, keep them all."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    else:
        print("This system cannot hold a program to one core, so both use all.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time ProtoAgent beside pi.")
    parser.add_argument("project", type=Path, help="a source tree, which is left as it is")
    parser.add_argument("--pi", default=shutil.which("pi"), help="pi's command; default: on PATH")
    parser.add_argument("--repeats", type=int, default=7, help="launches of each; default: 7")
    parser.add_argument("--launch-only", action="store_true", help="print only the launch tables")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        hold_children_to_one_core()
        bench = Bench(arguments.project, Path(scratch).resolve(), server, arguments.pi)
        print_table(launch_rows(bench, arguments.repeats))
        print_table(floor_rows(bench, arguments.repeats))
        if not arguments.launch_only:
            print_table(size_rows(bench))
            print_table(deck_rows(bench))


if __name__ == "__main__":
    main()
