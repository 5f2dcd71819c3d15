"""Wording that the faces share."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from agents.patterns import regex

if TYPE_CHECKING:
    from collections.abc import Sequence

    from agents.core.events import ContractSet, RunFinished
    from agents.core.outcome import CheckResult, FileStat, Obligation, Receipt

_HIDDEN = regex(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_OUTCOMES = {
    "passed": "passed{}",
    "failed": "FAILED{}",
    "failed_before": "fails{} as it did before",
    "not_tested": "not tested{}",
}
_WANTED = {"change": "a change", "answer": "an answer", "open": "a command's result"}
_MARKS = {"open": "[ ]", "met": "[x]", "unmet": "[!]", "noted": "[-]"}
_LONGEST_QUOTE = 120


def visible(text: str) -> str:
    """Show control, bidi and invisible characters as escapes. Tabs and line breaks stay."""
    return _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that the text cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def receipt_lines(finished: RunFinished) -> list[str]:
    """The verdict, then what the runtime knows to have happened. Safe to print."""
    receipt = finished.receipt
    verdict = finished.status.capitalize() + (" in part" if finished.partial else "")
    lines = [f"{verdict}: {finished.reason}" if finished.reason else f"{verdict}."]
    lines[0] += " Not tested." * is_untested(finished)
    lines += map(file_line, receipt.files)
    if not (receipt.files or receipt.changed_by_commands or receipt.interrupted):
        unmet = finished.status != "completed" and finished.answer
        lines.append("No files were changed" + (", whatever the model says." if unmet else "."))
    lines += map(check_line, receipt.checks)
    if receipt.files and not receipt.checks:
        lines.append("Checks: not tested")
    lines += (f"Ran{' in the sandbox' * (c in receipt.sandboxed)}: {c}" for c in receipt.commands)
    lines += (f"Background job {state}: {c}" for c, state in receipt.background.items())
    lines += (f"Interrupted, outcome unknown: {command}" for command in receipt.interrupted)
    if undoable := sorted(set(receipt.changed_by_commands) - set(receipt.beyond_undo)):
        lines.append(f"Changed by commands: {some(undoable)}")
    if receipt.beyond_undo:
        lines.append(f"Changed by commands, beyond undo: {some(receipt.beyond_undo)}")
    lines += obligation_lines([each for each in receipt.obligations if each.kind != "check"])
    return [visible(line) for line in (*lines, _spend_line(receipt))]


def is_untested(finished: RunFinished) -> bool:
    receipt = finished.receipt
    return finished.status == "completed" and bool(receipt.files) and not receipt.tested


def file_line(file: FileStat) -> str:
    path = f"{file.moved_from} -> {file.path}" if file.moved_from else file.path
    return f"{file.kind.capitalize()} {path} (+{file.added} -{file.removed})"


def check_line(check: CheckResult) -> str:
    outcome = _OUTCOMES[check.outcome].format(" in rehearsal" * check.rehearsed)
    counts = check.tests.model_dump() if check.tests else {}
    facts = [", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n), check.reason]
    details = "; ".join(filter(None, [*facts, "left for after approval" * check.deferred]))
    return f"Check {outcome}: {check.command}" + (f" ({details})" if details else "")


def some(paths: Sequence[str], limit: int = 20) -> str:
    rest = f" and {len(paths) - limit:,} more" if len(paths) > limit else ""
    return ", ".join(paths[:limit]) + rest


def _spend_line(receipt: Receipt) -> str:
    usage, requests = receipt.usage, sum(spend.requests for spend in receipt.agents.values())
    cost = "" if receipt.cost is None else f", ${receipt.cost:.4f}"
    tokens = f"{usage.prompt:,} tokens in, {usage.output:,} out"
    return f"{plural(requests, 'request')}, {tokens}, {receipt.seconds:.1f} s{cost}"


def contract_line(contract: ContractSet) -> str:
    checks = contract.checks if contract.expect != "answer" else ()
    passing = f" that passes {', '.join(checks)}" if checks else ""
    return visible(f"Contract: {_WANTED[contract.expect]}{passing} ({contract.reason})")


def obligation_lines(obligations: Sequence[Obligation]) -> list[str]:
    """A tick list. Sentences that ask for nothing are left out."""
    lines = []
    for each in obligations:
        if each.kind != "context" or each.status == "unmet":
            indent = "  " * (each.kind == "step")
            lines.append(visible(f"{indent}{_MARKS[each.status]} {obligation_words(each)}"))
    return lines


def obligation_words(obligation: Obligation) -> str:
    words, detail = " ".join(obligation.text.split()), " ".join(obligation.detail.split())
    words = words if len(words) <= _LONGEST_QUOTE else f"{words[: _LONGEST_QUOTE - 1]}…"
    words = f"`{words}` passes" if obligation.kind == "check" else words
    return f"{words} ({detail.removesuffix('.')})" if detail else words


def progress_lines(before: Sequence[Obligation], now: Sequence[Obligation]) -> list[str]:
    """The obligations that have just been met, missed or called out."""
    news = (each for each in now if each not in before and each.status != "open")
    return obligation_lines([each for each in news if each.kind != "check"])
