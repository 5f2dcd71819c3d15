"""Read an error's body. Providers nest it in many ways, and gateways wrap one in another."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_LONGEST_QUOTE = 400
_DEEPEST = 12
# The HTTP status that each provider would give for the code or type of an error inside a stream.
_STATUS_OF_CODE = {
    **dict.fromkeys(("invalid_request_error", "invalid_prompt", "invalid_argument"), 400),
    **dict.fromkeys(("insufficient_quota", "billing_error", "exceeded_current_quota_error"), 402),
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded", "rate_limit_reached_error"), 429),
    **dict.fromkeys(("too_many_requests", "resource_exhausted", "slow_down"), 429),
    **dict.fromkeys(("api_error", "server_error", "internal_error", "internal_server_error"), 500),
    **dict.fromkeys(("overloaded_error", "engine_overloaded_error", "server_is_overloaded"), 503),
    **dict.fromkeys(("unavailable", "service_unavailable", "service_unavailable_error"), 503),
    **dict.fromkeys(("timeout", "timeout_error", "gateway_timeout_error"), 504),
    **dict.fromkeys(("provider_unavailable", "provider_overloaded", "vector_store_timeout"), 502),
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    # GLM's codes for a fault of its network, too many requests, and an overload.
    **{"1234": 500, "1302": 429, "1303": 429, "1305": 503},
}


class ErrorBody:
    def __init__(self, body: Any) -> None:
        self._body = _decoded(body)
        self._fields = list(_fields(self._body))

    @property
    def text(self) -> str:
        """Every value in it, without the names of the fields."""
        return "\n".join(value for _, value in self._fields)

    def values(self, *names: str) -> list[str]:
        """The values of these fields at any depth, those of the first name first."""
        return [value for name in names for key, value in self._fields if key == name]

    @property
    def status(self) -> int | None:
        for code in self.values("code", "status", "type"):
            if re.fullmatch(r"[45]\d\d", code):
                return int(code)
            if status := _STATUS_OF_CODE.get(code.lower()):
                return status
        return None

    def quote(self, key: str | None) -> str:
        """The innermost message as one short sentence, without the key."""
        text = " ".join(_message(self._body).split())
        if title := re.search(r"<title>([^<]*)", text):
            text = title[1]
        text = ": ".join([*self.values("provider_name")[:1], text])
        text = text.replace(key, "[redacted]") if key else text
        return f"{text[:_LONGEST_QUOTE].rstrip('. ') or 'no reason given'}."


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _fields(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    value = _decoded(value)
    if value is None or depth > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, key, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, name, depth + 1)
    else:
        yield name, str(value)


def _message(body: Any) -> str:
    for _ in range(_DEEPEST):
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict):
            # OpenRouter's own message is a stock phrase, and `raw` is the cause.
            metadata = body.get("metadata")
            raw = metadata.get("raw") if isinstance(metadata, dict) else None
            inner = raw or body.get("error") or body.get("message") or body.get("detail")
            if not inner:
                return json.dumps(body)
            body = _decoded(inner)
    return str(body or "")
