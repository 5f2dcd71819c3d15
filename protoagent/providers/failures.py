"""What a server's complaint means, and what the user can do about it."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from agents.core.errors import ContextOverflow, ProviderError, ToolsUnsupported
from protoagent.providers.endpoints import Endpoint

_LONGEST_QUOTE = 400


def _any_of(*patterns: str) -> str:
    return "(?i)" + "|".join(patterns)


_OVERFLOW = _any_of(
    r"exceeds? (the )?(\w+'s )?(available |maximum )?context",
    r"context.(length|size|window).(has been )?exceeded",
    r"(longer|greater) than the (context|maximum model) length",
    r"maximum (context|prompt) length",
    r"reduce the length of the messages",
    r"input token count.{0,40}exceeds the maximum",
    r"context length (is|of) only",
    r"prompt is too long",
    r"exceeds the maximum number of tokens",
    r"exceeded model token limit",
    r"prompt exceeds max length",
)
_STATED_WINDOW = _any_of(
    r"context size \((\d+)",
    r"(?:context|prompt) length (?:is|of) (?:only )?(\d+)",
    r"(?:>|with) (\d+) maximum",
    r"tokens allowed \((\d+)",
)
_NO_TOOLS = _any_of(
    r"(not|n't) support (tools|tool use|function calling)",
    r"(tools?|tool use|function calling) (is |are )?not (supported|enabled)",
    r"tools param requires --jinja",
    r"requires --enable-auto-tool-choice",
    r"No endpoints found that support tool use",
)
# These come with a status that invites a retry, and would fail the same way each time.
_HOPELESS = _any_of(
    r"jinja|template",
    r"must be at the beginning|roles must alternate",
    r"failed to parse|error parsing tool call",
    r"insufficient.(quota|balance)|more system memory|unable to load model",
)
_BUSY = _any_of(r"overloaded", r"rate.?limit")


class Transient(ProviderError):
    """The same request may work later. `wait` is how many seconds the server asked for."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Unreachable(Transient):
    """No connection could be made."""


class Loading(Transient):
    """The server is still reading its model."""


class WindowExceeded(ContextOverflow):
    def __init__(self, message: str, window: int | None) -> None:
        super().__init__(message)
        self.window = window


class Refusal(ProviderError):
    """The server will not take this request. `said` is its whole complaint."""

    def __init__(self, message: str, status: int, said: str) -> None:
        super().__init__(message)
        self.status = status
        self.said = said


def failure(
    endpoint: Endpoint, body: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> ProviderError:
    """The error for a response's body, or for an error event inside a stream."""
    headers = headers or {}
    said = body if isinstance(body, str) else json.dumps(body)
    code = "failed" if status == 200 else f"answered {status}"
    message = f"{endpoint.provider} at {endpoint.address} {code}: {quote(body, endpoint.key)}"
    if status != 429 and re.search(_OVERFLOW, said):
        stated = re.search(_STATED_WINDOW, said)
        return WindowExceeded(message, int(stated[stated.lastindex or 0]) if stated else None)
    if re.search(_NO_TOOLS, said):
        return ToolsUnsupported(message)
    if status == 503 and "loading model" in said.lower():
        return Loading(message)
    if _worth_retrying(status, said, headers):
        return Transient(message, _asked_wait(headers))
    return Refusal(f"{message} {_advice(endpoint, status, headers)}".strip(), status, said)


def unreachable(endpoint: Endpoint, error: BaseException) -> Unreachable:
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ConnectionRefusedError):
        reason = "connection refused"
    else:
        reason = str(error) if isinstance(error, OSError) and str(error) else "no answer"
    remedy = endpoint.preset.remedy
    if "CERTIFICATE_VERIFY_FAILED" in reason:
        remedy = "If your organisation signs its own certificates, set SSL_CERT_FILE."
    return Unreachable(
        f"Cannot reach {endpoint.provider} at {endpoint.address} ({reason}). {remedy}"
    )


def broken_off(endpoint: Endpoint) -> Transient:
    return Transient(f"{endpoint.provider} at {endpoint.address} broke off its reply.")


def unintelligible(endpoint: Endpoint) -> ProviderError:
    return ProviderError(
        f"What {endpoint.address} sent is not a model's reply in the {endpoint.api} protocol. "
        "Check the address and the provider."
    )


def _worth_retrying(status: int, said: str, headers: Mapping[str, str]) -> bool:
    if verdict := headers.get("x-should-retry"):
        return verdict == "true"
    if status == 200:
        return bool(re.search(_BUSY, said))
    if status in (429, 500):
        return not re.search(_HOPELESS, said)
    return status in (408, 409) or status > 501


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _advice(endpoint: Endpoint, status: int, headers: Mapping[str, str]) -> str:
    if status in (401, 403):
        cause = "The key was not accepted." if endpoint.key else "No key was sent."
        return f"{cause} {endpoint.key_advice}"
    if status in (404, 405, 501):
        return "Check the address and the model's name: `protoagent models` lists them."
    if 300 <= status < 400:
        return f"It points to {headers.get('location')}. If you trust that, use it as --base-url."
    return ""


def quote(body: Any, key: str | None) -> str:
    """The server's words as one short sentence, without the key."""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and body:
        body = body[0]
    while isinstance(body, dict):
        inner = body.get("error") or body.get("message") or body.get("detail")
        body = inner or json.dumps(body)
    text = " ".join(str(body).split())
    if title := re.search(r"<title>([^<]*)", text):
        text = title[1]
    text = text.replace(key, "[redacted]") if key else text
    return f"{text[:_LONGEST_QUOTE].rstrip('. ') or 'no reason given'}."
