"""OpenRouter's `reasoning_details`: signed or encrypted reasoning that must go back unchanged."""

from agents.core.messages import ToolCall
from protoagent.providers.client import Json

FIELD = "reasoning_details"
_TEXT_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}
_GEMINI = "google-gemini-v1"
_SIGNED_FORMATS = (None, "anthropic-claude-v1", _GEMINI)
SKIP_VALIDATION = "skip_thought_signature_validator"
"""Gemini takes this in place of a signature, for a call that it did not write."""


def add_piece(details: list[Json], piece: Json) -> None:
    """Text arrives in pieces, with its signature last. Encrypted entries arrive whole."""
    field, last = _TEXT_FIELDS.get(piece.get("type", "")), details[-1] if details else {}
    same_entry = all(piece.get(key) in (None, last.get(key)) for key in ("type", "index"))
    if not field or not same_entry or (last.get("signature") and piece.get(field)):
        details.append(dict(piece))
        return
    for key, value in piece.items():
        if key in (field, "signature") and value and value != last.get("signature"):
            last[key] = (last.get(key) or "") + value
        elif not last.get(key):
            last[key] = value


def readable_text(pieces: list[Json]) -> str:
    return "".join(piece.get(_TEXT_FIELDS.get(piece.get("type", ""), "")) or "" for piece in pieces)


def returnable(details: list[Json]) -> list[Json]:
    """Claude and Gemini reject their own text when it has no signature."""
    return [
        entry
        for entry in details
        if entry.get("type") != "reasoning.text"
        or entry.get("signature")
        or entry.get("format") not in _SIGNED_FORMATS
    ]


def stand_in(call: ToolCall) -> Json:
    entry = {"type": "reasoning.encrypted", "data": SKIP_VALIDATION, "format": _GEMINI}
    return entry | {"id": call.id, "index": 0}
