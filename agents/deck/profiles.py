"""How much the runtime leads for a model. A profile never changes what is permitted."""

from enum import StrEnum

from agents.core.model import ModelInfo
from agents.patterns import regex

SMALLEST_WINDOW = 8_192
# Sizes are rounded in names: a "7B" model may have 6.7 billion, and a "30B" one 30.5.
MEDIUM_FROM = 6.5e9
LARGE_FROM = 31e9
_SIZE = regex(r"(?<![a-z\d.])e?(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])")


class Profile(StrEnum):
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"
    API = "api"


def choose_profile(info: ModelInfo) -> Profile:
    """Go by the server's facts, and by the name only where it gives no size."""
    if info.probed_profile and info.window >= SMALLEST_WINDOW:
        return Profile(info.probed_profile)
    size = info.parameters or _size_in(info.name)
    if info.tools is False or info.window < SMALLEST_WINDOW or (size and size < MEDIUM_FROM):
        return Profile.SMALL
    if not info.local:
        return Profile.API
    # With no size to go by, the model leads: stepping down corrects that guess.
    return Profile.MEDIUM if size and size < LARGE_FROM else Profile.LARGE


def _size_in(name: str) -> float | None:
    """The first size in a name such as `qwen3:8b` or `Mixtral-8x7B`. A later one is a window."""
    match = _SIZE.search(name.lower())
    if match is None:
        return None
    experts, number, unit = match.groups()
    return int(experts or 1) * float(number) * (1e9 if unit == "b" else 1e6)
