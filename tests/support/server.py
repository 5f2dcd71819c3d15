"""A scripted model server on a loopback socket. It speaks all four wire protocols.

with ModelServer(call("read_file", path="a.py"), "Done.") as server:
    run("--model", "compatible/model", "--base-url", server.url)
    assert server.requests[0]["messages"][0]["role"] == "system"
"""

import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import wire

from agents.core.messages import AssistantMessage


@dataclass
class Raw:
    """A response as it goes on the wire. A list is streamed, and anything else is one document.

    In a list, text is sent as it is, a dict as an event, and a threading.Event is waited for.
    """

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def failure(status, message, **headers):
    """An HTTP error. Underscores in the names of headers stand for hyphens."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw({"error": {"message": message}}, status, named)


@dataclass
class Received:
    path: str
    headers: dict
    body: object


class ModelServer:
    """Gives its replies in order: text, an AssistantMessage, a Raw, or a function of the body.

    `routes` maps any other path to its reply, or to None for a 404. `requests` holds the body of
    each request for a reply, and `received` every request.
    """

    def __init__(self, *script, window=128_000, routes=None):
        self.script = list(script)
        self.routes = wire.usual_routes(window) | (routes or {})
        self.requests = []
        self.received = []
        self.hung_up = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, request):
        self.received.append(request)
        path = request.path.partition("?")[0]
        if path not in wire.ENCODERS:
            reply = self.routes.get(path)
            reply = reply(request.body) if callable(reply) else reply
            if reply is None:
                return Raw("404 page not found", 404)
            return reply if isinstance(reply, Raw) else Raw(reply)
        self.requests.append(request.body)
        reply = self.script.pop(0) if self.script else failure(400, "The script has run out.")
        reply = reply(request.body) if callable(reply) else reply
        if isinstance(reply, str):
            reply = AssistantMessage.of(reply)
        return reply if isinstance(reply, Raw) else Raw(wire.ENCODERS[path](reply))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.owner.answer(Received(self.path, headers, json.loads(sent or "null")))
        try:
            self._send(reply)
        except OSError:
            self.server.owner.hung_up.set()

    do_GET = do_POST

    def _send(self, reply):
        streamed, native = isinstance(reply.body, list), self.path.startswith("/api/")
        kind = "application/x-ndjson" if native else "text/event-stream"
        self.send_response(reply.status)
        usual = {"Content-Type": kind if streamed else "application/json"}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in reply.body if streamed else [reply.body]:
            if isinstance(piece, threading.Event):
                piece.wait(30)
            elif isinstance(piece, str):
                self.wfile.write(piece.encode())
            else:
                self.wfile.write(_frame(piece, as_event=streamed and not native).encode())

    def log_message(self, *_):
        pass


def _frame(document, as_event):
    line = json.dumps(document, ensure_ascii=False) + "\n"
    if not as_event:
        return line
    name = f"event: {document['type']}\n" if "type" in document else ""
    return f"{name}data: {line}\n"


def closed_url():
    """The address of a loopback port that was ours a moment ago, and that nothing listens on."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{holder.getsockname()[1]}"
