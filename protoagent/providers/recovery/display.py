"""A reply's raw chunks, as the deltas that people should see."""

from collections.abc import Iterator
from itertools import groupby

from agents.core.events import Delta, Retrying, TextDelta, ThinkingDelta
from agents.core.model import ModelRequest
from protoagent.providers.recovery.scanner import ScannedText, Scanner


class Display:
    def __init__(self, request: ModelRequest) -> None:
        self._scanner = Scanner(request)
        self._shown = False

    def feed(self, chunk: str) -> Iterator[Delta]:
        return self._deltas(self._scanner.feed(chunk))

    def finish(self) -> Iterator[Delta]:
        return self._deltas(self._scanner.finish())

    def _deltas(self, pieces: list[ScannedText]) -> Iterator[Delta]:
        for kind, group in groupby(pieces, lambda piece: piece.kind):
            text = "".join(piece.text for piece in group)
            if kind == "prose":
                self._shown |= not text.isspace()
                yield TextDelta(text=text)
            elif kind == "reasoning":
                yield ThinkingDelta(text=text)
            elif kind == "earlier text was reasoning" and self._shown:
                yield Retrying(reason="That was the model's reasoning. Its answer follows.")
