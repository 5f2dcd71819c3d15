"""Which commands the sandbox can stand in for, by what they did there."""

import os
import socket
import subprocess
import sys

import pytest
from support.deck import python
from support.sandbox import needs_sandbox

from agents.workspace.sandbox import SandboxJob
from agents.workspace.sandbox.needs import need_of
from agents.workspace.sandbox.project import ProjectSandbox
from context_loom.secrets import SecretsRule

pytestmark = needs_sandbox
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Needs mounts or network counters.")
FILES = {
    ".gitignore": "dist\nnode_modules\nvenv\n.env*\n",
    ".env": "KEY=1\n",
    "a.txt": "a\n",
    "notes.md": "A read-only file system gives EROFS.\n",
    "dist/old.js": "",
    "node_modules/vite/index.js": "vite\n",
    "../home/.zshrc": "",
    "../sibling/b.txt": "",
}
OWN_SERVER = """import socket
with socket.create_server(("127.0.0.1", 0)) as server:
    socket.create_connection(server.getsockname()); server.accept()"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("needs").resolve() / "project"
    for name, text in FILES.items():
        (path := root / name).parent.resolve().mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    author = "-c user.name=T -c user.email=t@example.com"
    subprocess.run(f"git init -q; git add .; git {author} commit -qm One", shell=True, cwd=root)
    return root


@pytest.fixture(scope="module")
def tried(root):
    variables = {**os.environ, "HOME": str(root.with_name("home")), "SHOP_TOKEN": "abcd1234efgh"}
    sandbox = ProjectSandbox(root, variables, SecretsRule())

    async def tried(command):
        result = await sandbox.run(SandboxJob(command, seconds=60))
        return result.finished.code, need_of(command, result, root, variables)

    return tried


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("ls -a 2>/dev/null && cat notes.md node_modules/vite/index.js | sed 's/a/b/'", 0),
        ("git status && git log --oneline", 0),
        ("cat missing.txt", 1),
        ("rm -rf dist && mkdir dist && cp a.txt dist/new.js", 0),
        pytest.param(python(OWN_SERVER), 0, marks=on_linux, id="own server"),
        pytest.param("touch node_modules/.vite-temp/config.mjs", 0, marks=on_linux),
        pytest.param("mkdir -p node_modules/vite/.cache/deps", 0, marks=on_linux),
    ],
)
async def test_what_only_reads_builds_or_tests_stands(tried, root, command, code):
    assert await tried(command) == (code, "")
    assert [path.name for path in (root / "node_modules").rglob("*")] == ["vite", "index.js"]


@pytest.mark.parametrize(
    ("command", "need"),
    [
        ("rm a.txt", "changes a.txt"),
        ("chmod +x a.txt", "changes a.txt"),
        ("ln -s a.txt link", "changes link"),
        ("mkdir empty", "changes empty"),
        ("rm -rf dist", "changes dist"),
        ("mkdir venv && touch venv/pyvenv.cfg", "changes venv/pyvenv.cfg"),
        ("echo A=1 > .env.local", "changes .env.local"),
        ("git config --global user.name T", "changes ~/.gitconfig"),
        ("cd; mkdir -p go/bin; touch go/bin/tool", "changes ~/go/bin/tool"),
        ("git commit --allow-empty -m Two", "read-only"),
        pytest.param("mkdir node_modules/left-pad; true", "read-only", marks=on_linux),
        ("rm -f .env", "uses .env"),
        ("rm -f ../sibling/*.txt", "uses ../sibling/*.txt,"),
        ("rm -f .en*", "uses .en*,"),
        ("cat ~/.zshrc", ".zshrc"),
        (python("open('.e' + 'nv')"), "uses .env"),
        ("echo $SHOP_TOKEN", "uses SHOP_TOKEN"),
        ("git remote -v", "git's remotes"),
    ],
)
async def test_what_the_sandbox_cannot_do_is_named(tried, command, need):
    assert need in (await tried(command))[1]


@on_linux
async def test_a_connection_counts_though_the_command_keeps_quiet_about_it(tried):
    with socket.create_server(("127.0.0.1", 0)) as server:
        quiet = f"import socket; socket.socket().connect_ex({server.getsockname()})"
        assert await tried(python(quiet)) == (0, "needs the network")
        assert await tried(python(f"{quiet}; print('3 passed')")) == (0, "")
