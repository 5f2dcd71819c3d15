"""The command that plays recordings to the adapters, on recordings made up here."""

import json
import subprocess
import sys
from pathlib import Path

import yaml
from support import wire

from agents.testing import call

COMMAND = Path(__file__).parents[3] / "benchmarks" / "conformance"


def test_recordings_are_tallied_and_a_difference_is_named(tmp_path):
    def exchange(content):
        body = {"choices": [{"delta": {"content": content}}]}  # It never ends.
        request = {"method": "POST", "uri": "https://api.z.ai/api/paas/v4/chat/completions"}
        return {"request": request, "response": {"status": {"code": 200}, "parsed_body": body}}

    (tmp_path / "cut.yaml").write_text(yaml.safe_dump({"interactions": [exchange("Half")]}))
    (fixtures := tmp_path / "anthropic/src/__fixtures__").mkdir(parents=True)
    events = wire.anthropic(call("read_file", path="a.py"))
    (fixtures / "call.chunks.txt").write_text("\n".join(map(json.dumps, events)))
    done = subprocess.run([sys.executable, COMMAND, tmp_path], capture_output=True, text=True)
    assert "| anthropic | messages | 1 | 1 | 1 |\n| glm | chat | 1 | 0 | 0 |" in done.stdout
    assert (done.returncode, "cut.yaml#1: text: 'Half' became ''" in done.stdout) == (1, True)
