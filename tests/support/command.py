"""The installed command, with and without a terminal."""

import os
import pty
import select
import signal
import subprocess
import sysconfig
from functools import partial
from pathlib import Path

PROTOAGENT = str(Path(sysconfig.get_path("scripts"), "protoagent"))
PATIENCE = 120


def protoagent(*arguments, cwd, **more):
    more = more or {"stdin": subprocess.DEVNULL}
    done = subprocess.run(
        [PROTOAGENT, *arguments], cwd=cwd, capture_output=True, timeout=PATIENCE, **more
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr or "AssertionError" in done.stderr, done.stderr
    return done


def on(server):
    return ["--model", "compatible/model", "--base-url", server.url]


class Terminal:
    """The command on a pseudo-terminal."""

    def __init__(self, *arguments, cwd):
        self._keyboard, screen = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
        # A shell's background job ignores SIGINT, and its children would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        command = [PROTOAGENT, *arguments]
        self.process = subprocess.Popen(command, cwd=cwd, preexec_fn=heed, **streams)
        os.close(screen)
        self.text, self._seen = "", 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)

    def expect(self, prompt, reply=None):
        while prompt not in self.text[self._seen :]:
            assert self._read(), f"No {prompt!r} in:\n{self.text}"
        self._seen = self.text.index(prompt, self._seen) + len(prompt)
        if reply is not None:
            os.write(self._keyboard, f"{reply}\n".encode())

    def finish(self):
        while self._read():
            pass
        return self.process.wait(PATIENCE)

    def _read(self):
        assert select.select([self._keyboard], [], [], PATIENCE)[0], self.text
        try:
            data = os.read(self._keyboard, 65_536)
        except OSError:
            return False
        self.text += data.decode(errors="replace")
        return bool(data)
