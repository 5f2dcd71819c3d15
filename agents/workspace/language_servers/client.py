"""A Language Server Protocol client that asks one batch of questions and stops the server.

The sandbox runs this file as a script, so it imports nothing but the standard library.
"""

import json
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

QUIET_SECONDS = 1.0
"""A server that pushes diagnostics may send several rounds, and never says which is the last."""
Json = dict[str, Any]


class _Connection:
    def __init__(self, source: IO[bytes], sink: IO[bytes], seconds: float) -> None:
        self.pushed: dict[str, list[Json]] = {}
        self._deadline = time.monotonic() + seconds
        self._incoming: queue.Queue[Json | None] = queue.Queue()
        self._sink = sink
        self._requests = 0
        threading.Thread(target=self._read, args=(source,), daemon=True).start()

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._sink.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._sink.flush()

    def request(self, method: str, params: Json) -> Any:
        self._requests += 1
        self.send(id=self._requests, method=method, params=params)
        while True:
            message = self.receive()
            if "method" not in message and message.get("id") == self._requests:
                return message.get("result")

    def receive(self, seconds: float | None = None) -> Json:
        """Raises queue.Empty when the time is up."""
        left = max(self._deadline - time.monotonic(), 0)
        if not left:
            raise queue.Empty
        message = self._incoming.get(timeout=min(seconds or left, left))
        if message is None:
            raise BrokenPipeError("the server stopped")
        method, params = message.get("method"), message.get("params") or {}
        if method == "textDocument/publishDiagnostics" and params:
            self.pushed[path_of(params["uri"])] = params["diagnostics"]
        elif method and "id" in message:
            asks_settings = method == "workspace/configuration" and params
            self.send(
                id=message["id"], result=[{}] * len(params["items"]) if asks_settings else None
            )
        return message

    def _read(self, source: IO[bytes]) -> None:
        length = 0
        with suppress(OSError, ValueError):
            while line := source.readline():
                if line.lower().startswith(b"content-length:"):
                    length = int(line.partition(b":")[2])
                elif not line.strip():
                    self._incoming.put(json.loads(source.read(length)))
        self._incoming.put(None)


def consult(job: Json, root: Path, environment: dict[str, str] | None = None) -> Json | None:
    """Open the job's `files`, and give `root` and the `result`. None if the server fails.

    The result is the answer to each of its `questions`, or without any, each file's diagnostics.
    """
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(
            job["argv"],
            cwd=root,
            env=environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
        ) as server:
            assert server.stdin and server.stdout
            try:
                connection = _Connection(server.stdout, server.stdin, job["seconds"])
                return {"root": str(root), "result": _converse(connection, job, root)}
            finally:
                server.kill()
    except (OSError, queue.Empty):
        return None


def _converse(connection: _Connection, job: Json, root: Path) -> Any:
    folder = {"uri": root.as_uri(), "name": root.name}
    offered: Json = {"textDocument": {"diagnostic": {}, "publishDiagnostics": {}}}
    start = {"processId": None, "rootUri": folder["uri"], "workspaceFolders": [folder]}
    server = connection.request("initialize", start | {"capabilities": offered}) or {}
    connection.send(method="initialized", params={})
    documents = {path: {"uri": (root / path).as_uri()} for path in job["files"]}
    for path, language in job["files"].items():
        text = (root / path).read_text("utf-8-sig", "replace")
        opened = documents[path] | {"languageId": language, "version": 1, "text": text}
        connection.send(method="textDocument/didOpen", params={"textDocument": opened})
    pulls = server.get("capabilities", {}).get("diagnosticProvider")
    # Until its first diagnostics, a server may answer from the open files alone.
    while not pulls and not connection.pushed:
        connection.receive()
    if job["questions"]:
        return [
            connection.request(q["method"], q["params"] | {"textDocument": documents[q["path"]]})
            for q in job["questions"]
        ]
    if pulls:
        reports = {
            path: connection.request("textDocument/diagnostic", {"textDocument": document})
            for path, document in documents.items()
        }
        return {path: (report or {}).get("items", []) for path, report in reports.items()}
    with suppress(queue.Empty):
        while True:
            connection.receive(
                QUIET_SECONDS * (1 if len(connection.pushed) >= len(documents) else 4)
            )
    return {path: connection.pushed.get(str(root / path), []) for path in documents}


def path_of(uri: str) -> str:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(uri).path)


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    answer = consult(json.loads((exchange / "job.json").read_bytes()), Path.cwd())
    (exchange / "answer.json").write_text(json.dumps(answer))
