"""What a server's complaint means, and what the user can do about it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from agents.core.errors import ContextOverflow, ModelRefused, ProviderError, ToolsUnsupported
from protoagent.providers.endpoints import Endpoint
from protoagent.providers.error_body import ErrorBody

REFUSAL_ADVICE = "Reword the request, or choose another model."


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
    r"model_context_window_exceeded",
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
    r"exceeded_current_quota_error",
    r"insufficient.(quota|balance)|more system memory|unable to load model",
)
_BUSY = _any_of(r"overloaded", r"rate.?limit")
_DAILY = _any_of(r"per.?day", r"daily")
_NO_QUOTA = r"\blimit: 0(?!\.?\d)"
_STATED_WAIT = r"(?i)(?:retry|try again) in (\S+)"
_DURATION = r"(?:(\d+)m)?(\d+(?:\.\d+)?)(ms|s)\b"
# OpenAI's and Azure's codes for a request that a filter stopped, then GLM's.
_POLICY_CODES = (
    *("content_filter", "content_policy_violation", "bio_policy", "cyber_policy"),
    *("misalignment_policy_violation", "1301"),
)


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


class RequestRejected(ProviderError):
    """The server will not take this request. `said` is its whole complaint."""

    def __init__(self, message: str, status: int, said: str) -> None:
        super().__init__(message)
        self.status = status
        self.said = said


def failure(
    endpoint: Endpoint, body: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> ProviderError:
    """The error for a response's body. One inside a stream counts as the status of its code."""
    headers, error = headers or {}, ErrorBody(body)
    said, outcome = error.text, "failed" if status == 200 else f"answered {status}"
    message = f"{endpoint.provider} at {endpoint.address} {outcome}: {error.quote(endpoint.key)}"
    if status == 200:
        status = error.status or (503 if re.search(_BUSY, said) else status)
    if status != 429 and re.search(_OVERFLOW, said):
        stated = re.search(_STATED_WINDOW, said)
        return WindowExceeded(message, int(stated[stated.lastindex or 0]) if stated else None)
    if re.search(_NO_TOOLS, said):
        return ToolsUnsupported(message)
    if any(code in _POLICY_CODES for code in error.values("code")):
        return ModelRefused(f"{message} {REFUSAL_ADVICE}")
    if status == 503 and "loading model" in said.lower():
        return Loading(message)
    if status == 429 and (quota := _spent_quota(error, headers)):
        return ProviderError(f"{message} {quota}")
    if _worth_retrying(status, error, headers):
        return Transient(message, _asked_wait(headers, error))
    return RequestRejected(f"{message} {_advice(endpoint, status, headers)}".strip(), status, said)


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


def _spent_quota(error: ErrorBody, headers: Mapping[str, str]) -> str | None:
    """Names a quota that no short wait restores. Gemini asks for a short wait even then."""
    quotas = error.values("quotaId", "quota_limit")
    if "0" in error.values("quotaValue", "quota_limit_value") or re.search(_NO_QUOTA, error.text):
        named = f" ({quotas[0]})" if quotas else ""
        return f"The quota{named} is 0, so this key has no access to the model. Choose another."
    daily = next((f" ({quota})" for quota in quotas if re.search(_DAILY, quota)), "")
    if daily or (not quotas and "retry-after" not in headers and re.search(_DAILY, error.text)):
        return f"The daily quota{daily} is used up. Try again tomorrow, or choose another model."
    return None


def _worth_retrying(status: int, error: ErrorBody, headers: Mapping[str, str]) -> bool:
    # Groq's code for a call that the model wrote badly. Another sample may be right.
    if "tool_use_failed" in error.values("code"):
        return True
    if verdict := headers.get("x-should-retry"):
        return verdict == "true"
    if status in (429, 500):
        return not re.search(_HOPELESS, error.text)
    return status in (408, 409) or status > 501


def _asked_wait(headers: Mapping[str, str], error: ErrorBody) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    for stated in (*error.values("retryDelay"), *re.findall(_STATED_WAIT, error.text)):
        if duration := re.match(_DURATION, stated):
            minutes, number, unit = duration.groups()
            return 60 * int(minutes or 0) + float(number) / (1000 if unit == "ms" else 1)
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
