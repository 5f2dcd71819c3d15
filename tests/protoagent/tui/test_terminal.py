"""The installed command in a real terminal."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.server import ModelServer
from support.tui import PATIENCE_SECONDS, PRICING, change

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Tmux:
    def __call__(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-L", f"protoagent-{os.getpid()}", *arguments]
        return subprocess.check_output(command, encoding="utf-8")

    def shows(self, text, pressing=None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in (screen := self("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            if pressing and pressing[0] in screen:
                self("send-keys", pressing[1])
            time.sleep(1 if pressing else 0.1)


@pytest.fixture
def tmux():
    terminal = Tmux()
    yield terminal
    terminal("kill-server")


def test_a_change_is_made_by_keyboard_at_80_by_24_without_colour(shop, tmux, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("EDITOR", """sh -c 'echo " today" >> "$0"'""")
    # The last reply is to the contract, which asks whether the one hunk serves both orders.
    with ModelServer(*change(("pricing.py", "0.2", "0.21")), "yes") as server:
        command = [Path(sys.executable).with_name("protoagent"), "--cwd", shop, "--profile", "api"]
        command += ["--model", "compatible/model", "--base-url", server.url]
        script = '"$@"; echo "left with $?"; read line'
        tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script, "sh", *command)
        tmux.shows("compatible/model local")
        tmux("set-buffer", "Raise the tax.\nUse 21%.\nIt is in ")
        tmux("paste-buffer", "-p")
        tmux("send-keys", "@pri", "Tab")
        tmux.shows("@pricing.py")
        tmux("send-keys", "C-g")
        tmux.shows("today")
        assert server.requests == []
        tmux("send-keys", "Enter")
        tmux.shows("+ TAX = 0.21")
        assert not re.search(r"\x1b\[(\d+;)*[34][0-8]\b", tmux("capture-pane", "-pe"))
        tmux.shows("Completed", pressing=("y approve", "y"))
        tmux("send-keys", "C-q")
        tmux.shows("left with 0")
        tmux.shows("protoagent --session")
    request = server.requests[0]["messages"][-1]["content"]
    assert "Raise the tax.\nUse 21%.\nIt is in @pricing.py  today" in request
    assert (shop / "pricing.py").read_text() == PRICING.replace("0.2", "0.21")


def test_closing_the_terminal_ends_the_program(shop):
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("protoagent"), "--cwd", shop]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    try:
        seen = b""
        while b"Choose a model" not in seen:
            seen += os.read(ours, 65_536)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert process.wait(PATIENCE_SECONDS) == 0
    finally:
        process.kill()
        os.close(theirs)
