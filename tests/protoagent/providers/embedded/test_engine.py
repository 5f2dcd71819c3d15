"""The engine's growing room, its saved openings and its choice of build, with a real model."""

import asyncio
import os
import sys
import textwrap

import pytest
from support.talking import connected, hear

from agents.core.errors import ContextOverflow, ProviderError
from agents.core.events import Notice
from agents.core.messages import AssistantMessage, UserMessage
from agents.core.model import ModelRequest
from protoagent.providers.embedded import openings
from protoagent.providers.embedded.builds import faster_program
from protoagent.providers.embedded.engine import FIRST_ROOM, Engine

pytestmark = pytest.mark.real_model

SYSTEM = "You answer each question about a country with the name of one city, and nothing more."
EXAMPLE = [UserMessage.of("What is the capital of Italy?"), AssistantMessage.of("Rome")]


def question(country="France", system=SYSTEM, max_tokens=3):
    messages = [*EXAMPLE, UserMessage.of(f"What is the capital of {country}?")]
    return ModelRequest(system, messages, max_tokens=max_tokens, temperature=0, examples=2)


@pytest.fixture
def model(tiny_gguf):
    return lambda **options: connected(f"embedded/{tiny_gguf}", None, **options)


@pytest.fixture
def saved(home):
    return lambda: sorted((home / "cache" / "openings").iterdir())


async def test_a_small_model_starts_with_little_room_and_grows_up_to_its_window(tiny_gguf):
    engine = Engine(tiny_gguf, 6_000)
    try:
        await engine.start(print)
        rooms = [engine.room]
        for tokens in (FIRST_ROOM + 1, 100_000):
            await engine.make_room(tokens)
            props = await engine.client.fetch(f"{engine.client.endpoint.root}/props")
            assert props["default_generation_settings"]["n_ctx"] >= engine.room
            rooms.append(engine.room)
    finally:
        await engine.aclose()
    assert rooms == [1_024, 4_096, 6_000]


async def test_a_long_request_is_answered_beside_a_short_one_and_only_the_window_refuses(model):
    def long(words):
        return ModelRequest("", [UserMessage.of("a " * words)], max_tokens=2, temperature=0)

    async with model(window=2_048) as provider:
        assert provider.info.window == 2_048
        short, grown = await asyncio.gather(hear(provider, question()), hear(provider, long(1_030)))
        with pytest.raises(ContextOverflow):
            await hear(provider, long(2_100))
    assert "Paris" in short.text
    assert grown.message.usage.prompt > FIRST_ROOM


@pytest.fixture
def servers(monkeypatch):
    started, spawn = [], asyncio.create_subprocess_exec

    async def noting(*arguments, **options):
        started.append(await spawn(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", noting)
    return started


async def test_a_server_that_died_fails_one_request_and_is_started_for_the_next(model, servers):
    async with model() as provider:
        servers[-1].kill()
        await servers[-1].wait()
        with pytest.raises(ProviderError, match="It has stopped"):
            await hear(provider, question())
        assert "Paris" in (await hear(provider, question())).text


async def test_after_a_cancelled_restart_a_short_request_gets_little_room(
    model, servers, monkeypatch
):
    rooms, make_room = [], Engine.make_room

    async def noting(engine, tokens):
        await make_room(engine, tokens)
        rooms.append(engine.room)

    monkeypatch.setattr(Engine, "make_room", noting)
    async with model() as provider:
        before = len(servers)
        growing = asyncio.create_task(hear(provider, question(max_tokens=2_000)))
        while len(servers) == before:
            await asyncio.sleep(0)
        growing.cancel()
        await asyncio.wait([growing])
        assert "Paris" in (await hear(provider, question())).text
    assert rooms == [FIRST_ROOM, FIRST_ROOM]
    for server in servers:
        await server.wait()


async def test_a_later_process_does_not_read_the_opening_again(model, saved):
    async with model() as provider:
        first = await hear(provider, question())
    [file] = saved()
    written = file.stat().st_ino
    async with model() as provider:
        second = await hear(provider, question("Spain"))
    assert ("Paris" in first.text, "Madrid" in second.text) == (True, True)
    assert second.message.usage.cache_read >= 40
    assert [each.stat().st_ino for each in saved()] == [written]


async def test_restoring_an_opening_does_not_lose_what_another_role_has_read(model):
    other = question(system="Be brief. " * 10)
    async with model() as provider:
        await hear(provider, other)
    async with model() as provider:
        before = await hear(provider, question("the large country of France in Europe"))
        await hear(provider, other)
        again = await hear(provider, question("the large country of France in Europe"))
    assert again.message.usage.cache_read == before.message.usage.prompt - 1


async def test_a_damaged_opening_is_read_afresh_and_the_oldest_make_way(model, saved, monkeypatch):
    async with model() as provider:
        await hear(provider, question())
    [file] = saved()
    size = file.stat().st_size
    file.write_bytes(file.read_bytes()[: size // 2])
    monkeypatch.setattr(openings, "MOST_BYTES", size + 1)
    async with model() as provider:
        assert "Paris" in (await hear(provider, question())).text
        assert [each.stat().st_size for each in saved()] == [size]
        [file] = saved()
        await hear(provider, question(system="Be brief."))
    assert len(saved()) == 1
    assert not file.exists()


async def test_an_opening_that_a_full_disk_cut_short_is_not_kept(model, saved, monkeypatch):
    post = openings.SavedOpenings._post

    async def losing_the_end(self, route, body):
        reply = await post(self, route, body)
        if route.endswith("save"):
            os.truncate(self.folder / body["filename"], reply["n_written"] - 100)
        return reply

    monkeypatch.setattr(openings.SavedOpenings, "_post", losing_the_end)
    async with model() as provider:
        assert "Paris" in (await hear(provider, question())).text
    assert saved() == []


# It takes llama-server's options, and answers every request at once.
PROGRAM = """
    import os, sys, time
    from http.server import BaseHTTPRequestHandler, HTTPServer
    open(__file__ + ".starts", "a").write(f"{os.getpid()}\\n")
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self, status=200):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b'{"from": "program"}')
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            has_key = self.headers["Authorization"] == "Bearer " + os.environ["LLAMA_API_KEY"]
            self.do_GET(200 if has_key else 401)
    HTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(code):
        program = tmp_path / "llama-server"
        program.write_text(f"#!{sys.executable}\n{textwrap.dedent(code)}")
        program.chmod(0o755)
        return program

    return write


async def test_an_installed_build_that_wins_its_one_trial_runs_the_model(tiny_gguf, install):
    program, events = install(PROGRAM), []
    assert await faster_program(tiny_gguf, events.append) == program
    engine = Engine(tiny_gguf, None)
    await engine.start(events.append)
    assert await engine.client.fetch(engine.client.endpoint.root) == {"from": "program"}
    await engine.aclose()
    starts = program.with_suffix(".starts").read_text().split()
    assert (len(starts), sum(isinstance(event, Notice) for event in events)) == (2, 1)
    for pid in starts:
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


async def test_an_installed_build_that_cannot_run_the_model_is_passed_over(tiny_gguf, install):
    install("raise SystemExit('unknown model architecture')")
    assert await faster_program(tiny_gguf, print) is None


async def test_a_program_in_a_relative_folder_is_never_run(tiny_gguf, install, monkeypatch):
    program = install(PROGRAM)
    monkeypatch.chdir(program.parent)
    monkeypatch.setenv("PATH", ".")
    assert await faster_program(tiny_gguf, print) is None
    assert not program.with_suffix(".starts").exists()
