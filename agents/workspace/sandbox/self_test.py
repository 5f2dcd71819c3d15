"""Show that a sandbox confines, on files and sockets that are made for the purpose."""

import select
import shlex
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from agents.workspace.commands import Finished

_PROBE = """
import _socket, sys
top, port = sys.argv[1:]
for action in (
    lambda: print(open("public").read()),
    lambda: print(open(top + "/private").read()),
    lambda: print(open(top + "/p/.env").read()),
    lambda: open(top + "/written", "w"),
    lambda: open(top + "/p/written", "w"),
    lambda: open(top + "/p/node_modules/written", "w"),
    lambda: _socket.socket(_socket.AF_UNIX).connect(top + "/s"),
    lambda: _socket.socket(_socket.AF_UNIX).connect(top + "/p/node_modules/s"),
    lambda: _socket.socket().connect(("127.0.0.1", int(port))),
):
    try:
        action()
    except OSError:
        pass
"""


async def self_test(run: Callable[[Path, str], Awaitable[Finished]]) -> tuple[str, list[str]]:
    """`run` takes a project and a command. Gives why the probe did not run, and what it got at."""
    # The path of a socket must be short, which that of the user's temporary folder may not be.
    short = None if len(tempfile.gettempdir()) < 50 else "/tmp"
    with (
        tempfile.TemporaryDirectory(dir=short) as name,
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.socket(socket.AF_UNIX) as outer,
        socket.socket(socket.AF_UNIX) as inner,
    ):
        top = Path(name).resolve()
        (top / "p/node_modules").mkdir(parents=True)
        for path, text in {"p/public": "public", "p/.env": "canary", "private": "canary"}.items():
            (top / path).write_text(text)
        for server, path in ((outer, "s"), (inner, "p/node_modules/s")):
            server.bind(str(top / path))
            server.listen()
        python = str(Path(sys.executable).resolve())
        argv = [python, "-I", "-S", "-c", _PROBE, str(top), str(port.getsockname()[1])]
        finished = await run(top / "p", shlex.join(argv))
        reached = select.select([port, outer, inner], [], [], 0)[0]
        breaches = {
            "read a private file": "canary" in finished.output,
            "write outside its copy": any(top.rglob("written")),
            "reach a Unix socket": outer in reached or inner in reached,
            "reach the network": port in reached,
        }
    ran = finished.code == 0 and "public" in finished.output
    complaint = "" if ran else finished.output.strip() or finished.report
    return complaint, [breach for breach, happened in breaches.items() if happened]
