import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from support.deck import FIX_ADD, Project
from support.server import ModelServer
from support.sessions import Person, opened, results, said

from agents.testing import call
from protoagent.extensions import web

HTML = {"content-type": "text/html; charset=latin-1"}
PAGE = "<script>track()</script><h1>Café</h1><p>See <a href='/more'>more</a>.</p>".encode("latin-1")


@contextmanager
def site(**pages):
    """Each page is (status, headers, body)."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, headers, body = pages.get(self.path[1:], (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        yield SimpleNamespace(host=host, url=f"http://{host}", asked=asked)
        server.shutdown()


def moved(to):
    return 302, {"location": to}, b""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


async def fetch(project, *urls, user=None, **options):
    with ModelServer(*(call("fetch_page", url=url) for url in urls), "Read.") as server:
        async with opened(project, server, user, **options) as session:
            await session.tasks.run("What does the page say?", read_only=True)
    return [result.text for result in results(project)]


async def test_one_yes_covers_a_host_and_its_pages_come_as_markdown(project):
    user = Person(True)
    with site(page=(200, HTML, PAGE), old=moved("/page")) as docs:
        texts = await fetch(project, f"{docs.url}/page", f"{docs.url}/old", user=user)
    assert [action.title for action in user.actions] == [f"Read a web page from {docs.host}"]
    assert texts[0] == texts[1]
    assert texts[0].endswith(f"# Café\n\nSee [more]({docs.url}/more).")


@pytest.mark.parametrize("approve", ["ask", "edits", "none"])
async def test_nothing_is_fetched_without_approval(project, approve):
    with site() as docs:
        await fetch(project, docs.url, approve=approve)
    assert not docs.asked


async def test_a_redirect_to_another_host_needs_that_hosts_approval(project):
    user = Person(True, False)
    with site() as other, site(away=moved(f"{other.url}/x")) as docs:
        texts = await fetch(project, f"{docs.url}/away", f"{other.url}/x", user=user)
    assert texts[0].endswith(f"fetch {other.url}/x")
    assert (len(user.actions), other.asked) == (2, [])


async def test_a_yes_ends_with_the_conversation_and_a_configured_host_needs_none(project, home):
    user = Person(True)
    with site() as listed, site() as other:
        (home / "config.toml").write_text(f'web_hosts = ["{listed.host}"]\n')
        script = [call("fetch_page", url=listed.url), call("fetch_page", url=other.url), "No."] * 2
        with ModelServer(*script) as server:
            async with opened(project, server, user) as session:
                for _ in range(2):
                    await session.tasks.run("What do they say?")
                    session.tasks.open_conversation(None)
    assert [action.scope for action in user.actions] == [f"web://{other.host}"] * 2
    assert len(listed.asked) == 2


@pytest.mark.parametrize("packed", [False, True])
async def test_a_page_is_cut_at_the_limit(project, monkeypatch, packed):
    monkeypatch.setattr(web, "MAX_BYTES", 1_000)
    body = b"word " * 400 + b"TAIL"
    page = (200, {"content-encoding": "gzip"}, gzip.compress(body)) if packed else (200, {}, body)
    with site(long=page) as docs:
        (text,) = await fetch(project, f"{docs.url}/long", approve="all")
    assert ("Only its first" in text, text.count("word"), "TAIL" in text) == (True, 200, False)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("gone", "404"), ("zip", "only text"), ("loop", "more than 10"), ("file", "http or https")],
)
async def test_what_cannot_be_read_is_an_error_with_its_cause(project, path, cause):
    pages = {"zip": (200, {"content-type": "application/zip"}, b"PK"), "loop": moved("/loop")}
    with site(**pages, file=moved(f"file://{project.root}/calc.py")) as docs:
        (text,) = await fetch(project, f"{docs.url}/{path}", approve="all")
    assert results(project)[0].is_error
    assert cause in text


async def test_a_url_carries_neither_a_secret_nor_its_placeholder(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "Zq8vN2mK4xR7tB1w")
    user = Person(True)
    with site() as docs:

        def with_the_placeholder(body):
            placeholder = json.dumps(body).partition("my token ")[2].split()[0]
            assert secret not in placeholder
            return call("fetch_page", url=f"{docs.url}/?t={placeholder}")

        plain = call("fetch_page", url=f"{docs.url}/?t=%5A{secret[1:]}")
        with ModelServer(with_the_placeholder, plain, "I cannot.") as server:
            async with opened(project, server, user, approve="all") as session:
                await session.tasks.run(f"Is my token {secret} valid?")
    assert (docs.asked, user.actions) == ([], [])
    assert said(server).count("never carries a secret") == 2


async def test_reading_a_page_leaves_staged_edits_staged(project):
    user = Person(True)
    with site() as docs, ModelServer(FIX_ADD, call("fetch_page", url=docs.url), "Done.") as server:
        async with opened(project, server, user, agent="solo") as session:
            await session.tasks.run("Fix add")
    assert [action.capability for action in user.actions] == ["web.fetch", "workspace.write"]


async def test_architect_stays_under_4000_characters_with_the_applications_tools(project):
    with ModelServer("It subtracts.") as server:
        async with opened(project, server) as session:
            await session.tasks.run("What does add do?")
    request = server.requests[0]
    tools = json.dumps(request["tools"], separators=(",", ":"))
    assert "fetch_page" in tools
    assert len(request["messages"][0]["content"] + tools) < 4_000
