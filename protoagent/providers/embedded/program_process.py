"""The script that runs an installed `llama-server`, and ends it when ProtoAgent is gone."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any

_HOST = "127.0.0.1"
_POLL_SECONDS = 0.02


def command(program: str, port: int, order: dict[str, Any]) -> list[str]:
    """The settings of server_process.py. A build that is too old for one refuses to start."""
    matched, drafted = order["draft"]
    options = {
        "--model": order["path"],
        "--host": _HOST,
        "--port": port,
        "--ctx-size": order["window"],
        "--parallel": 1,
        "--cache-ram": 2048,
        "--threads": order["threads"],
        "--slot-save-path": order["slots"],
        "--spec-type": "ngram-simple",
        "--spec-ngram-simple-size-n": matched,
        "--spec-ngram-simple-size-m": drafted,
    }
    given = [str(word) for option in options.items() if option[1] for word in option]
    return [program, *given, "--jinja", "--no-warmup", "--no-ui", "--no-slots"]


def _free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _is_ready(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(_HOST, port)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == HTTPStatus.OK
    return False


def _kill_when_input_closes(server: subprocess.Popen[bytes]) -> None:
    os.read(0, 1)
    server.kill()


def main() -> None:
    order, port = json.loads(input()), _free_port()
    server = subprocess.Popen(
        command(sys.argv[1], port, order),
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        env={**os.environ, "LLAMA_API_KEY": order["api_key"]},
    )
    threading.Thread(target=_kill_when_input_closes, args=[server], daemon=True).start()
    while server.poll() is None and not _is_ready(port):
        time.sleep(_POLL_SECONDS)
    if server.poll() is None:
        print(json.dumps({"base_url": f"http://{_HOST}:{port}"}), flush=True)
    sys.exit(server.wait())


if __name__ == "__main__":
    main()
