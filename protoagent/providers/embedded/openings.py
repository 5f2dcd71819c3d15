"""Keep on disk what the model has made of a prompt's fixed opening, so that it is read only once.

An opening is the system prompt, the tools and the examples. It holds no request, and of the
project only the conventions and the catalogue that are part of the system prompt.
"""

import asyncio
import hashlib
import json
import os
import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path

from agents.core.errors import ProviderError
from protoagent.providers.client import Client, Json
from protoagent.settings.home import state_dir, using

MOST_BYTES = 2**30
_SECONDS = 60
_SHAPING_FIELDS = ("tools", "chat_template_kwargs", "reasoning_effort")


class SavedOpenings:
    _client: Client

    def __init__(self) -> None:
        self.folder = state_dir() / "cache" / "openings"
        with using(self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._model = ""
        self._loaded: set[str] = set()

    def serve_with(self, client: Client, model: str) -> None:
        """A new server has read nothing yet. `model` names the weights and the build."""
        self._client, self._model, self._loaded = client, model, set()

    async def load(self, body: Json, messages: int) -> AsyncGenerator[Json, None]:
        """Get the opening of this request into the server. Yields the progress of reading it.

        The opening ends after `messages` messages. Once loaded, it stays in the server's own cache.
        """
        opening = {field: body[field] for field in _SHAPING_FIELDS if field in body}
        opening["messages"] = body["messages"][:messages]
        if (key := json.dumps(opening)) in self._loaded:
            return
        is_first = not self._loaded
        self._loaded.add(key)
        # Whatever goes wrong here, the request itself still reads its whole prompt.
        with suppress(ProviderError, OSError):
            if not (text := await self._text(opening)):
                return
            name = hashlib.sha256(ascii([self._model, text]).encode()).hexdigest()
            for file in self.folder.glob(f"{name}.*"):
                # The server crashes on a damaged file.
                if await asyncio.to_thread(_checksum, file) == file.suffix:
                    await self._restore(file, is_first)
                    return
                file.unlink()
            reading = {"prompt": text, "n_predict": 0, "stream": True, "return_progress": True}
            route = f"{self._client.endpoint.root}/completion"
            async with aclosing(self._client.events(route, reading)) as events:
                async for event in events:
                    if event.get("error"):
                        return
                    if event.get("stop"):
                        # Leaving early drops the connection, which the server is about to close.
                        break
                    yield {"prompt_progress": event.get("prompt_progress")}
            await self._save(name)

    async def _text(self, opening: Json) -> str:
        """What the chat template writes before the user's words, whatever they are."""
        prompts = []
        for words in "ab":
            messages = [*opening["messages"], {"role": "user", "content": words}]
            rendered = await self._post("apply-template", opening | {"messages": messages})
            prompts.append(str(rendered.get("prompt", "")))
        # White space could join the next token, and some models cannot take a token back.
        return os.path.commonprefix(prompts).rstrip()  # noqa: RUF071

    async def _restore(self, file: Path, is_first: bool) -> None:
        if not is_first:
            # Another prompt makes the server keep the last one, which restoring would overwrite.
            await self._post("completion", {"prompt": [0], "n_predict": 0})
        await self._post("slots/0?action=restore", {"filename": file.name})
        os.utime(file)

    async def _save(self, name: str) -> None:
        unfinished = self.folder / secrets.token_hex(8)
        try:
            said = await self._post("slots/0?action=save", {"filename": unfinished.name})
            size = unfinished.stat().st_size
            # A full disk can lose the last bytes unreported. One too large would evict all others.
            if size < said.get("n_written", 0) or size > MOST_BYTES:
                return
            unfinished.replace(
                self.folder / (name + await asyncio.to_thread(_checksum, unfinished))
            )
        finally:
            unfinished.unlink(missing_ok=True)
        kept = 0
        for saved in sorted(self.folder.iterdir(), key=lambda saved: -saved.stat().st_mtime_ns):
            kept += saved.stat().st_size
            if kept > MOST_BYTES:
                saved.unlink(missing_ok=True)

    async def _post(self, route: str, body: Json) -> Json:
        url = f"{self._client.endpoint.root}/{route}"
        return await self._client.fetch(url, body, seconds=_SECONDS)


def _checksum(file: Path) -> str:
    """The suffix that the name of a whole file has."""
    with file.open("rb") as stream:
        return "." + hashlib.file_digest(stream, "sha256").hexdigest()[:16]
