import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest
from support.embedded import tiny_gguf, tiny_server  # noqa: F401

COMMIT = "c0ffee" + "0" * 34
WIDTH, VOCABULARY = 64, 8
SHAPES = {
    "model.embed_tokens.weight": (VOCABULARY, WIDTH),
    "model.norm.weight": (WIDTH,),
    "model.layers.0.self_attn.q_proj.weight": (WIDTH, WIDTH),
    "model.layers.0.self_attn.k_proj.weight": (WIDTH // 2, WIDTH),
    "model.layers.0.self_attn.v_proj.weight": (WIDTH // 2, WIDTH),
    "model.layers.0.self_attn.rotary_emb.inv_freq": (4,),
    "model.layers.0.mlp.down_proj.weight": (WIDTH, 40),
}


def safetensors(shapes):
    """Every value in a tensor is the number of its row."""
    header, data = {}, b""
    for name, shape in shapes.items():
        raw = np.indices(shape)[0].astype(np.float16).tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": offsets}
        data += raw
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


@pytest.fixture
def llama():
    """Makes the files of a minute Llama checkpoint. Keywords override its config."""

    def files(*, tokenizer=None, shapes=SHAPES, sharded=False, **overrides):
        config = {
            "model_type": "llama",
            "vocab_size": VOCABULARY,
            "hidden_size": WIDTH,
            "intermediate_size": 40,
            "num_hidden_layers": 1,
            "num_attention_heads": 8,
            "num_key_value_heads": 4,
            "max_position_embeddings": 128,
            "rms_norm_eps": 1e-5,
        }
        vocabulary = {
            "pre_tokenizer": {"type": "ByteLevel"},
            "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
            "added_tokens": [{"id": 3, "content": "<end>", "special": True}],
        }
        described = {
            "config.json": config | overrides,
            "tokenizer.json": vocabulary | (tokenizer or {}),
            "tokenizer_config.json": {"eos_token": "<end>", "chat_template": "{{ messages }}"},
        }
        weights = {"model.safetensors": safetensors(shapes)}
        if sharded:
            places = {name: f"part-{n}.safetensors" for n, name in enumerate(shapes)}
            weights = {file: safetensors({name: shapes[name]}) for name, file in places.items()}
            described["model.safetensors.index.json"] = {"weight_map": places}
        return {name: json.dumps(value).encode() for name, value in described.items()} | weights

    return files


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty Hugging Face cache."""
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        status, headers, body = 200, {}, hub.files.get(path.partition("/resolve/main/")[2])
        if path.startswith("/api/models/"):
            siblings = [{"rfilename": name} for name in hub.files]
            body = json.dumps({"id": "acme/model", "sha": COMMIT, "siblings": siblings}).encode()
        if hub.refuses in path or body is None:
            (status, headers), body = hub.refusal, b"{}"
        facts = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
        if status == 200 and hub.resumes and (asked := self.headers.get("Range")):
            hub.ranges.append(asked)
            status, body = 206, body[int(asked.removeprefix("bytes=").rstrip("-")) :]
        self.send_response(status)
        for name, value in (facts | headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            sent = hub.sends(body) if "/resolve/" in path else body
            self.wfile.write(sent)
            if hub.stalls and sent != body:
                hub.closing.wait()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(cache, monkeypatch):
    """A hub on loopback. Every repository holds `files`; paths with `refuses` get `refusal`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), HubHandler)
    server.files, server.requests, server.closing = {}, [], threading.Event()
    server.refuses, server.refusal = "nothing", (404, {})
    server.sends, server.stalls, server.resumes, server.ranges = bytes, False, True, []
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()
