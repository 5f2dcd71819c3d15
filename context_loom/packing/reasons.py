"""Say in a few words why a file or a passage was chosen."""

from collections.abc import Mapping

from context_loom.ranking import weights

TAGGED = "tagged"

_FOR_FILES = {
    "tagged": "in a tagged folder",
    "named": "named in the request",
    "frame": "in the stack trace",
    "defines": "defines a name in the request",
    "best_phrase": "has a quoted phrase",
    "path": "path matches",
    "best_name": "symbol names match",
    "prose_words": "words match",
    "imported": "imported by a match",
    "called": "called by a match",
    "tested": "linked by a test",
    "last_turn": "used in the last turn",
    "uncommitted": "has uncommitted changes",
    "history": "in a related commit",
    "recent": "in a recent commit",
}
# In order of precedence, each with the value from which it deserves a mention.
_FOR_PASSAGES = (
    ("frame", 0.1, "in the stack trace"),
    ("rare_name", 0.5, "named in the request"),
    ("qualified", 1, "named in the request"),
    ("phrase", 0.3, "has a quoted phrase"),
    ("title_name", 0.5, "name matches"),
    ("words", 1e-9, "words match"),
)


def file_reason(signals: Mapping[str, float]) -> str:
    """The two signals that did the most."""
    table = weights.FILE | weights.FILE_BY_JUDGEMENT
    present = [name for name in _FOR_FILES if signals.get(name)]
    present.sort(key=lambda name: -table[name] * signals[name])
    return "; ".join(_FOR_FILES[name] for name in present[:2]) or "path matches"


def passage_reason(signals: Mapping[str, float]) -> str:
    """The most specific signal that is present."""
    reasons = (text for name, least, text in _FOR_PASSAGES if signals.get(name, 0) >= least)
    return next(reasons, "start of a likely file")
