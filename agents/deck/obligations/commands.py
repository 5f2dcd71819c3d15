"""Hold the commands that ran to the parts of a request that ask for one."""

import re

from agents.core.outcome import Obligation, Receipt
from agents.core.state import RunState
from agents.deck.request import ContractState, Part, Reading, english
from agents.patterns import regex
from context_loom.words import split_words

_ONLY_LOOKS = regex(
    r"(?:echo|printf|true|:|ls|cat|pwd|which|git (?:status|diff|log|show|add))(?: [^;&|]*)?"
    r"|\S+ --(?:version|help)"
)


def judge_commands(reading: Reading, receipt: Receipt) -> dict[int, Obligation]:
    """By the part's index. A part without a command is left out."""
    results: dict[str, int | None]
    results = {check.command: 0 for check in receipt.checks if check.outcome == "passed"}
    ran = receipt.exit_codes | dict.fromkeys(receipt.background, 0)
    results |= ran
    wanted = {i: part for i, part in enumerate(reading.parts) if part.kind == "run"}
    chosen = {i: [c for c in results if _fits(part, c, receipt)] for i, part in wanted.items()}
    claimed = {command for commands in chosen.values() for command in commands}
    spare = [c for c in ran if c not in claimed and not _ONLY_LOOKS.fullmatch(c)]
    reported = any(part.kind == "answer" for part in reading.parts)
    judged = {}
    for index, part in wanted.items():
        if commands := chosen[index] or (spare and [spare.pop()]):
            command = max(commands, key=lambda c: _last_run(receipt, c))
            code = results[command]
            # Whoever asks what fails has what they asked for when it fails.
            met = code == 0 or (reported and code is not None)
            ending = "was stopped" if code is None else f"ended with status {code}"
            if state := receipt.background.get(command):
                ending = "is running in the background" if state == "running" else "was stopped"
            judged[index] = Obligation(
                kind="run",
                text=part.text,
                status="met" if met else "unmet",
                detail=f"`{command}` {ending}.",
                part=index,
            )
    return judged


def wants_output(state: RunState) -> bool:
    """Whether a command is asked for by what it leaves behind, and not by what it shows."""
    parts = state.part(ContractState).reading.parts
    # "Build it" is presumed to ask for a change, until the run ends without one.
    unedited = not (state.staged or state.receipt.files)
    orders = (
        p for p in parts if p.kind == "run" or (p.kind == "change" and not p.firm and unedited)
    )
    return any(not english.TESTS.search(part.text) for part in orders) and all(
        part.kind != "answer" for part in parts
    )


def command_behind(part: Part, receipt: Receipt) -> str | None:
    """A command, such as a formatter or a package manager, that made the change for this part."""
    paths = {site.path for mention in part.mentions for site in mention.places}
    changed = set(receipt.changed_by_commands)
    if not (paths & changed if paths else changed):
        return None
    good = (command for command, code in receipt.exit_codes.items() if code == 0)
    return next((c for c in good if _shares_words(part, c) and not english.TESTS.search(c)), None)


def _fits(part: Part, command: str, receipt: Receipt) -> bool:
    if command.strip() in part.text:
        return True
    if _ONLY_LOOKS.fullmatch(command):
        return False
    is_check = any(check.command == command for check in receipt.checks)
    tests = english.TESTS.search(part.text) and (is_check or "test" in command)
    return bool(tests) or _shares_words(part, command)


def _shares_words(part: Part, command: str) -> bool:
    words = {word for word in split_words(part.text) if len(word) > 3} - english.SMALL_WORDS
    words -= {word for m in part.mentions if m.places for word in split_words(m.text)}
    return not words.isdisjoint(split_words(re.sub(r"""(["']).*\1""", "", command)))


def _last_run(receipt: Receipt, command: str) -> int:
    return max((n for n, ran in enumerate(receipt.commands) if ran == command), default=-1)
