"""What five turns cost: the deck beside the first release, `solo` and pi.

    python benchmarks/session.py RELEASE [--pi PATH]

RELEASE is the first release's source (`git archive e7235a2`). It is run, and a copy of it is also
the project. Every program talks to one scripted server on loopback, and goes on with `--continue`.
"""

import argparse
import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from session_path import CHECK, TURNS, Body, SensibleModel, role_of
from speed import PROTOAGENT, Bench, fixed_size, print_table, sent_tokens
from support.server import ModelServer


def converse(bench: Bench, command: Sequence[str], answers: list[str]) -> None:
    """Run at a terminal, and type the next answer at each prompt."""
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=bench.project, env=bench.environment, **streams) as process:
        printed = b""
        while piece := os.read(process.stdout.fileno(), 1 << 16):
            printed += piece
            if answers and printed.endswith((b"] ", b"? ")):
                os.write(keyboard, f"{answers.pop(0)}\n".encode())
    os.close(keyboard)
    os.close(terminal)
    if process.returncode or answers:
        sys.exit(f"{command} left the path:\n{printed.decode()[-3000:]}")


def session(release: Path, program: str, pi: str | None, marks_last: bool) -> list[Body]:
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        bench = Bench(release, Path(scratch).resolve(), server, pi)
        if program == "release":
            bench.environment |= {"PYTHONPATH": str(release), "PYTHONDONTWRITEBYTECODE": "1"}
        for turn in TURNS:
            server.script = [SensibleModel(turn, marks_last)] * 20
            onward = [] if turn is TURNS[0] else ["--continue"]
            if program == "pi":
                # pi asks for no approval, so the reason for the denial is one more message.
                for words in filter(None, [turn.request, turn.denial]):
                    model = ["--provider", "scripted", "--model", "model"]
                    converse(bench, [str(pi), *model, *onward, "-p", words], [])
                continue
            options = ["--profile", "api", "--check", CHECK, *bench.model, *onward]
            options += ["--approve", "ask" if turn.denial else "edits"]
            options += ["--agent", "solo"] if program == "solo" else []
            answers = ["r", turn.denial, "y"] if turn.denial else []
            converse(bench, [PROTOAGENT, "run", turn.request, *options], answers)
        for turn in TURNS[2:]:
            edit = turn.rounds[-1][-1]
            if edit.new not in (bench.project / edit.path).read_text():
                sys.exit(f"{program} did not write {edit}")
        return list(server.requests)


def repeated_share(requests: Sequence[Body]) -> float:
    """Of the bytes after each role's first request, those in a prefix that it has sent before."""
    sent: dict[str, list[bytes]] = {}
    repeated = total = 0
    for body in requests:
        data = json.dumps([body.get("tools"), body["messages"]], ensure_ascii=False).encode()
        if earlier := sent.setdefault(role_of(body), []):
            repeated += max(_common_start(data, other) for other in earlier)
            total += len(data)
        earlier.append(data)
    return repeated / total


def _common_start(one: bytes, other: bytes) -> int:
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def rows(release: Path, pi: str | None, programs: Sequence[str]) -> Iterator[list[str]]:
    yield [
        "",
        "Requests",
        "Tokens sent",
        "Of those, the lead's",
        "Repeat a prefix",
        "Lead's prompt",
    ]
    for program in programs:
        for marks_last in (False, True) if program in ("release", "deck") else (False,):
            requests = session(release, program, pi, marks_last)
            lead = [body for body in requests if role_of(body) == role_of(requests[0])]
            figures = len(requests), sum(map(sent_tokens, requests)), sum(map(sent_tokens, lead))
            yield [
                program + ", with `last`" * marks_last,
                *(f"{figure:,}" for figure in figures),
                f"{repeated_share(requests):.1%}",
                f"{fixed_size(requests[0]):,}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Count what a five-turn session sends.")
    parser.add_argument("release", type=Path, help="the first release's source tree")
    parser.add_argument("--pi", default=shutil.which("pi"), help="pi's command; default: on PATH")
    parser.add_argument("--only", action="append", choices=["release", "deck", "solo", "pi"])
    arguments = parser.parse_args()
    programs = arguments.only or ["release", "deck", "solo", *["pi"] * bool(arguments.pi)]
    print_table(rows(arguments.release.resolve(), arguments.pi, programs))


if __name__ == "__main__":
    main()
