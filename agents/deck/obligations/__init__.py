"""The rules that hold a change, or a command, to the request. None of them needs a model."""

from agents.core.outcome import Obligation
from agents.deck.obligations.judging import judge_change

__all__ = ["Obligation", "judge_change"]
