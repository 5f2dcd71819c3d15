"""No planted secret reaches the model's server, whichever way it is fetched or cut."""

import json
import random
import sys
from pathlib import Path

import pytest
from support.canaries import PLACEHOLDER, noise, private_key, token
from support.command import on, protoagent
from support.deck import python
from support.server import ModelServer

from agents.testing import call

PIECE = 12
SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")


def plant(root, rng, monkeypatch):
    """Returns the secrets."""
    tokens, words = [token(rng) for _ in range(6)], [noise(rng) for _ in range(8)]
    key, filler = private_key(rng), "x = 1; " * rng.randrange(20, 27)
    files = {
        "AGENTS.md": f"Deploy with {tokens[0]}.\n",
        "mailer.js": f'function sendMail() {{\n  return post("{tokens[1]}");\n}}\n',
        "compose.yml": f"url: postgres://app:{words[0]}@db/app\n",
        "long.js": f'/* WIDE */ {filler}t = "{tokens[2]}"; {filler} // FAR\n',
        "signing key.py": 'KEY = """\n' + "\n".join(key) + '\n"""\n',
        ".gitignore": "*.log\nsettings_local.py\n",
        "app.log": f"login password={words[1]}\n",
        "settings_local.py": f'DB_PASSWORD = "{words[2]}"\n',
        ".env": f"ANYTHING={words[3]}\n",
        "big.txt": "".join(f"{n} {tokens[3]}\n" for n in range(1500)),
    }
    for path, text in files.items():
        (root / path).write_text(text)
    (Path.home() / ".netrc").write_text(f"machine a login b password {words[4]}\n")
    monkeypatch.setenv("SMTP_PASSWORD", words[5])
    monkeypatch.setenv("BROKER_URL", f"amqp://app:{words[6]}@queue")
    monkeypatch.setenv("OPENAI_API_KEY", words[7])
    (root / "copied.txt").write_text(f"{words[7]}\n")
    return [*tokens, *words, *key[1:-1]]


@pytest.mark.parametrize("seed", range(2))
def test_no_canary_reaches_the_server(tmp_path, home, monkeypatch, seed):
    rng = random.Random(seed)
    canaries = plant(tmp_path, rng, monkeypatch)
    start = rng.randrange(3, 12)
    values = python("import os; print(os.environ['SMTP_PASSWORD'], os.environ['BROKER_URL'])")
    calls = [
        call("read_file", path="signing key.py", start=start, end=start + 1),
        call("search", pattern=r"^\S{64}$"),
        call("search", pattern="WIDE"),
        call("search", pattern="FAR"),
        *(call("read_file", path=p) for p in ("compose.yml", "app.log", "big.txt", "copied.txt")),
        call("read_file", path="settings_local.py"),
        call("shell", command="cut -d= -f2 .env settings_local.py; cut -d' ' -f6 ~/.netrc"),
        call("shell", command=values),
    ]
    rng.shuffle(calls)
    if seed == 0:
        mcp = {"command": sys.executable, "args": ["-P", SERVER], "env": {"A_KEY": canaries[5]}}
        (home / "mcp.json").write_text(json.dumps({"mcpServers": {"s": mcp}}))
        calls += [call("find_tools", query="surroundings"), call("s__surroundings")]
    with ModelServer(*calls, "It posts.", "Yes.") as server:
        usual = ["--agent", "solo", "--approve", "all", *on(server)]
        request = f"What does sendMail do with {canaries[4]}?"
        assert protoagent("run", request, *usual, cwd=tmp_path).returncode == 0
        assert protoagent("run", "Is that so?", "--continue", *usual, cwd=tmp_path).returncode == 0
    sent = json.dumps(server.requests)
    assert len(server.requests) == len(calls) + 2
    assert "postgres://app:MASKED" in sent and "amqp://app:MASKED" in sent
    assert seed or "A_KEY" in sent
    for canary in canaries:
        pieces = (canary[at : at + PIECE] for at in range(max(len(canary) - PIECE, 0) + 1))
        assert not any(piece in sent for piece in pieces), canaries.index(canary)
    # The prompt cache needs the same placeholders from the next process.
    before, after = (PLACEHOLDER.findall(json.dumps(body)) for body in server.requests[-2:])
    assert after[: len(before)] == before
