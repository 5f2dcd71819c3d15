"""The project's checks: what each test did, and what that says about a change."""

from agents.workspace.checks.check import Check, CheckGoal
from agents.workspace.checks.results import CheckRun, Selection
from agents.workspace.checks.sources import is_test
from agents.workspace.checks.trial import Trial
from agents.workspace.checks.verifier import Verifier

__all__ = [
    "Check",
    "CheckGoal",
    "CheckRun",
    "Selection",
    "Trial",
    "Verifier",
    "is_test",
]
