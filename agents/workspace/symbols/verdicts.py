"""Whether a mention means the target: True, False, or None where the code does not say."""

from collections.abc import Iterable

Verdict = bool | None


def agreed(verdicts: Iterable[Verdict]) -> Verdict:
    """What all of them say; None if they differ, and False if there are none."""
    said = set(verdicts) or {False}
    return said.pop() if len(said) == 1 else None


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    said = set(verdicts)
    return True if True in said else agreed(said)
