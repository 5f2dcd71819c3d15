"""Find recorded responses: VCR cassettes (`*.yaml`), and files in `__fixtures__` folders."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

Json = dict[str, Any]

ROUTES = {"/chat/completions": "chat", "/responses": "responses", "/v1/messages": "messages"}
HOSTS = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "openrouter.ai": "openrouter",
    "api.deepseek.com": "deepseek",
    "api.z.ai": "glm",
    "api.moonshot.ai": "kimi",
    "generativelanguage.googleapis.com": "gemini",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "ollama.com": "ollama /v1",
    "localhost": "ollama /v1",
}
FOLDERS = {
    "anthropic/src": ("anthropic", "messages"),
    "openai/src/responses": ("openai", "responses"),
    "openai/src/chat": ("openai", "chat"),
    "deepseek/src/chat": ("deepseek", "chat"),
    "moonshotai/src": ("kimi", "chat"),
    "groq/src": ("groq", "chat"),
    "mistral/src": ("mistral", "chat"),
    "openai-compatible/src/chat": ("other", "chat"),
}
OPENING_EVENT = r'{"type": ?"(message_start|response.created)"'
CLOSING_EVENT = r'{"type": ?"(message_stop|response.completed)"'


@dataclass(frozen=True)
class Recording:
    name: str
    provider: str
    api: str
    status: int
    body: str

    @property
    def streamed(self) -> bool:
        return not self.body.lstrip().startswith(("{", "["))

    @property
    def events(self) -> list[Json]:
        if not self.streamed:
            document = json.loads(self.body)
            return document if isinstance(document, list) else [document]
        data = (line[5:].strip() for line in self.body.split("\n") if line.startswith("data:"))
        return [json.loads(text) for text in data if text != "[DONE]"]


def find(folder: Path) -> Iterator[Recording]:
    for file in sorted(folder.rglob("*")):
        name = str(file.relative_to(folder))
        if file.suffix == ".yaml":
            yield from _cassette(file, name)
        for place, (provider, api) in FOLDERS.items():
            if (
                file.absolute().parent.match(f"{place}/__fixtures__")
                and file.is_file()
                and "transcription" not in name
            ):
                yield from _fixture(file, name, provider, api)


def _cassette(file: Path, name: str) -> Iterator[Recording]:
    data = file.read_bytes()
    if b"interactions:" not in data[:200]:
        return
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    for number, exchange in enumerate(yaml.load(data, loader)["interactions"], 1):
        url, response = urlsplit(exchange["request"]["uri"]), exchange["response"]
        api = next((api for route, api in ROUTES.items() if url.path.endswith(route)), None)
        if not api or exchange["request"]["method"] != "POST":
            continue
        if "parsed_body" in response:
            body = json.dumps(response["parsed_body"], default=str)
        else:
            body = response["body"]["string"]
        text = body.decode() if isinstance(body, bytes) else body
        provider = HOSTS.get(url.hostname or "", "other")
        yield Recording(f"{name}#{number}", provider, api, response["status"]["code"], text)


def _fixture(file: Path, name: str, provider: str, api: str) -> Iterator[Recording]:
    text = file.read_text("utf-8")
    if file.name.endswith(".chunks.txt"):
        # One event a line, with no framing. A file may hold several responses in a row.
        bodies: list[str] = []
        ended = False
        for line in filter(str.strip, text.split("\n")):
            if not bodies or (ended and re.match(OPENING_EVENT, line)):
                bodies.append("")
            bodies[-1] += f"data: {line}\n\n"
            ended = bool(re.match(CLOSING_EVENT, line))
        for number, body in enumerate(bodies, 1):
            ending = "data: [DONE]\n\n" if api == "chat" else ""
            yield Recording(f"{name}#{number}", provider, api, 200, body + ending)
    elif file.suffix in (".json", ".sse"):
        only_error = file.suffix == ".json" and json.loads(text).keys() == {"error"}
        yield Recording(name, provider, api, 400 if only_error else 200, text)
