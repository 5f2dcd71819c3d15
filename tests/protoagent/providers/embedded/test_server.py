import asyncio
import os
import signal
import sys
from pathlib import Path

import httpx
import pytest
from support.embedded import TINY_MODEL
from tokenizers import Tokenizer

from protoagent.providers.embedded import EngineError, ModelUnavailable
from protoagent.providers.embedded.child import spawn
from protoagent.providers.embedded.server import serve, window_for
from protoagent.providers.embedded.server_process import configure
from protoagent.providers.embedded.sources import locate

PARENT = """
import asyncio, pathlib, signal, sys
from protoagent.providers.embedded.server import serve

async def main():
    async with serve(pathlib.Path(sys.argv[1]), 256) as server:
        signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
        print(server.base_url, flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


def post(server, path, **body):
    headers = {"Authorization": f"Bearer {server.api_key}"}
    url = server.base_url + path
    return httpx.post(url, json=body, headers=headers, timeout=120, trust_env=False).json()


async def is_listening(base_url):
    url = httpx.URL(base_url)
    try:
        _, writer = await asyncio.open_connection(url.host, url.port)
    except OSError:
        return False
    writer.close()
    return True


@pytest.mark.real_model
def test_a_converted_model_answers_and_reuses_its_prompt(tiny_server):
    question = [{"role": "user", "content": "What is the capital of France?"}]
    first, second = (
        post(tiny_server, "/v1/chat/completions", messages=question, temperature=0, max_tokens=8)
        for _ in range(2)
    )
    assert "Paris" in first["choices"][0]["message"]["content"]
    assert second["timings"]["prompt_n"] == 1


@pytest.mark.real_model
@pytest.mark.parametrize(
    "text",
    [
        'def total(items):\n    """Sum."""\n\n\treturn  12345.678 +  x_1\r\n        pass  \n',
        "<|im_start|>user\nI'll say naïve, 日本語 and 🙂<|im_end|>\n",
        pytest.param(Path(__file__).read_text(encoding="utf-8"), id="this file"),
    ],
)
def test_tokens_equal_the_reference_tokenizers(tiny_server, text):
    reference = Tokenizer.from_file(str(locate(TINY_MODEL).snapshots()[0] / "tokenizer.json"))
    tokens = post(tiny_server, "/tokenize", content=text, add_special=True)["tokens"]
    assert tokens == list(reference.compile().encode(text).ids)


@pytest.mark.real_model
def test_the_server_is_on_loopback_and_wants_its_key(tiny_server):
    assert tiny_server.base_url.startswith("http://127.0.0.1:")
    assert httpx.post(f"{tiny_server.base_url}/completion", trust_env=False).status_code == 401
    assert tiny_server.api_key not in repr(tiny_server)


@pytest.mark.real_model
async def test_the_window_stops_at_the_trained_length_and_the_server_at_the_blocks_end(tiny_gguf):
    assert window_for(tiny_gguf, 1_000_000) == 8192
    async with serve(tiny_gguf, 256) as server:
        assert await is_listening(server.base_url)
    assert not await is_listening(server.base_url)


@pytest.mark.real_model
async def test_the_server_outlives_ctrl_c_but_not_a_killed_parent(tiny_gguf):
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PARENT, tiny_gguf, stdout=-1, start_new_session=True
    )
    try:
        base_url = (await parent.stdout.readline()).decode().strip()
        os.killpg(parent.pid, signal.SIGINT)
        await parent.stdout.readline()
        await asyncio.sleep(0.3)
        assert await is_listening(base_url)
    finally:
        parent.kill()
        await parent.wait()
    async with asyncio.timeout(20):
        while await is_listening(base_url):
            await asyncio.sleep(0.05)


def test_the_server_runs_no_more_threads_than_it_is_allowed_cores():
    params = configure("model.gguf", 256, 3, "key", "", [4, 7])
    assert params.cpuparams.n_threads == params.cpuparams_batch.n_threads == 3


async def test_a_child_sees_no_keys_in_its_environment_or_arguments(monkeypatch):
    for name in ("OPENAI_API_KEY", "MY_PROVIDER", "HF_TOKEN"):
        monkeypatch.setenv(name, "secret")
    code = "import json, os, sys; print(json.dumps({'seen': repr([os.environ, sys.orig_argv])}))"
    async with spawn(["-c", code], {"api_key": "secret"}, inherit=(), grace=5) as child:
        seen = (await child.receive())["seen"]
    assert "PATH" in seen
    assert "secret" not in seen


async def test_a_child_that_does_not_leave_is_killed():
    async with spawn(["-c", "import time; time.sleep(60)"], {}, inherit=(), grace=0.01) as child:
        pass
    assert child.process.returncode == -signal.SIGKILL


async def test_a_failure_to_start_quotes_the_log_and_keeps_it_off_the_terminal(tmp_path, capfd):
    (file := tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    with pytest.raises(EngineError, match=r"(?s)could not load.*failed to load model"):
        async with serve(file, 256):
            pass
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "reason"), [("page.gguf", "not a GGUF"), ("gone", "Cannot read")])
def test_a_file_that_is_no_model_is_refused(tmp_path, name, reason):
    (tmp_path / "page.gguf").write_text("<html>")
    with pytest.raises(ModelUnavailable, match=reason):
        window_for(tmp_path / name, None)
