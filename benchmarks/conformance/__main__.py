"""Play recorded responses to the adapters: python benchmarks/conformance FOLDER...

Each goes over a loopback socket to the adapter for its protocol. What the adapter makes of it is
compared with the recording's own text, reasoning, calls, stop reason and usage. The exit status is
1 if any differs.
"""

import asyncio
import sys
import threading
from collections import Counter
from contextlib import aclosing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from expected import Outcome, expected
from recordings import Recording, find

from agents.core.errors import ModelRefused, ProviderError
from agents.core.messages import AssistantMessage, TextBlock, ThinkingBlock, UserMessage
from agents.core.model import ModelRequest
from protoagent.providers.client import Client
from protoagent.providers.connect import adapter_type
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.facts import ModelFacts
from protoagent.providers.presets import PRESETS, Preset

REQUEST = ModelRequest("", [UserMessage.of("Hello")], effort="off")
# With no room to grow into, the adapter reports a cut reply and does not ask again.
FACTS = ModelFacts("model", output_limit=1)


class Player(BaseHTTPRequestHandler):
    recording: Recording

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(self.recording.status)
        kind = "text/event-stream" if self.recording.streamed else "application/json"
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(self.recording.body.encode())

    def log_message(self, *_: object) -> None:
        pass


async def play(recording: Recording, url: str) -> Outcome:
    Player.recording = recording
    preset = PRESETS.get(recording.provider, Preset())
    client = Client(Endpoint(recording.provider, recording.api, url, preset=preset))
    async with aclosing(client), aclosing(adapter_type(recording.api)(client, FACTS)) as adapter:
        try:
            *_, reply = [item async for item in adapter.stream(REQUEST)]
        except ModelRefused:
            return Outcome(stop="refused")
        except ProviderError as error:
            return Outcome(stop="error", error=str(error))
    assert isinstance(reply, AssistantMessage)
    return Outcome(
        text="".join(block.text for block in reply.content if isinstance(block, TextBlock)),
        reasoning="".join(b.thinking for b in reply.content if isinstance(b, ThinkingBlock)),
        calls=[(call.name, call.arguments) for call in reply.calls],
        stop="length" if reply.stop_reason == "length" else "stop",
        usage=(reply.usage.prompt, reply.usage.output, reply.usage.cache_read),
    )


def differences(wanted: Outcome, got: Outcome) -> list[str]:
    # The adapters put blank lines between the parts of reasoning, and shorten an error's message.
    quoted = " ".join(wanted.error.split())[:100].rstrip(". ") in got.error
    got = replace(got, reasoning="".join(got.reasoning.split()))
    wanted = replace(wanted, reasoning="".join(wanted.reasoning.split()))
    return [
        f"{name}: {value!r:.150} became {getattr(got, name)!r:.150}"
        for name, value in vars(wanted).items()
        if value != getattr(got, name) and not (name == "error" and quoted)
    ]


async def main(folders: list[Path]) -> int:
    server = HTTPServer(("127.0.0.1", 0), Player)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    tallies: dict[tuple[str, str], Counter[str]] = {}
    for recording in (recording for folder in folders for recording in find(folder)):
        got = await play(recording, f"http://127.0.0.1:{server.server_port}/v1")
        try:
            missed = differences(expected(recording), got)
        except (LookupError, TypeError, ValueError) as error:
            missed = [f"the recording is not a whole response ({error!r})"]
        tally = tallies.setdefault((recording.provider, recording.api), Counter())
        tally.update(played=1, streamed=int(recording.streamed), equal=int(not missed))
        for difference in missed:
            print(f"{recording.name}: {difference}")
    if not tallies:
        sys.exit("No recordings were found. Name a folder of cassettes, or of __fixtures__.")
    total = sum(tallies.values(), Counter())
    print("\n| Provider | Protocol | Responses | Streamed | Equal |")
    print("| --- | --- | ---: | ---: | ---: |")
    for (provider, api), tally in [*sorted(tallies.items()), (("All", ""), total)]:
        counts = (tally[name] for name in ("played", "streamed", "equal"))
        print("|", " | ".join(map(str, (provider, api, *counts))), "|")
    return int(total["equal"] < total["played"])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(asyncio.run(main([Path(argument) for argument in sys.argv[1:]])))
